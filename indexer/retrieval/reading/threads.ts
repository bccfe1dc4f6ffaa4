import type { Database } from "../../../core/database.ts";
import type { Scope } from "../../../core/scope.ts";
import { DAY_MS } from "../../../core/time.ts";
import { isReply, loadMessages, type Message, messagesInScope, topicOf } from "../../message.ts";
import { pacer } from "../pacing.ts";
import { readMessages, recipientsOf } from "./rows.ts";

const MAX_THREAD_MAILS = 100;
const MAX_REFERENCE_HOPS = 20;
const MAX_HEADER_IDS = 1000;
const MAX_REPLY_GAP_MS = 14 * DAY_MS;
const MAX_THREAD_SPAN_MS = 90 * DAY_MS;

type LinkTable = "header_ids" | "header_references";
type Member = Pick<Message, "id" | "date">;

const oldestFirst = (a: Member, b: Member): number => (a.date ?? 0) - (b.date ?? 0) || (a.id < b.id ? -1 : 1);

/** The ids of the mails that have or refer to a header id which one of these mails has or refers to. */
function sharingHeaderIds(db: Database, messageIds: string[]) {
  const namedIn = (table: LinkTable) => db.selectFrom(table).select("header_id").where("message_id", "in", messageIds);
  const named = namedIn("header_ids").unionAll(namedIn("header_references")).limit(MAX_HEADER_IDS);
  const sharingIn = (table: LinkTable) => db.selectFrom(table).select("message_id").where("header_id", "in", named);
  return sharingIn("header_ids").unionAll(sharingIn("header_references"));
}

/** Mails that name one another, or the same absent mail, in References or In-Reply-To. */
async function linkedByHeaders(db: Database, scope: Scope, message: Message): Promise<Member[]> {
  const thread = new Map<string, Member>([[message.id, message]]);
  let added = [message.id];
  for (let hop = 0; hop < MAX_REFERENCE_HOPS && added.length && thread.size < MAX_THREAD_MAILS; hop++) {
    const rows = await messagesInScope(db, scope)
      .select(["id", "date"])
      .where("id", "in", sharingHeaderIds(db, added))
      .limit(MAX_THREAD_MAILS)
      .execute();
    added = rows.flatMap(({ id }) => (thread.has(id) ? [] : [id]));
    for (const row of rows) thread.set(row.id, row);
  }
  return [...thread.values()];
}

interface Party extends Member {
  isReply: boolean;
  addresses: Set<string>;
}

const partyOf = (message: Message): Party => ({
  id: message.id,
  date: message.date,
  isReply: isReply(message.subject),
  addresses: new Set([message.from, ...recipientsOf(message)].map(({ address }) => address)),
});

/** The mailbox's owner is on every mail, so one shared address is too few. */
function shareTwo(a: Set<string>, b: Set<string>): boolean {
  const [fewer, more] = a.size < b.size ? [a, b] : [b, a];
  let shared = 0;
  for (const address of fewer) if (more.has(address) && ++shared === 2) return true;
  return false;
}

/** Whether `later` is a reply, soon after `earlier`, among some of the same people. */
function answers(later: Party, earlier: Party): boolean {
  const gapMs = (later.date ?? 0) - (earlier.date ?? 0);
  return later.isReply && gapMs >= 0 && gapMs <= MAX_REPLY_GAP_MS && shareTwo(later.addresses, earlier.addresses);
}

async function linkedBySubject(db: Database, scope: Scope, message: Message): Promise<Member[]> {
  const [topic, { date }] = [topicOf(message.subject), message];
  if (!topic || date === null) return [message];
  const rows = await messagesInScope(db, scope)
    .select(["id", "subject"])
    .where("mailbox_id", "=", message.mailboxId)
    .where("topic", "=", topic)
    .where((eb) => eb.between("date", date - MAX_THREAD_SPAN_MS, date + MAX_THREAD_SPAN_MS))
    .where("id", "!=", message.id)
    .orderBy((eb) => eb.fn("abs", [eb("date", "-", date)]))
    .limit(MAX_THREAD_MAILS)
    .execute();
  if (![message, ...rows].some(({ subject }) => isReply(subject))) return [message];

  const unlinked = new Set<Party>();
  const ids = rows.map(({ id }) => id);
  for await (const other of readMessages(db, scope, ids)) unlinked.add(partyOf(other));
  const thread = [partyOf(message)];
  const pause = pacer();
  // The loop also visits the members that are added during it.
  for (const member of thread) {
    for (const other of unlinked) {
      if (!answers(other, member) && !answers(member, other)) continue;
      thread.push(other);
      unlinked.delete(other);
    }
    await pause();
  }
  return thread;
}

/** The ids of the mails of a message's thread that lie in the scope and in its mailbox, oldest first. Reads no text. */
export async function threadIdsOf(db: Database, scope: Scope, message: Message): Promise<string[]> {
  if (!scope.mailboxIds.includes(message.mailboxId)) return [];
  const inItsMailbox = { ...scope, mailboxIds: [message.mailboxId] };
  const linked = await linkedByHeaders(db, inItsMailbox, message);
  const members = linked.length > 1 ? linked : await linkedBySubject(db, inItsMailbox, message);
  return members.sort(oldestFirst).map(({ id }) => id);
}

/** Those mails, with `message` itself among them. The others are cut short if they are very long. */
export async function threadOf(db: Database, scope: Scope, message: Message): Promise<Message[]> {
  const ids = (await threadIdsOf(db, scope, message)).filter((id) => id !== message.id);
  return [message, ...(await loadMessages(db, scope, ids))].sort(oldestFirst);
}
