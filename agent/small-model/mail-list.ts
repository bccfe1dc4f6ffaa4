// The answer to a question for a list of mails, from their headers: "What has Kay written about?", "Who did I email?"
import { displayName } from "../../indexer/directory/names.ts";
import { bareSubject, type Message } from "../../indexer/message.ts";
import type { Excerpt } from "../../indexer/retrieval/reading/pages.ts";
import type { Listing } from "../../indexer/retrieval/search/listing.ts";
import type { CitedPoint } from "./extractive-summary.ts";

/** "Which two pipelines did John name?" also lists John's mails, but is about what they say. */
const IS_ABOUT_MAILS = /\b(sen[dt]|e-?mail(s|ed)?|mail(s|ed)?|wr[io]te|written|forward(ed)?|c[ao]me in|arrived?)\b/i;
const ASKS_FOR_RECIPIENTS = /^\W*(?:and )?whom? (?:did|have) I\b/i;
const ASKS_FOR_SENDERS = /^\W*(?:and )?who\b/i;
const MAX_NAMED_RECIPIENTS = 3;

function entryOf(question: string, { from, to, subject }: Message): string {
  if (ASKS_FOR_RECIPIENTS.test(question)) return to.length > MAX_NAMED_RECIPIENTS ? "" : to.map(displayName).join(", ");
  return ASKS_FOR_SENDERS.test(question) ? displayName(from) : bareSubject(subject);
}

/** Each distinct entry, the oldest first. Empty unless there are several, and they stand for every mail that matches. */
export function listOfMails(
  question: string,
  excerpts: Excerpt[],
  listing: Listing | undefined,
  maxSources: number,
): CitedPoint[] {
  if (!IS_ABOUT_MAILS.test(question) || !listing || listing.total > listing.messages.length) return [];
  const entries = listing.messages
    .toSorted((a, b) => (a.date ?? 0) - (b.date ?? 0))
    .map((message) => ({ message, text: entryOf(question, message) }));
  const shown = entries.filter(({ message, text }) => text && excerpts.some((each) => each.message.id === message.id));
  const distinct = shown.filter(({ text }, at) => shown.findIndex((other) => other.text === text) === at);
  const isWhole = entries.every(({ text }) => distinct.some((other) => other.text === text));
  return isWhole && distinct.length > 1 && distinct.length <= maxSources ? distinct : [];
}
