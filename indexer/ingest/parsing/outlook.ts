// What .msg and .pst have in common: both hold Outlook's properties of a mail, and no MIME.
import { deEncapsulateSync } from "rtf-stream-parser";
import { tidyName } from "../../directory/names.ts";
import type { Correspondent } from "../../message.ts";
import { bodyOf, isLogo } from "./body.ts";
import { charsetOfCodePage, decodeText } from "./charsets.ts";
import { htmlToText } from "./html.ts";
import { identityOfItem } from "./identity.ts";
import { parseMail } from "./parse.ts";
import {
  type AttachedFile,
  blindCopies,
  messageIdsIn,
  NotMail,
  type ParsedMail,
  tidySubject,
  tidyText,
} from "./parsed-mail.ts";

const NOT_MAIL: [RegExp, string][] = [
  [/^IPM\.Appointment/i, "an appointment"],
  [/^IPM\.(Contact|DistList)/i, "a contact"],
  [/^IPM\.Task(\.|$)/i, "a task"],
  [/^IPM\.(StickyNote|Activity|Configuration)/i, "a note or another item of Outlook's own"],
];

const AUTO_REPLY_CLASS = /^(REPORT\.|IPM\.Note\.Rules\.(Oof|Reply)Template)/i;

export interface Party {
  name: string | undefined;
  /** The best first. Inside Exchange, the usual one is a directory name such as /O=CORP/CN=ALEE. */
  addresses: (string | undefined)[];
}

export interface OutlookItem {
  messageClass?: string | undefined;
  subject: string | undefined;
  headerId?: string | undefined;
  inReplyTo?: string | undefined;
  date?: number | undefined;
  receivedAt?: number | undefined;
  /** The Internet headers, which only mail that came from outside has. */
  headers?: string | undefined;
  from: Party;
  /** Who sent it, which may be an assistant of `from`. */
  sender?: Party;
  recipients?(kind: "to" | "cc" | "bcc"): Party[];
  text: string | undefined;
  html(): string | undefined;
  rtf(): Buffer | undefined;
  files: AttachedFile[];
}

export function requireMail(messageClass = ""): void {
  const [, kind] = NOT_MAIL.find(([pattern]) => pattern.test(messageClass)) ?? [];
  if (kind) throw new NotMail(kind);
}

function readRtf(rtf: Buffer): { plain: string; html: string } {
  // The library reads only RTF that says it was made from HTML or text. Any other reads well as the latter,
  // once the groups that hold no text are marked as ones to pass over.
  const marked = rtf
    .toString("latin1")
    .replace(/^\{\\rtf1(?![\s\S]{0,200}\\from(html|text))/, "$&\\fromtext")
    .replace(/(?<!\\)\{(?=\\(info|pict|stylesheet|object)\b)/g, "{\\*");
  const decode = (bytes: Buffer, charset: string): string =>
    decodeText(bytes, charsetOfCodePage(Number(charset.slice(2))));
  const { mode, text } = deEncapsulateSync(Buffer.from(marked, "latin1"), { decode, warn: () => undefined });
  return mode === "html" ? { plain: "", html: `${text}` } : { plain: `${text}`, html: "" };
}

export function rtfToText(rtf: Buffer): string {
  const { plain, html } = readRtf(rtf);
  return plain || htmlToText(html);
}

/** Someone who has only a directory name keeps that as their address, so that their mails still belong together. */
function correspondentOf({ name = "", addresses }: Party, known: Correspondent[]): Correspondent {
  const tidy = tidyName(name);
  const address =
    addresses.find((each) => each?.includes("@")) ??
    known.find((each) => tidy && each.name === tidy)?.address ??
    addresses.find(Boolean);
  return { name: tidy, address: address?.replaceAll("\0", "").toLowerCase() ?? "" };
}

/** Outlook often keeps a mail's HTML only inside its RTF. */
function versionsOf(item: OutlookItem): { plain: string; html: string } {
  const [plain, html] = [tidyText(item.text ?? ""), item.html() ?? ""];
  try {
    const rtf = html ? undefined : item.rtf();
    if (!rtf?.length || (plain && !rtf.subarray(0, 200).includes("\\fromhtml"))) return { plain, html };
    const inRtf = readRtf(rtf);
    return { plain: plain || inRtf.plain, html: inRtf.html };
  } catch (error) {
    if (plain) return { plain, html };
    throw error;
  }
}

export async function parsedMailOfItem(item: OutlookItem): Promise<ParsedMail> {
  const headerLines = item.headers?.replace(/^Microsoft Mail Internet Headers.*\s*/, "").split(/\r?\n\r?\n/, 1)[0];
  const sent = headerLines ? await parseMail(Buffer.from(`${headerLines}\r\n\r\n`)).catch(() => undefined) : undefined;
  const known = sent ? [sent.from, ...sent.to, ...sent.cc] : [];
  function senderOf(party: Party): Correspondent {
    const sender = correspondentOf(party, known);
    return sender.address.includes("@") || !sent?.from.address ? sender : sent.from;
  }
  const recipients = (kind: "to" | "cc" | "bcc") =>
    item.recipients?.(kind).map((party) => correspondentOf(party, known)) ?? [];
  const [to, cc, bcc] = [recipients("to"), recipients("cc"), recipients("bcc")];
  const { plain, html } = versionsOf(item);
  const { pictures, ...body } = bodyOf(plain, html);
  const autoReply = !!sent?.autoReply || AUTO_REPLY_CLASS.test(item.messageClass ?? "");
  const content = {
    subject: tidySubject(item.subject),
    date: sent?.date ?? (item.date || null),
    from: senderOf(item.from),
    to,
    cc,
    ...body,
    files: item.files.map((file) => ({ ...file, isLogo: isLogo(file, pictures) })),
  };
  return {
    ...content,
    bcc: blindCopies({ to, cc }, bcc),
    headerId: item.headerId || sent?.headerId,
    references: [...new Set([...(sent?.references ?? []), ...messageIdsIn(item.inReplyTo ?? "")])],
    isJournalReport: sent?.isJournalReport,
    versions: { plain, html },
    sentBy: item.sender && senderOf(item.sender).address,
    bulk: autoReply || !!sent?.bulk,
    autoReply,
    receivedAt: sent?.receivedAt ?? (item.receivedAt || null),
    headers: headerLines,
    identity: identityOfItem(content, { plain, html }),
  };
}
