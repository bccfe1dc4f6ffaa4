// Mail as a small model reads it best: on one line, under a short header.
import { displayName } from "../../indexer/directory/names.ts";
import type { Correspondent, Message } from "../../indexer/message.ts";
import type { Excerpt } from "../../indexer/retrieval/reading/pages.ts";
import { field, formatDay, oneLine } from "../evidence/layout.ts";
import type { RetrievedContext } from "../retrieved-context.ts";

const MAX_RECIPIENTS_SHOWN = 2;
const MAX_ATTACHMENTS_SHOWN = 5;

export function shortHeader(shown: RetrievedContext, message: Message): string {
  const { from, to, subject, attachments } = message;
  const day = shown.dayOf(message);
  const nameOf = (person: Correspondent): string =>
    shown.owner?.addresses.includes(person.address) ? "me" : field(displayName(person) || "unknown");
  const others = to.length > MAX_RECIPIENTS_SHOWN ? " and others" : "";
  const recipients = to.length ? ` to ${to.slice(0, MAX_RECIPIENTS_SHOWN).map(nameOf).join(", ")}${others}` : "";
  const files = attachments.flatMap(({ name }) => (name ? [field(name)] : [])).slice(0, MAX_ATTACHMENTS_SHOWN);
  const attached = files.length ? ` (attached: ${files.join(", ")})` : "";
  return `${nameOf(from)}${recipients}, ${day ? formatDay(day) : "undated"}: ${field(subject)}${attached}`;
}

/** Records an excerpt as shown, and returns it as a small model reads it. */
export function showBriefly(shown: RetrievedContext, excerpt: Excerpt, isLatest = false): string {
  const { handle, message } = shown.add(excerpt);
  return `[${handle}] ${isLatest ? "(latest) " : ""}${shortHeader(shown, message)}\n${oneLine(excerpt.text)}`;
}

/** Shows excerpts in their order, and numbers them by rank. */
export function showAllBriefly(shown: RetrievedContext, excerpts: Excerpt[]): string[] {
  const isLatest = ({ message, thread = [] }: Excerpt): boolean =>
    thread.at(-1) === message.id &&
    excerpts.some((other) => other.message !== message && thread.includes(other.message.id));
  const ranked = excerpts.toSorted((a, b) => (a.rank ?? 0) - (b.rank ?? 0));
  const texts = ranked.map((excerpt) => showBriefly(shown, excerpt, isLatest(excerpt)));
  return excerpts.map((excerpt) => texts[ranked.indexOf(excerpt)] ?? "");
}
