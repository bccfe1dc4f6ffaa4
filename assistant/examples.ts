// Questions for a newcomer to try, about their own mail.
import type { Database } from "../core/database.ts";
import type { Asker } from "../core/scope.ts";
import { DAY_MS } from "../core/time.ts";
import { eventsBetween } from "../indexer/calendar/events.ts";
import { displayName, tidyName } from "../indexer/directory/names.ts";
import { selfOf } from "../indexer/directory/people.ts";
import { bareSubject, type Message } from "../indexer/message.ts";
import { readMessages } from "../indexer/retrieval/reading/rows.ts";
import { atHome } from "./brief.ts";

const MAILS_PER_MAILBOX = 100;
const MAX_MAILBOXES = 3;
/** A question must fit in the action of a button. */
const MAX_CHARACTERS = 90;
const [MAX_ABOUT_MAIL, WEEK_MS] = [3, 7 * DAY_MS];

const WORDINGS = [
  (name: string, subject: string) => `What did ${name} say about “${subject}”?`,
  (name: string, subject: string) => `What is the latest from ${name} on “${subject}”?`,
];

/** The newest mail from people. Those whom the owner has written to come first, as strangers may have written anything. */
async function newestMail(db: Database, asker: Asker): Promise<Message[]> {
  const { scope, now } = asker;
  const own = (await selfOf(db, asker)).flatMap(({ addresses }) => addresses);
  const [mails, known]: [Message[], Set<string>] = [[], new Set()];
  for (const mailboxId of scope.mailboxIds.slice(0, MAX_MAILBOXES)) {
    const rows = await db
      .selectFrom("messages")
      .select("id")
      .where(({ and }) => and({ mailbox_id: mailboxId, bulk: 0, auto_reply: 0 }))
      .where("date", "<=", now.toMillis())
      .orderBy("date", "desc")
      .limit(MAILS_PER_MAILBOX)
      .execute();
    const ids = rows.map(({ id }) => id);
    for await (const mail of readMessages(db, scope, ids)) if (!own.includes(mail.from.address)) mails.push(mail);
    const contacts = db.selectFrom("contacts").select("address").where("mailbox_id", "=", mailboxId);
    for (const { address } of await contacts.where("written_to", ">", 0).execute()) known.add(address);
  }
  return mails.sort((a, b) => Number(known.has(b.from.address)) - Number(known.has(a.from.address)));
}

export async function exampleQuestions(db: Database, given: Asker): Promise<string[]> {
  const asker = await atHome(db, given);
  const now = asker.now.toMillis();
  const mails = await newestMail(db, asker);
  const [questions, used]: [string[], Set<string>] = [[], new Set()];
  for (const { from, subject } of mails) {
    const [name, topic] = [displayName({ ...from, name: tidyName(from.name) }), bareSubject(subject)];
    const question = WORDINGS[questions.length % WORDINGS.length]?.(name, topic).replace(/[\s\p{C}]+/gu, " ") ?? "";
    if (!name || !topic || question.length > MAX_CHARACTERS || used.has(name) || used.has(topic)) continue;
    used.add(name).add(topic);
    if (questions.push(question) === MAX_ABOUT_MAIL) break;
  }
  const events = await eventsBetween(db, asker.scope, { start: now, end: now + WEEK_MS }, asker.now.zone.name);
  if (events.some(({ cancelled }) => !cancelled)) return [...questions, "Which meetings do I have in the next 7 days?"];
  return mails.some(({ date }) => (date ?? 0) > now - WEEK_MS) ? [...questions, "What awaits my reply?"] : questions;
}
