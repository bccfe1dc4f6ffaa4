// A reply as an .eml file, which a mail program opens unsent and in its thread. Postbag sends no mail.
import type { Draft } from "../core/assistant-schemas.ts";
import type { Asker } from "../core/scope.ts";
import { selfOf } from "../indexer/directory/people.ts";
import type { Originals } from "../indexer/ingest/originals/packs.ts";
import { readOriginal } from "../indexer/ingest/originals/read.ts";
import { bareSubject, type Correspondent, formatCorrespondent, type Message } from "../indexer/message.ts";

const MAX_HEADER_BYTES = 100_000;
const MAX_REFERENCES = 20;
const MAX_QUOTED_CHARACTERS = 20_000;
const MAX_SUBJECT_CHARACTERS = 500;
/** What a mail gives for an address or a Message-ID goes into a header only in these forms. Postbag's own stand-ins do not. */
const ADDRESS = /^[^\s\p{C}<>()[\]\\,;:@"]{1,100}@(?!postbag\.invalid$)[\p{L}\p{N}._-]{1,255}$/u;
const MESSAGE_ID = /^<(?!.*@postbag\.invalid>)[!-;=?-~]{1,600}>$/;

const inOneLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, " ").trim();

/** What only the original knows: Reply-To, and the order of References. */
async function headersOf(stores: Originals, { scope }: Asker, { id }: Message) {
  const original = await readOriginal(stores, scope, id);
  if (!original) {
    const rows = await stores.db.selectFrom("header_references").selectAll().where("message_id", "=", id).execute();
    return { replyTo: [], references: rows.map(({ header_id }) => header_id) };
  }
  const [head = ""] = original.toString("latin1", 0, MAX_HEADER_BYTES).split(/\r?\n\r?\n/, 1);
  const { simpleParser } = await import("mailparser");
  const { replyTo, references, inReplyTo } = await simpleParser(Buffer.from(`${head}\r\n\r\n`, "latin1"));
  return {
    replyTo: (replyTo?.value ?? []).map(({ name, address = "" }) => ({ name, address: address.toLowerCase() })),
    references: [references ?? inReplyTo ?? []].flat(),
  };
}

function quoted({ from, date, text }: Message, { now }: Asker): string {
  const when = date === null ? "" : `On ${now.plus(date - now.toMillis()).toFormat("ccc d LLL yyyy 'at' HH:mm")}, `;
  const lines = text.slice(0, MAX_QUOTED_CHARACTERS).toWellFormed().trimEnd().split("\n");
  return [`${when}${inOneLine(formatCorrespondent(from))} wrote:`, ...lines.map((line) => `> ${line}`)].join("\n");
}

/** A reply to one's own mail goes to those who got it. Nobody who was in Bcc is named. */
export async function draftReply(stores: Originals, asker: Asker, message: Message, { text, replyAll }: Draft) {
  const [self] = await selfOf(stores.db, asker);
  const { replyTo, references } = await headersOf(stores, asker, message);
  const taken = new Set(self?.addresses);
  const isOwn = taken.has(message.from.address);
  const author = replyTo.some(({ address }) => ADDRESS.test(address)) ? replyTo : [message.from];
  const usable = (people: Correspondent[]): Correspondent[] =>
    people.flatMap(({ name, address }) =>
      ADDRESS.test(address) && !taken.has(address) && taken.add(address) ? [{ name: inOneLine(name), address }] : [],
    );
  const topic = inOneLine(bareSubject(message.subject)).slice(0, MAX_SUBJECT_CHARACTERS).toWellFormed();
  const subject = `Re: ${topic}`.trim();
  const thread = [...new Set([...references, message.headerId])].filter((id) => MESSAGE_ID.test(id));

  const { default: MailComposer } = await import("nodemailer/lib/mail-composer");
  const composed = await new MailComposer({
    from: { name: inOneLine(self?.name ?? ""), address: asker.address ?? "" },
    to: usable(isOwn ? message.to : author),
    cc: replyAll ? usable([...message.to, ...message.cc]) : [],
    subject,
    inReplyTo: MESSAGE_ID.test(message.headerId) ? message.headerId : undefined,
    references: [...thread.slice(0, 1), ...thread.slice(1).slice(1 - MAX_REFERENCES)],
    // Outlook and Thunderbird go by the first, and Apple Mail by the second.
    headers: { "X-Unsent": "1", "X-Uniform-Type-Identifier": "com.apple.mail-draft" },
    text: `${text}\n\n${quoted(message, asker)}\n`,
    newline: "\r\n",
  })
    .compile()
    .build();
  // The library writes these in any case, but they are for the mail program to set when it sends.
  const unsent = composed
    .toString("latin1")
    .replace(/^Message-ID:.*\r\n(?:[ \t].*\r\n)*/m, "")
    .replace(/^Date:.*\r\n/m, "");
  return { subject, bytes: Buffer.from(unsent, "latin1") };
}
