// A backup is a .tar.gz of a manifest, a SQLite database, the adapters' folders and the packs of originals.
import { createReadStream, createWriteStream, mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import tar from "tar-stream";
import * as z from "zod";
import { DATABASE_FILE } from "../../core/database.ts";

export const MANIFEST_FILE = "backup.json";

export const Manifest = z.object({
  id: z.string(),
  madeAt: z.number(),
  /** The archive's id, which is also the name of its ledger's file. */
  archive: z.string().regex(/^[\w-]+$/),
  /** Where the backed-up install keeps its ledger. */
  ledger: z.string().endsWith(".jsonl"),
  /** What an earlier restore could not know, if no admin had confirmed it yet. */
  unconfirmed: z.string().nullable(),
});
export type Manifest = z.output<typeof Manifest>;

/** Nothing else is unpacked, so no name can lead out of the folder. */
const MEMBER = /^(backup\.json|postbag\.db|originals\/[\w-]+\.pack|adapters\/[\w-]+\/\w[\w.-]*)$/;

type Member = ReturnType<typeof tar.extract> extends AsyncIterable<infer Each> ? Each : never;

/** A file's path, or a function that gives its bytes. */
export type Content = string | (() => Promise<Buffer>);

/** `files` maps each name in the archive to its content. */
export async function writeArchive(path: string, files: Map<string, Content>, signal?: AbortSignal): Promise<void> {
  const archive = tar.pack();
  const entry = (name: string, size: number) => archive.entry({ name, size, mode: 0o600 });
  async function fill(): Promise<void> {
    for (const [name, content] of files) {
      if (typeof content === "string") await pipeline(createReadStream(content), entry(name, statSync(content).size));
      else await content().then((bytes) => pipeline(Readable.from(bytes), entry(name, bytes.length)));
    }
    archive.finalize();
  }
  await Promise.all([
    pipeline(archive, createGzip({ level: 1 }), createWriteStream(path, { mode: 0o600, flush: true }), { signal }),
    fill().catch((error) => archive.destroy(error)),
  ]);
}

async function* membersOf(path: string): AsyncIterable<Member> {
  const archive = tar.extract();
  pipeline(createReadStream(path), createGunzip(), archive).catch((error) => archive.destroy(error));
  yield* archive;
}

/** Undefined if the file is no backup. One of an earlier release has no manifest. */
export async function describeArchive(path: string): Promise<{ manifest?: Manifest } | undefined> {
  try {
    for await (const member of membersOf(path)) {
      if (member.header.name === MANIFEST_FILE) return { manifest: Manifest.parse(await json(member)) };
      return member.header.name === DATABASE_FILE ? {} : undefined;
    }
  } catch {}
  return undefined;
}

export async function unpackArchive(path: string, folder: string, signal?: AbortSignal): Promise<void> {
  for await (const member of membersOf(path)) {
    const { name, type } = member.header;
    if (type !== "file" || !MEMBER.test(name)) throw new Error("it holds other files than a backup does");
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    await pipeline(member, createWriteStream(join(folder, name), { mode: 0o600, flush: true }), { signal });
  }
}
