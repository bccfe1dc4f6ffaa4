import type { Database } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import type { MessageView } from "../../../core/mail-schemas.ts";
import type { Scope } from "../../../core/scope.ts";
import { countRows, findRow } from "../../../core/statements.ts";
import { hasOriginal } from "../../ingest/originals/read.ts";
import { linkOf } from "../../ingest/tenants/remote-messages.ts";
import { envelopeOf, formatCorrespondent, type Message, messageFromRow, messagesInScope } from "../../message.ts";
import { cautionsOf } from "./cautions.ts";
import { sectionsOf } from "./sections.ts";

/** A message by its id or any of its Message-IDs. One outside the scope looks like one that does not exist. */
export async function findMessage(db: Database, scope: Scope, id: string): Promise<Message> {
  const copies = db
    .selectFrom("header_ids")
    .select("message_id")
    .where("header_id", "in", [id, `<${id}>`]);
  const row = await messagesInScope(db, scope)
    .selectAll()
    .where(({ eb, or }) => or([eb("id", "=", id), eb("id", "in", copies)]))
    .executeTakeFirst();
  if (!row) throw new PostbagError("not_found", "There is no such mail in your mailboxes. Take an id from a search.");
  return messageFromRow(row);
}

export const mailboxNameOf = async (db: Database, { mailboxId }: Pick<Message, "mailboxId">): Promise<string> =>
  (await findRow(db, "mailboxes", { id: mailboxId }))?.name ?? "";

/** A message for a reader, with as much of its text as was loaded. */
export async function viewOf(db: Database, message: Message): Promise<MessageView> {
  const { id } = message;
  const headerIds = await db.selectFrom("header_ids").select("header_id").where("message_id", "=", id).execute();
  const cautions = await cautionsOf(db, { mailboxIds: [message.mailboxId] }, message);
  return {
    ...envelopeOf(message),
    mailbox: await mailboxNameOf(db, message),
    messageIds: headerIds.map(({ header_id }) => header_id),
    to: message.to.map(formatCorrespondent),
    cc: message.cc.map(formatCorrespondent),
    bcc: message.bcc.map(formatCorrespondent),
    text: message.text,
    sections: sectionsOf(message),
    cautions: cautions.length ? cautions : undefined,
    attachments: message.attachments.map((file, at) => ({ ...file, text: message.attachmentTexts[at] || undefined })),
    hasOriginal: await hasOriginal(db, id),
    link: await linkOf(db, id),
  };
}

/** One part of a mail's text, from 1. A text has several only if it is too long for one row, and for one reply. */
export async function viewPart(db: Database, message: Message, part: number): Promise<MessageView> {
  const count = await countRows(db, "text_continuations", { message_id: message.id });
  const place = { message_id: message.id, position: part - 1 };
  const piece = part === 1 ? message : await findRow(db, "text_continuations", place);
  if (!piece) throw new PostbagError("invalid", `The mail ends with part ${count + 1}.`);
  return { ...(await viewOf(db, { ...message, text: piece.text })), ...(count > 0 && { parts: count + 1 }) };
}

export const noOriginal = (): PostbagError =>
  new PostbagError(
    "not_found",
    "This mail has no original: it was imported before originals were kept, or while they were turned off. " +
      "It gains one when an admin imports it again.",
  );
