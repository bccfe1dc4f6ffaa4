// Finds, for a restore, what the ledger lists since the backup was made, and what cannot be known.
import { existsSync, renameSync, rmSync } from "node:fs";
import { appendLines, type Line, ledgerPath, readLedger } from "../../accounts/erasure/ledger.ts";
import { PostbagError } from "../../core/errors.ts";
import type { Manifest } from "./archive.ts";

export interface History {
  /** Undefined for a backup of a release that had no ledger, unless one is given. */
  archive: string | undefined;
  paths: string[];
  lines: Line[];
  since: Line[];
  /** Why the ledger may lack something. Undefined if it is whole. */
  gap: string | undefined;
}

/** Copies of a ledger start alike, and may each have gone on. */
function merge(copies: Line[][]): Line[] {
  const [first = [], ...others] = copies;
  const known = new Set(first.map((line) => JSON.stringify(line)));
  const more = others.flat().filter((line) => !known.has(JSON.stringify(line)));
  return more.length ? [...first, ...more].sort((a, b) => a.at - b.at) : first;
}

function gapIn(since: Line[], paths: string[]): string | undefined {
  const last = since.at(-1);
  if (last?.kind === "restore" && !paths.includes(last.ledger))
    return `The archive has been restored before, and its ledger goes on in ${last.ledger}.`;
  // After the restore of an older backup, the same people and mailboxes may have been made again under other ids.
  const newer = new Set(since.flatMap((line) => (line.kind === "backup" ? [line.id] : [])));
  const fork = since.findIndex((line) => line.kind === "restore" && !newer.has(line.backup ?? ""));
  if (fork >= 0 && since.slice(fork).some((line) => line.kind === "right" && !line.stands))
    return "An older backup has been restored since, and was then used.";
  return undefined;
}

/** Reads the ledger at `given`, in this install's folder, and where the backed-up install kept it. */
export function historyOf(manifest: Manifest | undefined, folder: string, given?: string): History {
  if (given && !existsSync(given)) throw new PostbagError("not_found", `There is no file ${given}.`);
  const archive = given ? readLedger(given).archive : manifest?.archive;
  if (given && (!archive || (manifest && archive !== manifest.archive)))
    throw new PostbagError("invalid", `Nothing was restored: ${given} is not the ledger of this backup's archive.`);
  const places = [archive && ledgerPath(folder, archive), given, manifest?.ledger];
  const paths = [...new Set(places)].filter((path): path is string => !!path && existsSync(path));
  const ledgers = paths.map(readLedger);
  const lines = merge(ledgers.map(({ lines }) => lines));
  const start = lines.findIndex((line) => line.kind === "backup" && line.id === manifest?.id);
  const since = start < 0 ? lines.filter(({ at }) => at >= (manifest?.madeAt ?? 0)) : lines.slice(start);

  const gaps = [
    !manifest && "The backup is from a release that kept no ledger.",
    !paths.length && `The ledger is not at ${manifest?.ledger}.`,
    start < 0 && "The ledger does not go back to the backup.",
    ledgers.some(({ unreadable }) => unreadable) && "The ledger has a damaged line.",
    gapIn(since, paths),
  ];
  return { archive, paths, lines, since, gap: gaps.find((gap) => typeof gap === "string") };
}

/** Gives the restored install the whole ledger, at `path`. */
export function adoptLedger({ paths, lines }: History, path: string): void {
  if (paths.every((read) => read === path)) return;
  rmSync(`${path}.new`, { force: true });
  appendLines(`${path}.new`, lines);
  renameSync(`${path}.new`, path);
}
