import { append, type Database, isMissingRow } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import type { Scope } from "../core/scope.ts";
import { findRow, insertMissing, insertRow } from "../core/statements.ts";
import { messagesInScope } from "../indexer/message.ts";
import type { Episode } from "./episode.ts";

const MAX_EARLIER_EPISODES = 10;

const conversationOf = async (db: Database, { id, follows }: Episode): Promise<string> =>
  (follows && (await findRow(db, "episodes", { id: follows }))?.conversation) || id;

/** `userId` is null for a question asked at the terminal. Without a `conversation`, it joins that of the one it follows. */
export function saveEpisode(
  db: Database,
  episode: Episode,
  userId: number | null,
  conversation?: string,
): Promise<void> {
  const { id, question, model, ms, delivered, shown, carried = [] } = episode;
  const row = { id, question, model, ms, user_id: userId, status: delivered.status, created_at: Date.now() };
  const messageIds = new Set([...carried, ...[...shown, ...delivered.sources].map((mail) => mail.id)]);
  const links = [...messageIds].map((message_id) => ({ episode_id: id, message_id }));
  return append(db, async (db) => {
    const listedUnder = userId === null ? null : (conversation ?? (await conversationOf(db, episode)));
    await insertRow(db, "episodes", { ...row, conversation: listedUnder, record: JSON.stringify(episode) });
    await insertMissing(db, "episode_messages", links);
  }).catch((error) => {
    throw isMissingRow(error)
      ? new PostbagError("conflict", "A mail was deleted while I was reading it. Ask again.")
      : error;
  });
}

/** The ids of the mails that an answer rests on. One without sources may rest on any mail that its model saw. */
export const mailBehind = ({ delivered, shown, carried = [] }: Episode): string[] =>
  delivered.status === "answered" && delivered.sources.length
    ? delivered.sources.map(({ id }) => id)
    : [...shown.map(({ id }) => id), ...carried];

/** Whether a scope covers all that was asked, or else all the mail behind the answer and behind those that led to it. */
export async function isReadable(db: Database, episode: Episode, scope: Scope): Promise<boolean> {
  const { scope: asked, askedAt, carried = [] } = episode;
  if (scope.before !== undefined && (asked.before ?? Date.parse(askedAt)) > scope.before) return false;
  if (asked.mailboxIds.every((id) => scope.mailboxIds.includes(id))) return true;
  const ids = [...new Set([...mailBehind(episode), ...carried])];
  if (!ids.length) return false;
  return (await messagesInScope(db, scope).select("id").where("id", "in", ids).execute()).length === ids.length;
}

export const noSuchAnswer = (): PostbagError => new PostbagError("not_found", "You have no answer with this id.");

/** For the trainer, which works on everyone's episodes. */
export async function findEpisode(db: Database, id: string) {
  const row = await findRow(db, "episodes", { id });
  return row && { episode: JSON.parse(row.record) as Episode, userId: row.user_id };
}

/** Someone else's episode looks like one that does not exist. */
export async function loadEpisode(db: Database, id: string, userId: number | null): Promise<Episode> {
  const found = await findEpisode(db, id);
  if (found?.userId !== userId) throw noSuchAnswer();
  return found.episode;
}

/** The episode that a question goes on from, if it names one. */
export const loadPrevious = async (db: Database, id: string | undefined, userId: number | null) =>
  id ? loadEpisode(db, id, userId) : undefined;

/** The episodes that one goes on from, the earliest first, as far back as the scope covers them. */
export async function earlierEpisodes(db: Database, last: Episode, scope: Scope): Promise<Episode[]> {
  const earlier: Episode[] = [];
  for (let id = last.follows; id && earlier.length < MAX_EARLIER_EPISODES; ) {
    const episode = (await findEpisode(db, id))?.episode;
    if (!episode || !(await isReadable(db, episode, scope))) break;
    earlier.unshift(episode);
    id = episode.follows;
  }
  return earlier;
}
