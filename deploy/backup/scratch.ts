// A backup or a restore works in a folder that holds a whole copy of the archive. None may outlast its process.
import { randomUUID } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { utimes } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { namesIn } from "../../core/folder.ts";
import type { Originals } from "../../indexer/ingest/originals/packs.ts";
import { adaptersFolder } from "../../models/serving.ts";
import { isAlive, type Process, thisProcess } from "../local/processes.ts";
import { removeStrayPacks } from "./originals.ts";

const PREFIX = "postbag-unfinished-";
/** What earlier releases left among the adapters. */
const RELEASED_PREFIX = ".postbag-";
const OWNER_FILE = "owner.json";
const PID_NAMESPACE = "/proc/self/ns/pid";
const HEARTBEAT_MS = 5000;
/** A process on another machine, or in another container, counts as dead once it has been silent for this long. */
const SILENCE_MS = 30 * 60_000;

type Place = Originals & { home: string };

/** Holds a link to each scratch folder, which may be anywhere. */
const linksFolder = (home: string): string => join(home, "unfinished");

/** Where a process id means something. Containers may share a host name, but not their ids. */
const thisHost = (): string => hostname() + (existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : "");

function isAbandoned(folder: string): boolean {
  const silentMs = Date.now() - (statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  try {
    const owner: Process & { host: string } = JSON.parse(readFileSync(join(folder, OWNER_FILE), "utf8"));
    if (owner.host === thisHost()) return !isAlive(owner);
  } catch {
    // It is being made or removed, or an earlier release made it.
  }
  return silentMs > SILENCE_MS;
}

async function remove(place: Place, folder: string): Promise<void> {
  await removeStrayPacks(place, folder);
  rmSync(folder, { recursive: true, force: true });
}

async function sweepIn(place: Place, parent: string, prefixes = [PREFIX]): Promise<void> {
  for (const name of namesIn(parent))
    if (prefixes.some((prefix) => name.startsWith(prefix)) && isAbandoned(join(parent, name)))
      await remove(place, join(parent, name));
}

/** Removes what a backup or a restore left when it was killed. */
export async function sweepScratch(place: Place): Promise<void> {
  await sweepIn(place, adaptersFolder(place.home), [PREFIX, RELEASED_PREFIX]);
  for (const link of namesIn(linksFolder(place.home)).map((name) => join(linksFolder(place.home), name))) {
    await sweepIn(place, dirname(readlinkSync(link)));
    if (!existsSync(link)) rmSync(link, { force: true });
  }
}

export async function inScratch<Result>(place: Place, parent: string, work: (folder: string) => Promise<Result>) {
  await sweepIn(place, parent);
  const name = PREFIX + randomUUID();
  const [folder, link] = [join(parent, name), join(linksFolder(place.home), name)];
  const heartbeat = setInterval(() => utimes(folder, new Date(), new Date()).catch(() => undefined), HEARTBEAT_MS);
  try {
    for (const each of [folder, dirname(link)]) mkdirSync(each, { recursive: true, mode: 0o700 });
    writeFileSync(join(folder, OWNER_FILE), JSON.stringify({ ...thisProcess(), host: thisHost() }));
    symlinkSync(folder, link);
    return await work(folder);
  } finally {
    clearInterval(heartbeat);
    // Where the database or the store is down, a later sweep removes it.
    await remove(place, folder).then(
      () => rmSync(link, { force: true }),
      () => undefined,
    );
  }
}
