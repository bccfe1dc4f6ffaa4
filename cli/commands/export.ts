import { createHash } from "node:crypto";
import { type FileHandle, open, rename, rm } from "node:fs/promises";
import { extname } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Command } from "@commander-js/extra-typings";
import lockfile from "proper-lockfile";
import { auditCopy, terminalActor } from "../../accounts/audit.ts";
import { PostbagError, rootCause } from "../../core/errors.ts";
import { originalsOf } from "../../indexer/ingest/originals/store.ts";
import { startExport } from "../../indexer/retrieval/export/export.ts";
import { askerFor, type MailboxOptions } from "../asker.ts";
import { type Context, engineOf, withServices } from "../context.ts";
import { inMailboxes, withQueryHelp } from "../options.ts";
import type { Output } from "../output.ts";

/** Returns the file's SHA-256. It appears under its name only when it is whole, and only its owner can read it. */
async function save(path: string, chunks: AsyncIterable<Uint8Array> | Uint8Array[], onChunk?: () => void) {
  const [draft, hash] = [`${path}.part`, createHash("sha256")];
  async function* hashed(): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      hash.update(chunk);
      onChunk?.();
      yield chunk;
    }
  }
  const refuse = (error: unknown): never => {
    throw new PostbagError("invalid", `Cannot write ${path}: ${rootCause(error)}`);
  };
  const file: FileHandle = await open(draft, "w", 0o600).catch(refuse);
  try {
    await pipeline(hashed, file.createWriteStream({ highWaterMark: 1 << 20 }));
    await rename(draft, path).catch(refuse);
  } finally {
    await rm(draft, { force: true });
  }
  return hash.digest("hex");
}

type Options = MailboxOptions & { out: string };

/** A second export to the same file is refused, as the hash that one of them prints would not be the file's. */
export async function exportMail(context: Context, query: string, options: Options): Promise<Output> {
  const format = extname(options.out).slice(1).toLowerCase();
  if (format !== "mbox" && format !== "zip") throw new PostbagError("invalid", "--out must end in .mbox or .zip.");
  const release = await lockfile.lock(options.out, { realpath: false, stale: 15_000 }).catch((error) => {
    const cause = error.code === "ELOCKED" ? "another export is writing it" : rootCause(error);
    throw new PostbagError("invalid", `Cannot write ${options.out}: ${cause}`);
  });
  return writeExport(context, query, format, options).finally(release);
}

async function writeExport(given: Context, query: string, format: "mbox" | "zip", options: Options): Promise<Output> {
  const { out: file } = options;
  const asker = await askerFor(given, options);
  const context = await withServices(given, ["search"]);
  const { db, settings, progress } = context;
  const stores = { db, engine: await engineOf(context), originals: originalsOf(settings) };
  const { total, mailboxIds, bytes, manifest } = await startExport(stores, asker, { query, format });
  await auditCopy(db, terminalActor(), ["export", { query, total }], mailboxIds);

  const bar = progress.start("Exporting", total);
  const sha256 = await save(file, bytes, () => bar.update(manifest.mails)).finally(bar.stop);
  const manifestFile = format === "zip" ? null : `${file.slice(0, -".mbox".length)}.manifest.csv`;
  if (manifestFile) await save(manifestFile, manifest.lines);

  const { mails: exported, rebuilt, notSearched } = manifest;
  const lines = [
    `Wrote ${exported} ${exported === 1 ? "mail" : "mails"} to ${file}.`,
    rebuilt && `${rebuilt} had no original. They were rebuilt from the database, and are marked so.`,
    ...notSearched.map(({ note }) => note),
    `Manifest: ${manifestFile ?? "manifest.csv, in the zip"}`,
    `SHA-256: ${sha256}`,
  ];
  const value = { exported, rebuilt, file, manifest: manifestFile, sha256, notSearched };
  return { value, text: lines.filter(Boolean).join("\n") };
}

const exportCommand = (command: Command): void =>
  inMailboxes(withQueryHelp(command))
    .argument("<query>")
    .requiredOption("--out <file>", "FILE.mbox, or FILE.zip for .eml files")
    .run(exportMail);

export { exportCommand as export };
