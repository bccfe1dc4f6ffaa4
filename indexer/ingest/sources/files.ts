// Finds the files under a path, and the mails in each.
import { readdirSync, statSync } from "node:fs";
import { mkdtemp, readdir, realpath, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { maxExpansion } from "../limits.ts";
import { NotMail } from "../parsing/parsed-mail.ts";
import { archive, hasOneTopFolder } from "./archive.ts";
import { eml } from "./eml.ts";
import { emlx } from "./emlx.ts";
import { fileEntry } from "./entries.ts";
import { isDetachedFile, isHousekeeping } from "./housekeeping.ts";
import { mbox } from "./mbox.ts";
import { msg } from "./msg.ts";
import { pst } from "./pst.ts";
import { type Entry, failed, type Item, type Reading, type Source } from "./source.ts";

const SOURCES: Source[] = [pst, msg, archive, mbox, emlx, eml];

export const FORMATS = ".eml, mbox, Maildir, .pst, .msg, .emlx, and folders, .zip or .tar.gz of them";

const [UNKNOWN_FILE, EMPTY_FILE] = ["not a mail or a file of mails that Postbag knows", "empty file"];
/** The causes of failure that mean that a file holds no mail, and not that its mail could not be read. */
export const NOT_A_MAIL = [UNKNOWN_FILE, EMPTY_FILE];

export function holdsMail(path: string): boolean {
  const { head } = fileEntry(path, []);
  return SOURCES.some(({ recognises }) => recognises(head));
}

/** Every file under a path, in name order, as its trail from there. Links are followed, each folder once. */
export async function* listFiles(
  root: string,
  trail: string[] = [],
  visited = new Set<string>(),
): AsyncGenerator<string[]> {
  const path = join(root, ...trail);
  const entries = await readdir(path, { withFileTypes: true }).catch(() => undefined);
  // What cannot be listed is passed on as a file, and reading it then names the cause.
  if (!entries) return yield trail;
  const real = await realpath(path);
  if (visited.has(real)) return;
  visited.add(real);

  const has = (wanted: string): boolean => entries.some(({ name }) => name === wanted);
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const further = [...trail, entry.name];
    // A Maildir's tmp holds mail that is still being written, and Thunderbird keeps an empty file for an empty folder.
    if (isHousekeeping(entry.name) || isDetachedFile(further) || (entry.name === "tmp" && has("cur") && has("new")))
      continue;
    if (has(`${entry.name}.msf`) && !(await stat(join(path, entry.name)).catch(() => undefined))?.size) continue;
    if (entry.isFile()) yield further;
    else yield* listFiles(root, further, visited);
  }
}

async function* itemsIn(entry: Entry, reading: Reading): AsyncGenerator<Item> {
  try {
    const source = SOURCES.find(({ recognises }) => recognises(entry.head));
    if (source) yield* source.read(entry, reading);
    else if (entry.head) throw new Error(UNKNOWN_FILE);
    else throw reading.archiveDepth ? new NotMail("an empty file") : new Error(EMPTY_FILE);
  } catch (error) {
    yield failed(entry, error);
  }
}

/** Returns what reads inside this file, and what cleans up after that. */
function readingOf({ size = 0 }: Entry): [Reading, () => Promise<void>] {
  let folder: Promise<string> | undefined;
  const scratch = (): Promise<string> => {
    folder ??= mkdtemp(join(tmpdir(), "postbag-import-"));
    return folder;
  };
  const cleanUp = async (): Promise<void> => folder && rm(await folder, { recursive: true, force: true });
  return [{ itemsIn, archiveDepth: 0, budget: { bytes: maxExpansion(size) }, scratch }, cleanUp];
}

/** The mails in one file, always in the same order. An item must be read before the next is asked for, or not at all. */
export async function* itemsInFile(root: string, given: string[]): AsyncGenerator<Item> {
  const [path, trail] = [join(root, ...given), given.length ? given : [basename(root)]];
  let entry: Entry;
  try {
    // Opening a pipe would wait for ever.
    const status = statSync(path);
    if (status.isDirectory()) readdirSync(path);
    if (!status.isFile()) throw new Error("not a file or a folder");
    entry = fileEntry(path, trail);
  } catch (error) {
    return yield failed({ name: path, trail }, error);
  }
  const [reading, cleanUp] = readingOf(entry);
  try {
    for await (const item of itemsIn(entry, reading)) {
      const folders = item.isFile ? item.trail.slice(0, -1) : item.trail;
      // What an admin names itself is wanted, whatever it is called.
      yield { ...item, folders: given.length ? folders : ["", ...folders.slice(1)] };
    }
  } finally {
    await cleanUp();
  }
}

/** Which name of a trail is the mailbox, when each folder of this archive is one. Undefined if it is no archive. */
export async function mailboxLevelIn(path: string): Promise<number | undefined> {
  const entry = fileEntry(path, []);
  if (!archive.recognises(entry.head)) return undefined;
  const [reading, cleanUp] = readingOf(entry);
  return (await hasOneTopFolder(entry, reading).finally(cleanUp)) ? 2 : 1;
}
