// A mail's original, and the attachments in it.
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import type { Database } from "../../../core/database.ts";
import type { Scope } from "../../../core/scope.ts";
import { findRow } from "../../../core/statements.ts";
import { messagesInScope } from "../../message.ts";
import { threadFor } from "../worker-thread.ts";
import type filesAt from "./files.ts";
import { keyOf, missingPack, type Originals } from "./packs.ts";

const filesInThread = threadFor<Parameters<typeof filesAt>[0], Awaited<ReturnType<typeof filesAt>>>(
  "dist/indexer/ingest/originals/files.js",
);

export const hasOriginal = async (db: Database, messageId: string): Promise<boolean> =>
  !!(await findRow(db, "originals", { message_id: messageId }));

/** The mail as an .eml file. Undefined if it is outside the scope, or has no original. */
export async function readOriginal(
  { db, originals }: Originals,
  scope: Scope,
  messageId: string,
): Promise<Buffer | undefined> {
  const place = await messagesInScope(db, scope)
    .innerJoin("originals", "originals.message_id", "messages.id")
    .select(["pack", "start", "length"])
    .where("messages.id", "=", messageId)
    .executeTakeFirst();
  if (!place) return undefined;
  const key = await keyOf(db, place.pack);
  const compressed = await originals.get(key, place);
  if (compressed?.[0]) return promisify(gunzip)(compressed);
  // The mail may have been deleted and swept since its place was read.
  if (await hasOriginal(db, messageId)) throw missingPack(originals, key);
  return undefined;
}

/** The attachments at these positions of a message's `attachments`, from 0. */
export async function attachmentsIn(original: Buffer, positions: number[], withLogos = false) {
  const files = await filesInThread({ original, positions, withLogos });
  // A buffer comes back from a thread as a plain array of bytes.
  return files.map(
    (file) => file && { ...file, bytes: Buffer.from(file.bytes.buffer, file.bytes.byteOffset, file.bytes.length) },
  );
}

/** Undefined if the mail is outside the scope, or has no original, or no file at this position. */
export async function readAttachment(from: Originals, scope: Scope, messageId: string, position: number) {
  const original = await readOriginal(from, scope, messageId);
  // Until a message has been read again, its list has the logos too.
  const waiting = await findRow(from.db, "rereads", { message_id: messageId });
  return original && (await attachmentsIn(original, [position], !!waiting))[0];
}
