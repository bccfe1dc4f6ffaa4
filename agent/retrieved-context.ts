import { DateTime } from "luxon";
import { displayName } from "../indexer/directory/names.ts";
import type { Person } from "../indexer/directory/people.ts";
import type { Correspondent, Message } from "../indexer/message.ts";
import type { Excerpt } from "../indexer/retrieval/reading/pages.ts";
import type { Listing } from "../indexer/retrieval/search/listing.ts";
import { formatQuery } from "../indexer/retrieval/search/syntax.ts";

const MAX_RECIPIENTS_SHOWN = 2;
const MAX_ATTACHMENTS_SHOWN = 5;
const MAX_FIELD_CHARACTERS = 120;

export interface ShownMail {
  handle: number;
  message: Message;
  header: string;
  /** Each piece of its text that the model has seen. */
  texts: string[];
}

/** A search whose result the model has seen. It is the evidence for a count, and for "there is no such mail". */
export interface ShownSearch {
  /** In the query language, such as `from:kay after:2024-05-01`. */
  query: string;
  /** How many mails in the scope match it exactly. */
  total: number;
  /** Those of them that were shown. */
  handles: number[];
}

/** One line that cannot pass for a chat template's control token or for another mail's handle. */
export const sanitizeForPrompt = (text: string): string =>
  text
    .replace(/\s+/g, " ")
    .replace(/<(?=[|｜]|\/?(?:tool_|think|s>))/g, "< ")
    .replace(/\[(\d+)\]/g, "($1)")
    .trim();

export const formatDay = (day: DateTime): string => day.toFormat("ccc d LLL yyyy");

const field = (text: string): string => sanitizeForPrompt(text).slice(0, MAX_FIELD_CHARACTERS).toWellFormed();

/** The mails that the model has been shown in one episode. It knows them by handle, so it can name no other. */
export class RetrievedContext {
  readonly mails: ShownMail[] = [];
  readonly searches: ShownSearch[] = [];
  private readonly timeZone: string;
  private readonly owners: Person[];
  /** Who "me" is. With several owners that would be ambiguous, so everyone keeps their name. */
  readonly owner: Person | undefined;

  constructor(timeZone: string, owners: Person[]) {
    this.timeZone = timeZone;
    this.owners = owners;
    this.owner = owners.length === 1 ? owners[0] : undefined;
  }

  get handles(): number[] {
    return this.mails.map(({ handle }) => handle);
  }

  byHandle(handle: number): ShownMail | undefined {
    return this.mails[handle - 1];
  }

  handlesOf(messageIds: string[]): number[] {
    return this.mails.filter(({ message }) => messageIds.includes(message.id)).map(({ handle }) => handle);
  }

  hasShown({ message, text }: Excerpt): boolean {
    return this.mails.some(
      (mail) => mail.message.id === message.id && mail.texts.some((shown) => shown.includes(text)),
    );
  }

  dayOf({ date }: Message): DateTime | undefined {
    return date === null ? undefined : DateTime.fromMillis(date, { zone: this.timeZone, locale: "en-US" });
  }

  /** Records an excerpt as shown, and returns it as the model reads it. */
  show({ message, text, isLatest }: Excerpt): string {
    let mail = this.mails.find((shown) => shown.message.id === message.id);
    if (!mail) {
      mail = { handle: this.mails.length + 1, message, header: this.headerOf(message), texts: [] };
      this.mails.push(mail);
    }
    mail.texts.push(text);
    return `[${mail.handle}] ${isLatest ? "(latest) " : ""}${mail.header}\n${sanitizeForPrompt(text)}`;
  }

  /** Shows excerpts in their order, and numbers them by rank, so that the best mail is 1 wherever its thread puts it. */
  showAll(excerpts: Excerpt[]): string[] {
    const ranked = excerpts.toSorted((a, b) => (a.rank ?? 0) - (b.rank ?? 0));
    const texts = ranked.map((excerpt) => this.show(excerpt));
    return excerpts.map((excerpt) => texts[ranked.indexOf(excerpt)] ?? "");
  }

  /** Records an exact search as shown, and returns the sentence that gives its total. Its mails are shown first. */
  showSearch({ query: parsed, total, messages }: Listing): string {
    const query = formatQuery(parsed);
    const handles = this.handlesOf(messages.map(({ id }) => id));
    this.searches.push({ query, total, handles });
    const which = handles.length ? `: ${total > handles.length ? "among them " : ""}${handles.join(", ")}` : "";
    return `${total === 1 ? "1 mail matches" : `${total || "No"} mails match`} (${sanitizeForPrompt(query)})${which.replace(/\d+/g, "[$&]")}.`;
  }

  /** A copy on which a call can be tried out. */
  clone(): RetrievedContext {
    const copy = new RetrievedContext(this.timeZone, this.owners);
    copy.mails.push(...this.mails.map((mail) => ({ ...mail, texts: [...mail.texts] })));
    copy.searches.push(...this.searches);
    return copy;
  }

  private headerOf(message: Message): string {
    const { from, to, subject, attachments } = message;
    const day = this.dayOf(message);
    const nameOf = (person: Correspondent): string =>
      this.owner?.addresses.includes(person.address) ? "me" : field(displayName(person) || "unknown");
    const others = to.length > MAX_RECIPIENTS_SHOWN ? " and others" : "";
    const recipients = to.length ? ` to ${to.slice(0, MAX_RECIPIENTS_SHOWN).map(nameOf).join(", ")}${others}` : "";
    const files = attachments.flatMap(({ name }) => (name ? [field(name)] : [])).slice(0, MAX_ATTACHMENTS_SHOWN);
    const attached = files.length ? ` (attached: ${files.join(", ")})` : "";
    return `${nameOf(from)}${recipients}, ${day ? formatDay(day) : "undated"}: ${field(subject)}${attached}`;
  }
}
