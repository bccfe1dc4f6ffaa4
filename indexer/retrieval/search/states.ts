// The filters that the database answers and the index cannot: is:unanswered, is:awaiting and has:unreadable.
import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import type { Database } from "../../../core/database.ts";
import type { Asker, Scope } from "../../../core/scope.ts";
import { DAY_MS, type Period } from "../../../core/time.ts";
import { selfOf } from "../../directory/people.ts";
import { type Correspondent, correspondentsFromJson, isReply } from "../../message.ts";

const MAILS_PER_QUERY = 500;
/** A mail that names no other in its headers answers those on its subject from this long before it. */
const MAX_REPLY_GAP_MS = 90 * DAY_MS;

export type State = "unanswered" | "awaiting";

interface Mail {
  id: string;
  date: number;
  subject: string;
  topic: string;
  from: string;
  to: string[];
  /** To, Cc and Bcc. */
  recipients: string[];
  isBulk: boolean;
  isAutoReply: boolean;
  /** An invitation is answered with a button, which often leaves no mail. */
  isInvitation: boolean;
  /** The ids of the stored mails that its References and In-Reply-To name. */
  parents: string[];
}

const newestFirst = (mails: { id: string; date: number | null }[]): Set<string> =>
  new Set(mails.sort((a, b) => (b.date ?? 0) - (a.date ?? 0)).map(({ id }) => id));
const addressesOf = (people: Correspondent[]): string[] => people.map(({ address }) => address);

/** A mailbox's dated mail from `start` on, newest first, without its text. */
async function* mailsSince(db: Database, mailboxId: number, { before }: Scope, start = -8e15): AsyncGenerator<Mail> {
  for (let last = { date: before ?? 8e15, id: "" }; ; ) {
    const rows = await db
      .selectFrom("messages")
      .select(["id", "date", "subject", "topic", "correspondents", "bulk", "auto_reply"])
      .where("mailbox_id", "=", mailboxId)
      .where("date", ">=", start)
      .where("date", "<=", last.date)
      .where((eb) => eb.or([eb("date", "<", last.date), eb("id", "<", last.id)]))
      .orderBy("date", "desc")
      .orderBy("id", "desc")
      .limit(MAILS_PER_QUERY)
      .execute();
    await setImmediate();
    if (!rows.length) return;
    const ids = rows.map(({ id }) => id);
    const events = await db.selectFrom("events").select("message_id").where("message_id", "in", ids).execute();
    const links = await db
      .selectFrom("header_references")
      .innerJoin("header_ids", "header_ids.header_id", "header_references.header_id")
      .select(["header_references.message_id as child", "header_ids.message_id as parent"])
      .where("header_references.message_id", "in", ids)
      .execute();
    for (const { id, date, subject, topic, correspondents, bulk, auto_reply } of rows) {
      const { from, to, cc, bcc } = correspondentsFromJson(correspondents);
      last = { date: date ?? 0, id };
      yield {
        ...last,
        subject,
        topic,
        from: from.address,
        to: addressesOf(to),
        recipients: addressesOf([...to, ...cc, ...bcc]),
        isBulk: Boolean(bulk),
        isAutoReply: Boolean(auto_reply),
        isInvitation: events.some(({ message_id }) => message_id === id),
        parents: links.flatMap(({ child, parent }) => (child === id ? [parent] : [])),
      };
    }
  }
}

export function addTo<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** The mails that still lack a reply: those to me, or those from me. */
async function* openMails(mails: AsyncIterable<Mail>, me: Set<string>, state: State): AsyncGenerator<Mail> {
  // Newest first, so a mail's possible replies have all been seen when its turn comes.
  const [byParent, byTopic] = [new Map<string, Mail[]>(), new Map<string, Mail[]>()];
  for await (const mail of mails) {
    if (mail.isAutoReply) continue;
    const isMine = me.has(mail.from);
    if (isMine === (state === "unanswered")) {
      for (const parent of mail.parents) addTo(byParent, parent, mail);
      if (mail.topic && isReply(mail.subject)) addTo(byTopic, mail.topic, mail);
      continue;
    }
    if (mail.isBulk || mail.isInvitation || !mail.to.some((address) => me.has(address) !== isMine)) continue;
    const others = new Set([mail.from, ...mail.recipients].filter((address) => !me.has(address)));
    // Forwarding a mail to someone who was not on it is no reply.
    const isToThem = ({ recipients }: Mail): boolean => recipients.some((address) => others.has(address));
    const hasLinked = byParent.get(mail.id)?.some((reply) => isMine || isToThem(reply));
    const isLikeReply = (reply: Mail): boolean =>
      reply.date - mail.date <= MAX_REPLY_GAP_MS &&
      (isMine ? others.has(reply.from) : reply.recipients.includes(mail.from));
    if (!hasLinked && !byTopic.get(mail.topic)?.findLast(isLikeReply)) yield mail;
  }
}

/** The ids of the mails in this state, newest first. Mail from before the period may be left out. */
export async function idsInState(
  db: Database,
  asker: Asker,
  state: State,
  period?: Partial<Period>,
): Promise<Set<string>> {
  const found: { id: string; date: number | null }[] = [];
  for (const mailboxId of new Set(asker.scope.mailboxIds)) {
    // Where the mailboxes' owners are asking, each is "me" only in their own.
    const reader = asker.address ? asker : { ...asker, scope: { ...asker.scope, mailboxIds: [mailboxId] } };
    const me = new Set((await selfOf(db, reader)).flatMap(({ addresses }) => addresses));
    const mails = mailsSince(db, mailboxId, asker.scope, period?.start);
    for await (const { id, date } of openMails(mails, me, state)) found.push({ id, date });
  }
  return newestFirst(found);
}

/** Written as in the partial index that serves it, or SQLite would not use that. */
const HAS_UNREAD_FILE = sql<boolean>`(attachments like '%"unreadable":%' or (attachments <> '[]' and attachment_texts is null))`;

/** The ids of the mails with an attachment that has not been read, or not to its end, newest first. */
export async function idsWithUnreadFiles(
  db: Database,
  mailboxIds: readonly number[],
  { start = -Infinity, end = Infinity }: Partial<Period> = {},
): Promise<Set<string>> {
  const rows = await db
    .selectFrom("messages")
    .select(["id", "date"])
    .where("mailbox_id", "in", [0, ...mailboxIds])
    .where(HAS_UNREAD_FILE)
    .execute();
  return newestFirst(rows.filter(({ date }) => date === null || (date >= start && date < end)));
}
