// Where preference pairs come from. Those from votes are made afresh each time, so a vote taken back leaves none.
import { createHash } from "node:crypto";
import * as z from "zod";
import { type Episode, idsOf } from "../../../agent/episode.ts";
import { findEpisode } from "../../../agent/episodes.ts";
import { withoutMarks } from "../../../agent/reply.ts";
import { type Database, transact } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import { Question } from "../../../core/schemas.ts";
import { deleteRows, insertMissing } from "../../../core/statements.ts";
import { loadMessages } from "../../../indexer/message.ts";
import { passagesFor } from "../../evaluation/judge/judge.ts";
import { splitOfEpisode } from "../tasks.ts";
import type { Candidate } from "./features.ts";
import type { Pair } from "./model.ts";

const ImportedCandidate = z.object({ answer: z.string().nullable(), passages: z.array(z.string()).default([]) });
export const ImportedPair = z.object({ question: Question, better: ImportedCandidate, worse: ImportedCandidate });

export async function citing(
  db: Database,
  { question, scope }: Pick<Episode, "question" | "scope">,
  answer: string | null,
  ids: string[],
): Promise<Candidate> {
  const messages = answer === null ? [] : await loadMessages(db, scope, ids);
  const passages = passagesFor(question, answer, messages);
  return { answer, passages: messages.map(({ from, subject }, at) => `${from.name}: ${subject}.\n\n${passages[at]}`) };
}

/** What the model said, which is what a reward is for. */
export function candidateOf(db: Database, episode: Episode): Promise<Candidate> {
  const { said } = episode;
  return citing(db, episode, said?.text ? withoutMarks(said.text) : null, idsOf(episode, said?.handles ?? []));
}

/** What the asker saw, which is what a vote is about. */
function deliveredOf(db: Database, episode: Episode): Promise<Candidate> {
  const { status, answer, sources } = episode.delivered;
  const ids = sources.map(({ id }) => id);
  return citing(db, episode, status === "answered" ? answer : null, ids);
}

/** A correction beats the answer that it corrects, and each 👍 on an answer beats one 👎. */
async function pairsFromVotes(db: Database): Promise<Pair[]> {
  const pairs: Pair[] = [];
  const voted: Record<"up" | "down", { question: string; candidate: Candidate }[]> = { up: [], down: [] };
  const tasks = db.selectFrom("tasks").selectAll().where("state", "!=", "rejected").orderBy("episode_id");
  for (const { episode_id, kind, answer, message_id } of await tasks.execute()) {
    const episode = (await findEpisode(db, episode_id))?.episode;
    // A refusal that beat the answer to another question would teach that refusing is better.
    if (!episode || (kind === "golden" && answer === null)) continue;
    const [{ question }, candidate] = [episode, await deliveredOf(db, episode)];
    if (kind === "hard" && message_id)
      pairs.push({ question, better: await citing(db, episode, answer, [message_id]), worse: candidate });
    else voted[kind === "golden" ? "up" : "down"].push({ question, candidate });
  }
  for (const [position, up] of voted.up.entries()) {
    const down = voted.down[position];
    if (down)
      pairs.push({ question: up.question, better: up.candidate, worse: down.candidate, worseQuestion: down.question });
  }
  return pairs;
}

async function trainableEpisode(db: Database, id: string): Promise<Episode | undefined> {
  const episode = (await findEpisode(db, id))?.episode;
  return episode && ((await splitOfEpisode(db, episode)) ?? "test") !== "test" ? episode : undefined;
}

export async function recordChoice(db: Database, betterId: string, worseId: string): Promise<void> {
  const [better, worse] = [await trainableEpisode(db, betterId), await trainableEpisode(db, worseId)];
  if (!better || !worse)
    throw new PostbagError("not_found", "Both answers must exist, and come from opted-in mail outside the test split.");
  if (betterId === worseId || better.question !== worse.question)
    throw new PostbagError("invalid", "Choose between two answers to one question.");
  await transact(db, async (db) => {
    await takeChoiceBack(db, worseId, betterId);
    await insertMissing(db, "choices", [{ better_id: betterId, worse_id: worseId }]);
  });
}

export async function takeChoiceBack(db: Database, betterId: string, worseId: string): Promise<void> {
  await deleteRows(db, "choices", { better_id: betterId, worse_id: worseId });
}

async function pairsFromChoices(db: Database): Promise<Pair[]> {
  const pairs: Pair[] = [];
  for (const { better_id, worse_id } of await db.selectFrom("choices").selectAll().execute()) {
    const [better, worse] = [await trainableEpisode(db, better_id), await trainableEpisode(db, worse_id)];
    if (!better || !worse) continue;
    const { question } = better;
    pairs.push({ question, better: await candidateOf(db, better), worse: await candidateOf(db, worse) });
  }
  return pairs;
}

/** Returns how many were new. */
export function importPairs(db: Database, pairs: Pair[]): Promise<number> {
  const records = pairs.map((pair) => JSON.stringify(pair));
  const rows = records.map((record) => ({ id: createHash("sha256").update(record).digest("hex"), record }));
  return transact(db, (db) => insertMissing(db, "imported_pairs", rows));
}

export async function allPairs(db: Database): Promise<Pair[]> {
  const imported = await db.selectFrom("imported_pairs").select("record").orderBy("id").execute();
  return [
    ...(await pairsFromVotes(db)),
    ...(await pairsFromChoices(db)),
    ...imported.map(({ record }): Pair => JSON.parse(record)),
  ];
}
