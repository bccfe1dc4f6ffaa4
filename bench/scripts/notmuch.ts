// Compares import and exact search with notmuch (Debian's `notmuch`), on a folder that has a subfolder of mail files for
// each mailbox. notmuch keeps its index in the scratch home, and changes nothing in the folder.
// Usage: npm run bench -- notmuch MAILDIR [WORD]…
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { inHome, medianMs, run } from "./home.ts";

const REPEATS = 5;

const [maildir, ...given] = process.argv.slice(2);
if (!maildir) throw new Error("Name a folder of mail.");
const words = given.length ? given : ["pipeline", "confidential", "lunch"];

await inHome(async (home, postbag) => {
  const [config, index] = [join(home, "notmuch.conf"), join(home, "notmuch")];
  mkdirSync(index);
  writeFileSync(
    config,
    `[database]\npath=${index}\nmail_root=${resolve(maildir)}\n[maildir]\nsynchronize_flags=false\n`,
  );
  const notmuch = (...args) => run("notmuch", [`--config=${config}`, ...args]);
  const rows = {
    import: {
      postbagMs: await medianMs(1, () => postbag("import", resolve(maildir), "--each-folder")),
      notmuchMs: await medianMs(1, () => notmuch("new", "--quiet")),
    },
  };
  for (const word of words) {
    // A quoted word is not stemmed. Postbag counts a mail that lies in several folders once, so its totals are lower.
    const count = () => notmuch("count", `"${word}"`);
    const search = () => postbag("search", word, "--exact", "--json");
    rows[`search ${word}`] = {
      postbagMs: await medianMs(REPEATS, search),
      notmuchMs: await medianMs(REPEATS, () => count().then(() => notmuch("search", "--limit=10", `"${word}"`))),
      postbagTotal: JSON.parse(await search()).total,
      notmuchTotal: Number(await count()),
    };
  }
  console.table(rows);
});
