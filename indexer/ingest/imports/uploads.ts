// Mail files that an admin sends to the API. Each waits in a folder that the workers share, until it has been read.
import { randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { mkdir, readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Database } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import type { Settings } from "../../../core/settings.ts";
import { holdsMail } from "../sources/files.ts";
import { mailboxNameOf } from "./options.ts";
import { type ImportRequest, listParts, optionsOf } from "./plan.ts";
import { queueImport } from "./store.ts";
import { settleTarget } from "./targets.ts";

const MB = 1_000_000;
/** A file that no import names, and that has not grown for this long, is left from a broken upload or a removed import. */
const ABANDONED_MS = 10 * 60_000;
export const UPLOAD_FORMATS = ".pst, mbox, .eml or .msg, or a .zip or .tar.gz of them";

const folderOf = ({ POSTBAG_ORIGINALS_FOLDER, POSTBAG_HOME }: Settings): string =>
  join(POSTBAG_ORIGINALS_FOLDER ?? join(POSTBAG_HOME, "originals"), "uploads");

export interface UploadRequest extends Pick<ImportRequest, "mailbox" | "owner"> {
  /** The file's name. It is only ever shown, and is no part of a path. */
  file: string;
  body: Readable;
  bytes: number | undefined;
}

/** Streams the file to disk, and queues its import. Returns the import's id. */
export async function importUpload(db: Database, settings: Settings, request: UploadRequest): Promise<number> {
  const { file, body, bytes = 0, mailbox, owner } = request;
  const given = optionsOf({ mailbox, owner }, mailboxNameOf(file));
  function requireWithinLimit(size: number): void {
    const limit = settings.POSTBAG_MAX_UPLOAD_MB;
    if (size > limit * MB)
      throw new PostbagError("invalid", `The file is larger than the limit of ${limit} MB (POSTBAG_MAX_UPLOAD_MB).`);
  }
  requireWithinLimit(bytes);
  async function* counted(): AsyncGenerator<Buffer> {
    let size = 0;
    // Destroying the request would also drop the reply that says what is wrong.
    for await (const chunk of body.iterator({ destroyOnReturn: false })) {
      size += chunk.length;
      requireWithinLimit(size);
      yield chunk;
    }
  }

  await mkdir(folderOf(settings), { recursive: true, mode: 0o700 });
  const root = join(folderOf(settings), randomUUID());
  try {
    await pipeline(counted, createWriteStream(root, { mode: 0o600, flush: true }));
    if (!holdsMail(root)) throw new PostbagError("invalid", `${file} is not a mail file. Send ${UPLOAD_FORMATS}.`);
    const { options } = await settleTarget(db, { ...given, fingerprint: (await listParts(root)).fingerprint });
    const parts = [{ kind: "files" as const, root, files: [""], uploadedAs: file }];
    return await queueImport(db, { origin: file, options, parts, isNew: true });
  } catch (error) {
    await rm(root, { force: true });
    throw error;
  }
}

/** Removes each file that is no longer needed, so that mail which is deleted from the archive does not live on here. */
export async function sweepUploads(db: Database, settings: Settings): Promise<void> {
  for (const name of await readdir(folderOf(settings)).catch(() => [])) {
    const path = join(folderOf(settings), name);
    const part = await db
      .selectFrom("import_parts")
      .select("finished_at")
      .where("work", "like", `%${name}%`)
      .executeTakeFirst();
    const isAbandoned = async () => Date.now() - (await stat(path)).mtimeMs > ABANDONED_MS;
    if (part ? part.finished_at !== null : await isAbandoned().catch(() => false)) await rm(path, { force: true });
  }
}
