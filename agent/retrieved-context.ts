import { DateTime } from "luxon";
import type { Person } from "../indexer/directory/people.ts";
import type { Message } from "../indexer/message.ts";
import type { Excerpt } from "../indexer/retrieval/reading/pages.ts";

export interface ShownMail {
  handle: number;
  message: Message;
  /** What the model has seen of its people, subject, attachments and event. */
  headings: string[];
  /** Each piece of its text that the model has seen. */
  texts: string[];
  /** Why it may not be what it seems. */
  cautions: string[];
}

/** All that the model has been shown in one episode. It knows mails by handle, so it can name no other. */
export class RetrievedContext {
  readonly mails: ShownMail[] = [];
  /** The conversation, and what tools have found out: totals and calculations. None of it is the model's own words. */
  readonly facts: string[] = [];
  private readonly timeZone: string;
  /** Who "me" is. With several owners that would be ambiguous, so everyone keeps their name. */
  readonly owner: Person | undefined;

  constructor(timeZone: string, owners: Person[]) {
    this.timeZone = timeZone;
    this.owner = owners.length === 1 ? owners[0] : undefined;
  }

  /** Everything that an answer may be copied from. */
  get texts(): string[] {
    return [...this.facts, ...this.mails.map(shownTextOf)];
  }

  byHandle(handle: number): ShownMail | undefined {
    return this.mails[handle - 1];
  }

  byId(id: string): ShownMail | undefined {
    return this.mails.find(({ message }) => message.id === id);
  }

  handlesOf(messageIds: string[]): number[] {
    return this.mails.filter(({ message }) => messageIds.includes(message.id)).map(({ handle }) => handle);
  }

  hasShown({ message, text }: Excerpt): boolean {
    return this.byId(message.id)?.texts.some((shown) => shown.includes(text)) ?? false;
  }

  dayOf({ date }: Message): DateTime | undefined {
    return date === null ? undefined : DateTime.fromMillis(date, { zone: this.timeZone, locale: "en-US" });
  }

  /** Records an excerpt as shown. Its mail gets the next handle, unless it has one. */
  add({ message, text }: Excerpt): ShownMail {
    const known = this.byId(message.id);
    const mail = known ?? { handle: this.mails.length + 1, message, headings: [], texts: [], cautions: [] };
    if (!known) this.mails.push(mail);
    mail.texts.push(text);
    return mail;
  }

  /** A copy on which a call can be tried out. */
  clone(): RetrievedContext {
    const copy = new RetrievedContext(this.timeZone, this.owner ? [this.owner] : []);
    copy.mails.push(...this.mails.map((mail) => ({ ...mail, headings: [...mail.headings], texts: [...mail.texts] })));
    copy.facts.push(...this.facts);
    return copy;
  }
}

export const shownTextOf = ({ headings, texts, cautions }: ShownMail): string =>
  [...headings, ...cautions, ...texts].join("\n");
