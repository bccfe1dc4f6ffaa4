// Earlier releases made a mail's id from its text as their parsers gave it. Of a mail that they erased, or stored
// without an original, that id is all there is to know it by. It is worked out only for mailboxes that have such mail.
import { createHash } from "node:crypto";
import { compile } from "html-to-text";
import { sql } from "kysely";
import type { Database } from "../../core/database.ts";
import { piecesOf } from "../long-texts.ts";
import { squeezedPieces } from "./parsing/identity.ts";
import { type AttachedFile, type ParsedMail, tidyText } from "./parsing/parsed-mail.ts";
import { identityColumnOf } from "./store.ts";

const RELEASED_ID_DIGITS = 20;
/** Longer HTML could be nested deeply enough to take minutes. */
const MAX_HTML_CHARACTERS = 2_000_000;

export const hasReleasedId = sql<boolean>`length(id) = ${sql.lit(RELEASED_ID_DIGITS)}`;

const layOut = compile({
  wordwrap: false,
  limits: { maxDepth: 500 },
  selectors: [
    { selector: "a", options: { ignoreHref: true } },
    { selector: "img", format: "skip" },
    { selector: "tr", format: "block" },
    ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { prefix: "", suffix: " " } })),
    ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
  ],
});

/** The texts that a release may have made of a mail, the usual one first. */
function textsOf({ text, versions: { plain, html } }: ParsedMail): string[] {
  const pages =
    html && html.length <= MAX_HTML_CHARACTERS ? [html, html.replace(/<\/(?:body|html)\s*>/gi, "<br>")] : [];
  const ofHtml = [...new Set(pages)].map((page) => layOut(page));
  const texts = [plain || (ofHtml[0] ?? ""), ...ofHtml.flatMap((each) => [each, `${each}\n\n${plain}`]), text];
  return [...new Set(texts.map(tidyText))];
}

function checksumOf({ type, content }: AttachedFile): string {
  if (!Buffer.isBuffer(content)) {
    const fields = [content.subject, content.date, textsOf(content)[0], content.files.map(checksumOf)];
    return createHash("sha256").update(JSON.stringify(fields)).digest("hex");
  }
  if (!/^(text|message)\//.test(type)) return createHash("md5").update(content).digest("hex");
  const hash = createHash("sha256");
  for (const piece of piecesOf(content.toString("latin1"))) hash.update(piece.replace(/\s+/g, ""), "latin1");
  return hash.digest("hex");
}

/** The ids that an earlier release may have given this mail. */
export function releasedIdsOf(mailboxId: number, mail: ParsedMail): string[] {
  const sender = mail.sentBy ?? mail.via ?? mail.from.address;
  const [recipients, files, texts] = [
    mail.to.map(({ address }) => address).sort(),
    mail.files.map(checksumOf),
    textsOf(mail),
  ];
  // The first release passed over a date whose zone it did not know.
  const ids = [...new Set([mail.date, mail.receivedAt ?? null])].flatMap((date) =>
    texts.map((text) => {
      const hash = createHash("sha256").update(
        JSON.stringify([mailboxId, sender, recipients, date, mail.subject, files]),
      );
      for (const piece of squeezedPieces(text)) hash.update(piece);
      return hash.digest("hex").slice(0, RELEASED_ID_DIGITS);
    }),
  );
  return mail.wrapped ? [...ids, ...releasedIdsOf(mailboxId, mail.wrapped)] : ids;
}

/** Returns the function that gives a mail's released ids, or none where its mailbox has no mail that needs them. */
export function releasedIdFinder(db: Database): (mailboxId: number, mail: ParsedMail) => Promise<string[]> {
  const needs = new Map<string, boolean>();
  return async (mailboxId, mail) => {
    const column = identityColumnOf({ isItem: !mail.original });
    const releasedIn = (table: "messages" | "deleted_messages") =>
      db.selectFrom(table).select("id").where("mailbox_id", "=", mailboxId).where(hasReleasedId).limit(1);
    const isNeeded =
      needs.get(mailboxId + column) ??
      !!(
        (await releasedIn("messages").where(column, "is", null).executeTakeFirst()) ??
        (await releasedIn("deleted_messages").executeTakeFirst())
      );
    needs.set(mailboxId + column, isNeeded);
    return isNeeded ? releasedIdsOf(mailboxId, mail) : [];
  };
}
