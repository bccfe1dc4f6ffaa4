import type { PSTAttachment, PSTFolder, PSTMessage } from "pst-extractor";
import { MAX_MAIL_BYTES, MAX_MAIL_DEPTH, TOO_LARGE } from "../limits.ts";
import { type Party, parsedMailOfItem, requireMail } from "../parsing/outlook.ts";
import type { AttachedFile, ParsedMail } from "../parsing/parsed-mail.ts";
import { failed, type Item, type Source } from "./source.ts";

const RECIPIENT_TYPES = { to: 1, cc: 2, bcc: 3 };
const [SENDER_SMTP_ADDRESS, REPRESENTED_SMTP_ADDRESS] = [0x5d01, 0x5d02];
const MAX_FOLDER_DEPTH = 100;

const counting = (length: number): number[] => Array.from({ length }, (_, at) => at);

async function fileOf(attachment: PSTAttachment, depth: number): Promise<AttachedFile> {
  const name = attachment.longFilename || attachment.filename || attachment.displayName;
  const file = {
    name,
    type: attachment.mimeTag || "application/octet-stream",
    contentId: attachment.contentId,
    content: Buffer.alloc(0),
  };
  const inner = attachment.embeddedPSTMessage;
  if (inner && depth >= MAX_MAIL_DEPTH) return { ...file, missing: "nested too deeply" };
  if (inner) return { ...file, type: "message/rfc822", content: await parsedMailOf(inner, depth + 1) };
  const stream = attachment.fileInputStream;
  if (!stream) return { ...file, missing: "its file is not with the mail" };
  if (attachment.filesize > MAX_MAIL_BYTES) throw new Error(TOO_LARGE);
  const content = Buffer.alloc(attachment.filesize);
  stream.readCompletely(content);
  return { ...file, content };
}

/** A mail that was sent on someone's behalf is that person's. */
function sendersOf(message: PSTMessage): { from: Party; sender: Party } {
  const { senderName, senderEmailAddress, sentRepresentingName, sentRepresentingEmailAddress } = message;
  // biome-ignore lint/complexity/useLiteralKeys: the library has no public getter for these properties
  const textOf = (property: number): string => message["getStringItem"](property);
  const represented = [textOf(REPRESENTED_SMTP_ADDRESS), sentRepresentingEmailAddress];
  const sender = {
    name: senderName,
    addresses: [textOf(SENDER_SMTP_ADDRESS), senderEmailAddress, sentRepresentingEmailAddress],
  };
  const isOnBehalf = sentRepresentingName && sentRepresentingName !== senderName;
  return { from: isOnBehalf ? { name: sentRepresentingName, addresses: represented } : sender, sender };
}

async function parsedMailOf(message: PSTMessage, depth: number): Promise<ParsedMail> {
  const recipients = counting(message.numberOfRecipients).flatMap((at) => message.getRecipient(at) ?? []);
  const parties = (kind: keyof typeof RECIPIENT_TYPES) =>
    recipients
      .filter(({ recipientType }) => recipientType === RECIPIENT_TYPES[kind])
      .map(({ displayName, smtpAddress, emailAddress }) => ({
        name: displayName,
        addresses: [smtpAddress, emailAddress],
      }));
  const files: AttachedFile[] = [];
  for (const at of counting(message.numberOfAttachments)) files.push(await fileOf(message.getAttachment(at), depth));
  return parsedMailOfItem({
    subject: message.subject,
    headerId: message.internetMessageId,
    inReplyTo: message.inReplyToId,
    date: (message.clientSubmitTime ?? message.messageDeliveryTime)?.getTime(),
    messageClass: message.messageClass,
    receivedAt: message.messageDeliveryTime?.getTime(),
    headers: message.transportMessageHeaders,
    ...sendersOf(message),
    recipients: parties,
    text: message.body,
    html: () => message.bodyHTML,
    rtf: () => Buffer.from(message.bodyRTF, "latin1"),
    files,
  });
}

async function readItem(folder: PSTFolder, position: number): Promise<ParsedMail> {
  requireMail(folder.containerClass.replace(/^IPF/, "IPM"));
  folder.moveChildCursorTo(position);
  const message: PSTMessage | null = folder.getNextChild();
  // biome-ignore lint/complexity/useLiteralKeys: only this shows that the library has passed over an item that it cannot read
  if (!message || folder["currentEmailIndex"] !== position + 1)
    throw new Error("damaged; Outlook's Inbox Repair Tool may mend the file");
  requireMail(message.messageClass);
  if (message.messageSize.toNumber() > MAX_MAIL_BYTES) throw new Error(TOO_LARGE);
  return { ...(await parsedMailOf(message, 0)), isDraft: message.isUnsent };
}

function* itemsInFolder(folder: PSTFolder, name: string, trail: string[]): Generator<Item> {
  try {
    if (trail.length > MAX_FOLDER_DEPTH) throw new Error("its folders are nested too deeply");
    // A search folder counts the mails that it finds, but holds none.
    const count = folder.contentCount ? Math.max(0, folder.emailCount) : 0;
    for (const at of counting(count))
      yield { name: `${name}, item ${at + 1}`, trail, read: () => readItem(folder, at) };
    for (const child of folder.hasSubfolders ? folder.getSubFolders() : [])
      yield* itemsInFolder(child, `${name}/${child.displayName}`, [...trail, child.displayName]);
  } catch (error) {
    yield failed({ name, trail }, error);
  }
}

/** Outlook's data files, .pst and .ost. */
export const pst: Source = {
  recognises: (head) => head.startsWith("!BDN"),
  async *read({ name, trail, localPath }) {
    const file = new (await import("pst-extractor")).PSTFile(await localPath());
    try {
      yield* itemsInFolder(file.getRootFolder(), name, trail);
    } finally {
      file.close();
    }
  },
};
