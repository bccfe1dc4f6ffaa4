// The mails of an export, each as an .eml file.
import { createHash } from "node:crypto";
import type { Database } from "../../../core/database.ts";
import type { Scope } from "../../../core/scope.ts";
import type { Originals } from "../../ingest/originals/packs.ts";
import { readOriginal } from "../../ingest/originals/read.ts";
import { originalOf } from "../../ingest/parsing/compose.ts";
import { withWholeText } from "../../long-texts.ts";
import { type Message, partsOf } from "../../message.ts";
import { readMessages } from "../reading/rows.ts";
import { mailboxNameOf } from "../reading/view.ts";

const REBUILT_HEADER = "X-Postbag-Rebuilt: no original was kept; attachments are given as their text";

export interface ExportedMail {
  message: Message;
  mailbox: string;
  eml: Buffer;
  /** False for a mail that was rebuilt from the database. */
  isOriginal: boolean;
  sha256: string;
}

async function rebuild(db: Database, stored: Message): Promise<Buffer> {
  const message = await withWholeText(db, stored);
  const references = await db
    .selectFrom("header_references")
    .select("header_id")
    .where("message_id", "=", message.id)
    .orderBy("header_id")
    .execute();
  const files = partsOf(message).flatMap(({ file, text }) =>
    file ? [{ name: `${file}.txt`, type: "text/plain", charset: "utf-8", content: Buffer.from(text) }] : [],
  );
  return originalOf({
    ...message,
    references: references.map(({ header_id }) => header_id),
    files,
    headers: REBUILT_HEADER,
  });
}

/** One at a time, in the order of `ids`. A mail that has been deleted meanwhile is left out. */
export async function* exportedMails(stores: Originals, scope: Scope, ids: string[]): AsyncGenerator<ExportedMail> {
  const { db } = stores;
  const mailboxes = new Map<number, string>();
  for await (const message of readMessages(db, scope, ids, { withText: true })) {
    const mailbox = mailboxes.get(message.mailboxId) ?? (await mailboxNameOf(db, message));
    mailboxes.set(message.mailboxId, mailbox);
    const original = await readOriginal(stores, scope, message.id);
    const eml = original ?? (await rebuild(db, message));
    const sha256 = createHash("sha256").update(eml).digest("hex");
    yield { message, mailbox, eml, isOriginal: original !== undefined, sha256 };
  }
}
