// The originals in a backup: one member for each pack that its messages refer to.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type Database, installName } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { namesIn } from "../../core/folder.ts";
import { updateRows } from "../../core/statements.ts";
import { keepOnly, keyOf, livePlacesIn, missingPack, type Originals } from "../../indexer/ingest/originals/packs.ts";
import type { Content } from "./archive.ts";

const memberOf = (pack: string): string => `originals/${pack}.pack`;

async function packsIn(db: Database): Promise<string[]> {
  const rows = await db.selectFrom("originals").select("pack").distinct().where("message_id", "is not", null).execute();
  return rows.map(({ pack }) => pack);
}

/** `snapshot` is the backup's database. Each pack is fetched only when the archive comes to it. */
export async function packMembers({ db, originals }: Originals, snapshot: Database): Promise<[string, Content][]> {
  const members: [string, Content][] = [];
  for (const pack of await packsIn(snapshot)) {
    const [key, places] = [await keyOf(db, pack), await livePlacesIn(snapshot, pack)];
    async function read(): Promise<Buffer> {
      const bytes = await originals.get(key);
      // A pack may be gone because all its mail has been deleted since the snapshot.
      if (!bytes && (await livePlacesIn(db, pack)).length) throw missingPack(originals, key);
      return keepOnly(bytes ?? Buffer.alloc(0), places);
    }
    members.push([memberOf(pack), read]);
  }
  return members;
}

/** Puts the packs of an unpacked backup in the store, without the originals of mail that has been erased since. */
export async function restorePacks(
  { db, originals, signal }: Originals & { signal?: AbortSignal },
  { folder, snapshot }: { folder: string; snapshot: Database },
): Promise<void> {
  for (const pack of await packsIn(snapshot)) {
    signal?.throwIfAborted();
    const path = join(folder, memberOf(pack));
    if (!existsSync(path)) throw new PostbagError("invalid", "Nothing was restored: the backup lacks some originals.");
    const [bytes, places] = [await readFile(path), await livePlacesIn(snapshot, pack)];
    // Mail that was deleted while the backup was made has lost its original.
    for (const { start } of places.filter(({ start }) => !bytes[start]))
      await updateRows(snapshot, "originals", { pack, start }, { message_id: null });
    await originals.put(await keyOf(db, pack), keepOnly(bytes, places));
  }
}

/** Takes out of the store those packs of an unpacked backup that the database does not know: its restore has failed. */
export async function removeStrayPacks({ db, originals }: Originals, folder: string): Promise<void> {
  const unpacked = join(folder, "originals");
  if (!existsSync(unpacked)) return;
  const known = new Set(await packsIn(db));
  for (const pack of readdirSync(unpacked).map((name) => basename(name, ".pack")))
    if (!known.has(pack)) await originals.remove(await keyOf(db, pack));
}

/**
 * Removes from a folder of originals the copies that earlier databases had of the restored packs, because no deletion
 * would reach them. Returns the folders that still have packs, of mail that the backup lacks.
 */
export async function removeEarlierCopies(db: Database, folder: string): Promise<string[]> {
  const [own, packs, left] = [await installName(db), await packsIn(db), [] as string[]];
  for (const name of namesIn(folder)) {
    if (!/^postbag-[\da-f]+$/.test(name) || name === own) continue;
    for (const pack of packs) rmSync(join(folder, name, `${pack}.pack`), { force: true });
    if (readdirSync(join(folder, name)).length) left.push(join(folder, name));
    else rmSync(join(folder, name), { recursive: true });
  }
  return left;
}
