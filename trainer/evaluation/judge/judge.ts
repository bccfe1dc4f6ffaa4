import { createHash } from "node:crypto";
import { type Episode, idsOf } from "../../../agent/episode.ts";
import { withoutMarks } from "../../../agent/reply.ts";
import type { Database } from "../../../core/database.ts";
import type { Logger } from "../../../core/log.ts";
import { loadMessages, type Message, wholeTextOf } from "../../../indexer/message.ts";
import { bestPassageOf } from "../../../indexer/retrieval/ranking/passages.ts";
import { termsOf } from "../../../indexer/text/terms.ts";
import type { Case, JudgeModel } from "./models.ts";
import { isSummary, pairPoints, wordsIn } from "./points.ts";
import { compareAnswers } from "./rules.ts";

/** Raise this when the code's rules or the model's prompt change. Cached judgements and calibrations then lapse. */
const VERSION = 6;
/** A golden answer of more words than this makes statements, which the model compares one by one. */
const MAX_FACT_WORDS = 6;

export interface Judge {
  db: Database;
  reader: JudgeModel;
  log?: Logger | undefined;
}

/** About what the model said, not what was delivered. Both are false for "I don't know" and for no answer at all. */
export interface Verdict {
  correct: boolean;
  supported: boolean;
}

export const judgeName = (modelName: string): string => `${modelName}, rules ${VERSION}`;

/** A model that fails gives no judgement, like one that is unsure. Neither is cached, so the case is put to it again. */
async function askModel({ db, reader, log }: Judge, judged: Case): Promise<boolean | undefined> {
  const key = createHash("sha256")
    .update(JSON.stringify([judgeName(reader.name), judged]))
    .digest("hex");
  const cached = await db.selectFrom("judgements").select("holds").where("key", "=", key).executeTakeFirst();
  if (cached) return Boolean(cached.holds);
  const agrees = await reader.agrees(judged).catch((error) => {
    log?.warn({ err: error, judge: reader.name }, "The judge's model failed, so an answer is left without a verdict.");
    return undefined;
  });
  if (agrees === undefined) return undefined;
  await db
    .insertInto("judgements")
    .values({ key, holds: Number(agrees) })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return agrees;
}

/** Whether the judge's model finds none of the answer's points in conflict with the golden point that it is about. */
async function agreesPointByPoint(
  judge: Judge,
  question: string,
  golden: string,
  answer: string,
): Promise<boolean | undefined> {
  let isSure = true;
  for (const pair of pairPoints(golden, answer)) {
    const agrees = await askModel(judge, {
      question,
      truth: pair.golden,
      answer: pair.answer,
      truthIs: "golden point",
    });
    if (agrees === false) return false;
    isSure &&= agrees === true;
  }
  return isSure || undefined;
}

/** Whether an answer matches the golden one. Undefined if the judge cannot tell. */
export async function isCorrect(
  judge: Judge,
  question: string,
  golden: string,
  said: string,
): Promise<boolean | undefined> {
  const answer = withoutMarks(said);
  const byCode = compareAnswers(question, golden, answer);
  if (byCode !== undefined) return byCode;
  const byPoints = wordsIn(golden) > MAX_FACT_WORDS ? await agreesPointByPoint(judge, question, golden, answer) : true;
  if (!byPoints || isSummary(golden)) return byPoints;
  return askModel(judge, { question, truth: golden, answer, truthIs: "golden answer" });
}

/** The part of each mail that bears on an answer. */
export function passagesFor(question: string, answer: string | null, mails: Message[]): string[] {
  const weights = new Map(termsOf(`${question} ${answer ?? ""}`).map((term) => [term, 1]));
  return mails.map((mail) => bestPassageOf(wholeTextOf(mail), weights));
}

async function citedBy({ db }: Judge, episode: Episode, handles: number[]): Promise<Message[]> {
  const ids = idsOf(episode, handles);
  return ids.length === handles.length ? loadMessages(db, episode.scope, ids) : [];
}

/** `golden` is null for an unanswerable question. Without a verdict, the episode is to be left out. */
export async function judgeEpisode(
  judge: Judge,
  episode: Episode,
  golden: string | null,
): Promise<Verdict | undefined> {
  const { question, said, flaw, timedOut } = episode;
  // A slow model server is not the model's fault.
  if (timedOut) return undefined;
  if (!said?.text) return { correct: false, supported: false };
  const correct = golden === null ? false : await isCorrect(judge, question, golden, said.text);
  // Verification has read the very text that the model saw, so its finding stands.
  return correct === undefined ? undefined : { correct, supported: flaw === null && said.handles.length > 0 };
}

/**
 * After a 👎 without a correction, all that is known is one wrong answer. Another counts as right if its mails answer
 * the question with it, which is enough to rank the episodes of a group against each other.
 */
export async function judgeWithoutGolden(
  judge: Judge,
  episode: Episode,
  rejected: string | null,
): Promise<Verdict | undefined> {
  const { question, said } = episode;
  const verdict = await judgeEpisode(judge, episode, null);
  if (!verdict?.supported || !said?.text) return verdict;
  if (rejected && (await isCorrect(judge, question, rejected, said.text)) !== false) return verdict;
  const truth = passagesFor(question, said.text, await citedBy(judge, episode, said.handles)).join("\n");
  const correct = await askModel(judge, {
    question,
    truth,
    answer: `${question} ${withoutMarks(said.text)}`,
    truthIs: "mail",
  });
  return correct === undefined ? undefined : { correct, supported: true };
}
