// What only other mails show about a mail: its boilerplate, and which words of a reply are new.
import { type Database, inStatements, transact } from "../../core/database.ts";
import { displayName } from "../directory/names.ts";
import { type Annotations, loadMessages, type Message, topicOf } from "../message.ts";
import { pacer } from "../retrieval/pacing.ts";
import { BoilerplateCounter, sentenceFinder } from "../text/boilerplate.ts";
import { compareReply } from "../text/replies.ts";

/** Fewer new mails than this are looked at together with their mailbox's latest. */
const MIN_SAMPLE_MAILS = 200;
/** Boilerplate that is common enough to matter shows in this many of a batch's mails. */
const MAX_SAMPLE_MAILS = 600;
const MAX_COMPARED_CHARACTERS = 20_000;
const MAX_SEARCHED_CHARACTERS = 200_000;

async function latestIds(db: Database, mailboxId: number): Promise<string[]> {
  const dated = db
    .selectFrom("messages")
    .select("id")
    .where("mailbox_id", "=", mailboxId)
    .where("date", "is not", null);
  return (await dated.orderBy("date", "desc").limit(MIN_SAMPLE_MAILS).execute()).map(({ id }) => id);
}

/** For each of these mails, and each reply to one, the latest earlier mail of its mailbox that it refers to. */
async function parentIdsOf(db: Database, mailboxId: number, ids: string[]): Promise<Map<string, string>> {
  const links = db
    .selectFrom("header_references")
    .innerJoin("header_ids", "header_ids.header_id", "header_references.header_id")
    .innerJoin("messages as reply", "reply.id", "header_references.message_id")
    .innerJoin("messages as parent", "parent.id", "header_ids.message_id")
    .select(["reply.id as reply", "parent.id as parent"])
    // `+ 0` keeps SQLite from walking the mailbox's index.
    .where((eb) => eb(eb("reply.mailbox_id", "+", 0), "=", mailboxId))
    .where((eb) => eb(eb("parent.mailbox_id", "+", 0), "=", mailboxId))
    .whereRef("parent.date", "<", "reply.date")
    .orderBy("parent.date");
  const replies = new Set(ids);
  for (const some of inStatements(ids))
    for (const { reply } of await links.where("header_ids.message_id", "in", some).execute()) replies.add(reply);
  const parents = new Map<string, string>();
  for (const some of inStatements([...replies]))
    for (const { reply, parent } of await links.where("header_references.message_id", "in", some).execute())
      parents.set(reply, parent);
  return parents;
}

function comparedWith(parent: Message, { text }: Message): Annotations {
  const { answers, start } = compareReply(
    text.slice(0, MAX_COMPARED_CHARACTERS),
    parent.text.slice(0, MAX_COMPARED_CHARACTERS),
  );
  const date = new Date(parent.date ?? 0).toISOString().slice(0, 10);
  return {
    ...(answers?.length && { answers }),
    ...(start && { quotation: { start, author: displayName(parent.from), date } }),
  };
}

async function annotateMailbox(db: Database, mailboxId: number, batch: Message[]): Promise<void> {
  const pause = pacer();
  const messages = new Map(batch.map((message) => [message.id, message]));
  async function load(ids: string[]): Promise<void> {
    for (const some of inStatements([...new Set(ids)].filter((id) => !messages.has(id))))
      for (const message of await loadMessages(db, { mailboxIds: [mailboxId] }, some))
        messages.set(message.id, message);
  }
  const parents = await parentIdsOf(db, mailboxId, [...messages.keys()]);
  await load([...parents].flat());
  if (batch.length < MIN_SAMPLE_MAILS) await load(await latestIds(db, mailboxId));

  const all = [...messages.values()];
  const counter = new BoilerplateCounter();
  for (const [at, { text, subject, from }] of all.entries()) {
    if (at % Math.ceil(all.length / MAX_SAMPLE_MAILS) === 0)
      counter.add({ text, topic: topicOf(subject), sender: from.address });
    await pause();
  }
  const boilerplateIn = sentenceFinder([
    ...counter.found(),
    ...all.flatMap(({ annotations }) => annotations?.boilerplate ?? []),
  ]);
  const changes: { id: string; annotations: string }[] = [];
  for (const message of all) {
    const { boilerplate: _, ...earlier } = message.annotations ?? {};
    const parent = messages.get(parents.get(message.id) ?? "");
    const boilerplate = boilerplateIn(message.text.slice(0, MAX_SEARCHED_CHARACTERS));
    const annotations = JSON.stringify({
      ...(parent ? comparedWith(parent, message) : earlier),
      ...(boilerplate.length && { boilerplate }),
    });
    if (annotations !== JSON.stringify(message.annotations ?? {})) changes.push({ id: message.id, annotations });
    await pause();
  }
  for (const some of inStatements(changes))
    await transact(db, async (db) => {
      for (const { id, annotations } of some)
        await db.updateTable("messages").set({ annotations }).where("id", "=", id).execute();
      // Embeddings name their passages by sentence numbers, which have now changed.
      const ids = some.map(({ id }) => id);
      await db.deleteFrom("passage_embeddings").where("message_id", "in", ids).execute();
    });
}

/** Annotates new or changed mails, and the stored ones on which they shed light. Safe to repeat. */
export async function annotate(db: Database, batch: Message[]): Promise<void> {
  for (const mailboxId of new Set(batch.map(({ mailboxId }) => mailboxId))) {
    const own = batch.filter((message) => message.mailboxId === mailboxId);
    await annotateMailbox(db, mailboxId, own);
  }
}
