// A backup is a .tar.gz of a SQLite database and the adapters' folders.
import { createReadStream, createWriteStream, mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import tar from "tar-stream";
import { DATABASE_FILE } from "../../core/database.ts";

/** Nothing else is unpacked, so no name can lead out of the folder. */
const MEMBER = /^(postbag\.db|adapters\/[\w-]+\/\w[\w.-]*)$/;

type Member = ReturnType<typeof tar.extract> extends AsyncIterable<infer Each> ? Each : never;

/** `files` maps each name in the archive to its path. */
export async function writeArchive(path: string, files: Map<string, string>): Promise<void> {
  const archive = tar.pack();
  async function fill(): Promise<void> {
    for (const [name, source] of files)
      await pipeline(createReadStream(source), archive.entry({ name, size: statSync(source).size, mode: 0o600 }));
    archive.finalize();
  }
  await Promise.all([
    pipeline(archive, createGzip({ level: 1 }), createWriteStream(path, { mode: 0o600, flush: true })),
    fill(),
  ]);
}

async function* membersOf(path: string): AsyncIterable<Member> {
  const archive = tar.extract();
  pipeline(createReadStream(path), createGunzip(), archive).catch((error) => archive.destroy(error));
  yield* archive;
}

export async function isArchive(path: string): Promise<boolean> {
  try {
    for await (const { header } of membersOf(path)) return header.name === DATABASE_FILE;
  } catch {}
  return false;
}

export async function unpackArchive(path: string, folder: string): Promise<void> {
  for await (const member of membersOf(path)) {
    const { name, type } = member.header;
    if (type !== "file" || !MEMBER.test(name)) throw new Error("it holds other files than a backup does");
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    await pipeline(member, createWriteStream(join(folder, name), { mode: 0o600, flush: true }));
  }
}
