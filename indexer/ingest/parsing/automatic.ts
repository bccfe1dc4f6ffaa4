// Tells by its headers whether a program sent a mail (RFC 2369, 3834 and 6522, and what vendors use beside them).
import type { Message } from "../../message.ts";

/** The first header of this name, or undefined. */
export type HeaderOf = (name: string) => string | undefined;

const AUTO_REPLY: Record<string, RegExp> = {
  "auto-submitted": /^auto-replied/i,
  precedence: /^auto_reply/i,
  "x-autoreply": /./,
  "x-autorespond": /./,
  "x-failed-recipients": /./,
  "x-ms-exchange-generated-message-source": /mailbox rules agent/i,
  "content-type": /^multipart\/report/i,
};
const AUTOMATIC: Record<string, RegExp> = {
  "auto-submitted": /^auto-/i,
  "x-auto-response-suppress": /^all$/i,
  "return-path": /^<>$/,
  from: /\b(no[-_.]?reply|do[-_.]?not[-_.]?reply|mailer-daemon)\b[^@\s]{0,64}@/i,
};
const MASS_MAILING: Record<string, RegExp> = {
  "list-unsubscribe": /./,
  "list-id": /./,
  precedence: /^(bulk|list|junk)/i,
  "feedback-id": /./,
};

/** A list that its members write to, such as a team's group, passes on people's mail. */
export const isDiscussion = (headerOf: HeaderOf): boolean =>
  /mailto:|groups\.google\./i.test(headerOf("list-post") ?? "") || headerOf("x-google-group-id") !== undefined;

export function automaticMarksOf(headerOf: HeaderOf): Pick<Message, "bulk" | "autoReply"> {
  const has = (signs: Record<string, RegExp>): boolean =>
    Object.entries(signs).some(([name, value]) => value.test(headerOf(name) ?? ""));
  // Exchange calls its out-of-office replies "auto-generated", as it does a mail that a rule forwards.
  const isByRule = Boolean(headerOf("x-ms-exchange-inbox-rules-loop") && headerOf("in-reply-to")) && has(AUTOMATIC);
  const autoReply = has(AUTO_REPLY) || (isByRule && !headerOf("resent-from"));
  return { autoReply, bulk: autoReply || has(AUTOMATIC) || (has(MASS_MAILING) && !isDiscussion(headerOf)) };
}
