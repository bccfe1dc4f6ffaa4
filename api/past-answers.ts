// A person's own answers, read again. Each is shown only while they may read the mail that it came from.
import * as z from "zod";
import { grantedMailboxes } from "../accounts/users.ts";
import { answerOf, type Episode } from "../agent/episode.ts";
import { earlierEpisodes, isReadable } from "../agent/episodes.ts";
import { OwnAnswer } from "../core/chat-schemas.ts";
import type { Database } from "../core/database.ts";
import type { Scope } from "../core/scope.ts";
import { pacer } from "../indexer/retrieval/pacing.ts";
import type { Page } from "./review/access.ts";

interface Reader {
  db: Database;
  userId: number;
  scope: Scope;
}

const Turn = OwnAnswer.extend({
  conversation: z.string(),
  askedAt: z.string(),
  mailbox: z.string().nullable().describe("The mailbox that was asked, if that was only one."),
  correction: z.string().nullable(),
  reason: z.string().nullable(),
});
export type Turn = z.output<typeof Turn>;

export const AnswerView = Turn.extend({
  earlier: z
    .array(OwnAnswer.pick({ id: true, question: true, answer: true }))
    .describe("The latest exchanges that led to this one, the earliest first."),
});
export type AnswerView = z.output<typeof AnswerView>;

/** A question may quote the mail, so it is withheld with its answer. */
const whileReadable = z.string().nullable().describe("Null if you can no longer read the mail behind the answer.");

export const PastAnswers = z.object({
  rows: z.array(
    Turn.pick({ id: true, askedAt: true, status: true, vote: true }).extend({
      question: whileReadable,
      answer: whileReadable,
    }),
  ),
  total: z.number(),
});
export type PastAnswers = z.output<typeof PastAnswers>;

export const Conversations = z.object({
  rows: z.array(
    z.object({
      id: z.string(),
      title: z.string().nullable().describe("Its first question that you can still read."),
      askedAt: z.string().describe("When its latest question was answered."),
    }),
  ),
});
export type Conversations = z.output<typeof Conversations>;

export const Conversation = z.object({
  turns: z
    .array(Turn.nullable())
    .describe("The earliest first. Null stands for an answer from mail that you can no longer read."),
});
export type Conversation = z.output<typeof Conversation>;

const ownEpisodes = ({ db, userId }: Reader) => db.selectFrom("episodes").where("episodes.user_id", "=", userId);

const withVotes = (reader: Reader) =>
  ownEpisodes(reader)
    .leftJoin("votes", (join) => join.onRef("episode_id", "=", "id").on("votes.user_id", "=", reader.userId))
    .select(["record", "conversation", "vote", "correction", "reason"]);

/** Undefined if the reader can no longer read it. */
async function turnOf(reader: Reader, id: string): Promise<Turn | undefined> {
  const { db, userId, scope } = reader;
  const row = await withVotes(reader).where("id", "=", id).executeTakeFirst();
  if (!row) return undefined;
  const { record, conversation, ...feedback } = row;
  const episode: Episode = JSON.parse(record);
  if (!(await isReadable(db, episode, scope))) return undefined;
  const { question, follows, askedAt } = episode;
  const [only, another] = episode.scope.mailboxIds;
  const mailbox = (!another && (await grantedMailboxes(db, userId)).find(({ id }) => id === only)?.name) || null;
  return { ...answerOf(episode), question, follows, conversation: conversation ?? id, askedAt, mailbox, ...feedback };
}

/** A conversation's answers, read one at a time, because a stored episode holds all the mail that its model saw. */
async function* turnsOf(reader: Reader, conversation: string): AsyncGenerator<Turn | undefined> {
  const members = ownEpisodes(reader).select("id").where("conversation", "=", conversation);
  const pause = pacer();
  for (const { id } of await members.orderBy("created_at").orderBy("id").execute()) {
    yield turnOf(reader, id);
    await pause();
  }
}

export async function viewAnswer(reader: Reader, episode: Episode): Promise<AnswerView | undefined> {
  const turn = await turnOf(reader, episode.id);
  const episodes = await earlierEpisodes(reader.db, episode, reader.scope);
  const earlier = episodes.map(({ id, question, delivered: { answer } }) => ({ id, question, answer }));
  return turn && { ...turn, earlier };
}

export async function listAnswers(reader: Reader, { limit, offset }: Page): Promise<PastAnswers> {
  const { db, scope } = reader;
  const newest = withVotes(reader).orderBy("episodes.created_at", "desc").orderBy("id");
  const rows: PastAnswers["rows"] = [];
  for (const { record, vote } of await newest.limit(limit).offset(offset).execute()) {
    const episode: Episode = JSON.parse(record);
    const { id, question, askedAt, delivered } = episode;
    const texts = (await isReadable(db, episode, scope)) && { question, answer: delivered.answer };
    rows.push({ id, askedAt, status: delivered.status, vote, question: null, answer: null, ...texts });
  }
  const counted = ownEpisodes(reader).select(db.fn.countAll<number>().as("total"));
  return { rows, ...(await counted.executeTakeFirstOrThrow()) };
}

async function titleOf(reader: Reader, conversation: string): Promise<string | null> {
  for await (const turn of turnsOf(reader, conversation)) if (turn) return turn.question;
  return null;
}

export async function listConversations(reader: Reader, { limit, offset }: Page): Promise<Conversations> {
  const latest = await ownEpisodes(reader)
    .select(({ fn }) => ["conversation", fn.max("created_at").as("latest")])
    .groupBy("conversation")
    .orderBy("latest", "desc")
    .orderBy("conversation")
    .limit(limit)
    .offset(offset)
    .execute();
  const rows: Conversations["rows"] = [];
  for (const { conversation: id, latest: at } of latest)
    if (id) rows.push({ id, title: await titleOf(reader, id), askedAt: new Date(at).toISOString() });
  return { rows };
}

export async function viewConversation(reader: Reader, id: string): Promise<Conversation> {
  const turns: Conversation["turns"] = [];
  for await (const turn of turnsOf(reader, id)) turns.push(turn ?? null);
  return { turns };
}
