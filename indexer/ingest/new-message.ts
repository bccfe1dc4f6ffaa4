import { readAttachments } from "./attachments/extract.ts";
import type { Arrival } from "./left-out.ts";
import { idOf } from "./parsing/identity.ts";
import type { ParsedMail } from "./parsing/parsed-mail.ts";
import type { NewMessage } from "./store.ts";

/** A mail as it is stored. It holds none of the mail's bytes, so that many fit in memory. */
export async function newMessageOf(
  mailboxId: number,
  mail: ParsedMail,
  { withAttachments = true } = {},
): Promise<NewMessage> {
  const { files, original, versions, headers, wrapped, ...content } = mail;
  const attached = withAttachments ? files.filter(({ isLogo }) => !isLogo) : [];
  const { attachments, texts, hiddenText: inFiles } = await readAttachments({ files: attached });
  const id = idOf(mailboxId, mail.identity);
  return {
    ...content,
    hiddenText: [content.hiddenText, inFiles].filter(Boolean).join("\n"),
    id,
    mailboxId,
    isItem: !original,
    releasedIds: [],
    attachments,
    attachmentTexts: texts,
  };
}

export function arrivalOf(message: NewMessage, isStored: boolean): Arrival {
  const { id, releasedIds, identity, from, date, receivedAt = null } = message;
  return { ids: [id, ...releasedIds], identity, from, date, receivedAt, isStored };
}
