// Embeds the passages of the mailboxes that people ask, the latest asked first and each one's newest mail first.
import { createHash } from "node:crypto";
import { sql } from "kysely";
import { append, type Database, isMissingRow, transact } from "../../../core/database.ts";
import { deleteRows, findRow, insertMissing, upsert } from "../../../core/statements.ts";
import { loadMessages, type Message, topicOf } from "../../message.ts";
import { textOf } from "../../text/sentences.ts";
import type { Embedder } from "../encoders.ts";
import { analyse } from "../ranking/analysis.ts";
import { quantise } from "./vectors.ts";

const PASSAGE_WORDS = 100;
/** "Thanks, Ann" is not worth a passage, unless it opens the mail. */
const MIN_PASSAGE_WORDS = 8;
/** Digests and reports would take most of the time. Keywords still find the rest of them. */
const MAX_PASSAGES = 4;
const EMBEDDED_CHARACTERS = 10_000;
const BATCH_MAILS = 25;
/** A batch is drawn at random from this many, so that several workers rarely take the same mails. */
const NEWEST_WAITING = 1000;

/** Each quoted mail is cut from its own start, so that its passages are those of the original, and are embedded once. */
function passagesOf(message: Message) {
  const { sentences } = analyse(message, EMBEDDED_CHARACTERS);
  const spans = [{ start: 0, end: 0, words: 0 }];
  for (const [at, { words, part, isHeading }] of sentences.entries()) {
    const last = spans.at(-1);
    if (isHeading) continue;
    if (last?.end === at && sentences[last.start]?.part === part && last.words + words <= PASSAGE_WORDS)
      Object.assign(last, { end: at + 1, words: last.words + words });
    else spans.push({ start: at, end: at + 1, words });
  }
  const worthwhile = spans.filter(({ words }) => words >= MIN_PASSAGE_WORDS).slice(0, MAX_PASSAGES);
  return (worthwhile.length ? worthwhile : spans.slice(0, 1)).map(({ start, end }) => ({
    first_sentence: start,
    end_sentence: end,
    text: `${topicOf(message.subject)}. ${textOf(sentences.slice(start, end))}`,
  }));
}

const digestOf = (text: string): string =>
  createHash("sha256").update(text.toLowerCase().replace(/\s+/g, "")).digest("base64url").slice(0, 16);

async function embedMessages(db: Database, embedder: Embedder, mailboxId: number, messages: Message[]): Promise<void> {
  const passages = messages.flatMap((message) =>
    passagesOf(message).map((passage) => ({ ...passage, message, digest: digestOf(passage.text) })),
  );
  const known = await db
    .selectFrom("passage_embeddings")
    .select(["digest", "vector", "mailbox_id"])
    .where("digest", "in", ["", ...passages.map(({ digest }) => digest)])
    .execute();
  const vectors = new Map<string, Buffer | Promise<Buffer>>(
    known.filter((row) => row.mailbox_id === mailboxId).map(({ digest, vector }) => [digest, vector]),
  );
  const rows = await Promise.all(
    passages.map(async ({ message, text, ...passage }) => {
      const vector = vectors.get(passage.digest) ?? embedder.embed("passage", text).then(quantise);
      vectors.set(passage.digest, vector);
      return { ...passage, message_id: message.id, mailbox_id: mailboxId, date: message.date, vector: await vector };
    }),
  );
  await append(db, (db) => insertMissing(db, "passage_embeddings", rows)).catch((error) => {
    // A mail has been deleted meanwhile. The others are still waiting, and come up again.
    if (!isMissingRow(error)) throw error;
  });
}

const waitingMail = (db: Database) =>
  db
    .selectFrom("messages")
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom("passage_embeddings").select("message_id").whereRef("message_id", "=", "messages.id"))),
    );

/** Embeds one batch of a mailbox's mail, and returns how many mails that was. */
export async function embedBatch(db: Database, embedder: Embedder, mailboxId: number): Promise<number> {
  const waiting = await waitingMail(db)
    .select("id")
    .where("mailbox_id", "=", mailboxId)
    .orderBy("date", "desc")
    .limit(NEWEST_WAITING)
    .execute();
  const start = Math.floor(Math.random() * Math.ceil(waiting.length / BATCH_MAILS)) * BATCH_MAILS;
  const ids = waiting.slice(start, start + BATCH_MAILS).map(({ id }) => id);
  if (ids.length)
    await embedMessages(db, embedder, mailboxId, await loadMessages(db, { mailboxIds: [mailboxId] }, ids));
  return ids.length;
}

/** Puts a mailbox at the front of the line. Vectors of another embedder cannot be compared, so they are dropped. */
export const requestEmbeddings = (db: Database, embedder: string, mailbox_id: number): Promise<void> =>
  transact(db, async (db) => {
    const earlier = await findRow(db, "embedded_mailboxes", { mailbox_id });
    if (earlier?.embedder !== embedder) await deleteRows(db, "passage_embeddings", { mailbox_id });
    await upsert(db, "embedded_mailboxes", ["mailbox_id"], { mailbox_id, embedder, asked_at: Date.now() });
  });

/** How far each mailbox that has been asked is, the latest asked first. */
export function embeddingProgress(db: Database) {
  const count = (mail: ReturnType<typeof waitingMail>) =>
    mail
      .select(db.fn.countAll<number>().as("count"))
      .where(sql<boolean>`messages.mailbox_id = embedded_mailboxes.mailbox_id`);
  return db
    .selectFrom("embedded_mailboxes")
    .select([
      "mailbox_id as mailboxId",
      "embedder",
      count(db.selectFrom("messages")).as("mails"),
      count(waitingMail(db)).as("waiting"),
    ])
    .orderBy("asked_at", "desc")
    .$narrowType<{ mails: number; waiting: number }>()
    .execute();
}

/** One step of the worker's background work. Returns whether there was any. Imports go first. */
export async function embedInBackground(db: Database, load: () => Promise<Embedder | undefined>): Promise<boolean> {
  if (await findRow(db, "unindexed")) return false;
  const behind = (await embeddingProgress(db)).filter(({ waiting }) => waiting);
  const embedder = behind.length ? await load() : undefined;
  const next = behind.find((mailbox) => mailbox.embedder === embedder?.name);
  return Boolean(embedder && next && (await embedBatch(db, embedder, next.mailboxId)));
}
