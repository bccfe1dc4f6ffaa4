import { append, type Database, isMissingRow } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import type { Scope } from "../core/scope.ts";
import type { Episode } from "./episode.ts";

const MAX_EARLIER_EPISODES = 10;

/** `userId` is null for a question asked at the terminal. */
export function saveEpisode(db: Database, episode: Episode, userId: number | null): Promise<void> {
  const { id, question, model, ms, delivered, shown, carried = [] } = episode;
  const row = { id, question, model, ms, user_id: userId, status: delivered.status, created_at: Date.now() };
  const messageIds = new Set([...carried, ...[...shown, ...delivered.sources].map((mail) => mail.id)]);
  return append(db, async (db) => {
    await db
      .insertInto("episodes")
      .values({ ...row, record: JSON.stringify(episode) })
      .execute();
    if (!messageIds.size) return;
    await db
      .insertInto("episode_messages")
      .values([...messageIds].map((message_id) => ({ episode_id: id, message_id })))
      .execute();
  }).catch((error) => {
    throw isMissingRow(error)
      ? new PostbagError("conflict", "A mail was deleted while I was reading it. Ask again.")
      : error;
  });
}

/** Whether a scope covers all the mail that an episode could draw on. */
export const isWithin = ({ scope: own, askedAt }: Episode, { mailboxIds, before }: Scope): boolean =>
  own.mailboxIds.every((id) => mailboxIds.includes(id)) &&
  (before === undefined || (own.before ?? Date.parse(askedAt)) <= before);

export const noSuchAnswer = (): PostbagError => new PostbagError("not_found", "You have no answer with this id.");

/** For the trainer, which works on everyone's episodes. */
export async function findEpisode(
  db: Database,
  id: string,
): Promise<{ episode: Episode; userId: number | null } | undefined> {
  const row = await db.selectFrom("episodes").select(["user_id", "record"]).where("id", "=", id).executeTakeFirst();
  return row && { episode: JSON.parse(row.record), userId: row.user_id };
}

/** Someone else's episode looks like one that does not exist. */
export async function loadEpisode(db: Database, id: string, userId: number | null): Promise<Episode> {
  const found = await findEpisode(db, id);
  if (found?.userId !== userId) throw noSuchAnswer();
  return found.episode;
}

/** The episode that a question goes on from, if it names one. */
export const loadPrevious = async (
  db: Database,
  id: string | undefined,
  userId: number | null,
): Promise<Episode | undefined> => (id ? loadEpisode(db, id, userId) : undefined);

/** The episodes that one goes on from, the earliest first, as far back as the scope covers them. */
export async function earlierEpisodes(db: Database, last: Episode, scope: Scope): Promise<Episode[]> {
  const earlier: Episode[] = [];
  for (let id = last.follows; id && earlier.length < MAX_EARLIER_EPISODES; ) {
    const episode = (await findEpisode(db, id))?.episode;
    if (!episode || !isWithin(episode, scope)) break;
    earlier.unshift(episode);
    id = episode.follows;
  }
  return earlier;
}
