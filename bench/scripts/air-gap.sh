#!/usr/bin/env bash
# Makes a bundle, moves it, and uses it where there is only loopback, and where the cache and this clone are hidden.
# It then fills the disk of a second home. Linux only, as root or with user namespaces.
# Usage: npm run bench -- air-gap
set -euo pipefail
clone=$(cd "$(dirname "$0")/../.." && pwd)

if [ "${1:-}" != inside ]; then
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  export POSTBAG_HOME="$scratch/home"
  POSTBAG_MODEL=HuggingFaceTB/SmolLM2-135M-Instruct node "$clone/dist/cli/main.js" bundle "$scratch/made"
  mv "$scratch/made" "$scratch/a bundle"
  du -sh "$scratch/a bundle"
  (cd "$clone" && TMPDIR=$scratch npx tsx --input-type=module -e '(await import("./test/support/depots.ts")).depotFiles()')
  cp "$0" "$scratch/script"
  cd "$scratch"
  unshare --map-root-user --net --mount --pid --fork --mount-proc \
    env -i HOME="$scratch" PATH=/usr/sbin:/usr/bin:/bin POSTBAG_THREADS="${POSTBAG_THREADS:-}" \
    bash script inside "$clone" "${POSTBAG_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/postbag}"
  exit
fi

ip link set lo up
for hidden in "$2" "$3"; do mount -t tmpfs none "$hidden"; done
ip -brief address
postbag() { "$HOME/a bundle/postbag" "$@"; }

export POSTBAG_HOME=$HOME/home
postbag import folder-*/mail --each-folder
postbag ask "How long does loading take for the timber run?" --mailbox north
for depot in north south east west quay; do postbag mailboxes opt-in $depot; done
postbag golden import folder-*/questions.jsonl
postbag train --preset smoke --seed 1 2>/dev/null
postbag down

export POSTBAG_HOME=$HOME/small
mkdir small
mount -t tmpfs -o size=12m none small
for number in $(seq 400); do
  printf 'From x Tue Mar  5 10:00:00 2024\nFrom: a@corp.example\nSubject: %s\n\n%s\n\n' "$number" "$(seq "$number" 9000 | tr '\n' ' ')"
done >large.mbox
if postbag import large.mbox; then echo "The disk did not fill up." && exit 1; fi
mount -o remount,size=1g small
postbag import large.mbox
postbag status
postbag down
