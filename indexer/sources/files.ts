import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { rootCause } from "../../core/errors.ts";
import { eml } from "./eml.ts";
import { mbox } from "./mbox.ts";
import type { Failure, MailFile, RawMail, Source } from "./source.ts";

const SOURCES: Source[] = [mbox, eml];

const HEAD_BYTES = 32 * 1024;
/** What mail programs and file managers keep beside the mail. */
const HOUSEKEEPING =
  /^(\.DS_Store|\._.*|__MACOSX|Thumbs\.db|desktop\.ini|dovecot[.-].*|maildirfolder|maildirsize|subscriptions|\.uidvalidity|\.mbsyncstate|table_of_contents|.*\.msf)$/i;

export const isHousekeeping = (name: string): boolean => HOUSEKEEPING.test(name);

/** Every file under a path, in name order. Links are followed, each folder once. */
export async function* listFiles(path: string, visited = new Set<string>()): AsyncGenerator<string | Failure> {
  try {
    const status = await stat(path);
    if (!status.isDirectory()) return yield status.isFile() ? path : { name: path, cause: "not a file or a folder" };
    const real = await realpath(path);
    if (visited.has(real)) return;
    visited.add(real);

    const entries = (await readdir(path, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1));
    const isMaildir = ["cur", "new"].every((name) => entries.some((entry) => entry.name === name));
    for (const entry of entries) {
      // A Maildir's tmp holds mail that is still being written.
      if (isHousekeeping(entry.name) || (isMaildir && entry.name === "tmp")) continue;
      if (entry.isFile()) yield join(path, entry.name);
      else yield* listFiles(join(path, entry.name), visited);
    }
  } catch (error) {
    yield { name: path, cause: rootCause(error) };
  }
}

/** Synchronous, because most mail files are tiny and four trips through the thread pool cost more than reading one. */
function peek(path: string): MailFile {
  const descriptor = openSync(path, "r");
  try {
    const { size } = fstatSync(descriptor);
    const buffer = Buffer.allocUnsafe(Math.min(size, HEAD_BYTES));
    const raw = buffer.toString("latin1", 0, readSync(descriptor, buffer));
    const head = raw.replace(/^(\xEF\xBB\xBF)?[\r\n]*/, "");
    return { path, size, head, start: raw.length - head.length };
  } finally {
    closeSync(descriptor);
  }
}

export async function* readMailFile(path: string): AsyncGenerator<RawMail | Failure> {
  try {
    const file = peek(path);
    const source = SOURCES.find((candidate) => candidate.recognises(file));
    if (source) yield* source.read(file);
    else
      yield {
        name: path,
        cause: file.head ? "not a mail or an mbox file: no mail headers at its start" : "empty file",
      };
  } catch (error) {
    yield { name: path, cause: rootCause(error) };
  }
}
