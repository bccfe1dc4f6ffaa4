// Questions about the mails themselves. Their answers follow exactly from the headers, so they need no teacher.
import { DateTime } from "luxon";
import type { Database } from "../../../core/database.ts";
import type { Person } from "../../../indexer/directory/people.ts";
import { type Correspondents, loadMessages, type Message } from "../../../indexer/message.ts";
import type { GoldenQuestion } from "../questions.ts";

/** An answer cites every mail that it counts, and may have this many sources. */
const MAX_COUNTED_MAILS = 8;

/** A golden question that still lacks its id and mailbox, with the mails that it was made from. */
export interface MadeQuestion {
  question: Omit<GoldenQuestion, "id" | "mailbox">;
  messages: Message[];
}

const dayOf = (moment: number): DateTime => DateTime.fromMillis(moment, { zone: "UTC", locale: "en-US" });

/**
 * Questions asked on the Monday after a mail: how many its sender sent that week, when they last wrote, and who wrote
 * last on its subject. The twin of the second is asked before the sender's first mail. Empty unless it is one of a few.
 */
export async function questionsFromHeaders(db: Database, mail: Message, owners: Person[]): Promise<MadeQuestion[]> {
  const { from, mailboxId, date } = mail;
  const isOwn = (address: string): boolean => owners.some(({ addresses }) => addresses.includes(address));
  if (date === null || !from.name || isOwn(from.address)) return [];
  const start = dayOf(date).startOf("week");
  const monday = start.plus({ weeks: 1 });
  const rows = await db
    .selectFrom("messages")
    .select(["id", "topic", "correspondents"])
    .where("mailbox_id", "=", mailboxId)
    .where("date", ">=", start.toMillis())
    .where("date", "<", monday.toMillis())
    .orderBy("date")
    .execute();
  const week = rows.map((row) => ({ ...row, sender: (JSON.parse(row.correspondents) as Correspondents).from }));
  const ids = week
    .filter(({ sender }) => sender.address === from.address || sender.name === from.name)
    .map(({ id }) => id);
  if (ids.length < 2 || ids.length > MAX_COUNTED_MAILS) return [];

  const scope = { mailboxIds: [mailboxId] };
  function about(question: string, answer: string, messages: Message[]): MadeQuestion {
    const sources = messages.map(({ headerId }) => [headerId]);
    return { question: { kind: "about", query_date: monday.toISODate(), question, answer, sources }, messages };
  }
  const sent = await loadMessages(db, scope, ids);
  const whenLast = `When did ${from.name} last write to me?`;
  const made = [
    about(`How many emails did I get from ${from.name} last week?`, `${sent.length}`, sent),
    about(whenLast, dayOf(sent.at(-1)?.date ?? date).toFormat("LLLL d, yyyy"), sent.slice(-1)),
  ];

  const { topic } = week.find(({ id }) => id === mail.id) ?? {};
  const thread = week.filter((row) => topic && row.topic === topic);
  const last = thread.at(-1);
  if (last?.sender.name && !isOwn(last.sender.address) && new Set(thread.map(({ sender }) => sender.address)).size > 1)
    made.push(
      about(`Who wrote last in the thread "${topic}"?`, last.sender.name, await loadMessages(db, scope, [last.id])),
    );

  const { first } = await db
    .selectFrom("contacts")
    .select(({ fn }) => fn.min("first_date").as("first"))
    .where("mailbox_id", "=", mailboxId)
    .where(({ eb, or }) => or([eb("address", "=", from.address), eb("name", "=", from.name)]))
    .executeTakeFirstOrThrow();
  if (first === null) return made;
  const query_date = dayOf(Number(first)).toISODate();
  const twin = { kind: "unanswerable", query_date, question: whenLast, answer: null, sources: [] };
  return [...made, { question: twin, messages: sent.slice(-1) }];
}
