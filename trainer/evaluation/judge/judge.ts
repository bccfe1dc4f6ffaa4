import { createHash } from "node:crypto";
import type { Episode } from "../../../agent/episode.ts";
import { withoutMarks } from "../../../agent/reply.ts";
import type { Database } from "../../../core/database.ts";
import type { Logger } from "../../../core/log.ts";
import { findRow, insertMissing } from "../../../core/statements.ts";
import { type Message, wholeTextOf } from "../../../indexer/message.ts";
import { bestPassageOf } from "../../../indexer/retrieval/ranking/passages.ts";
import { termsOf } from "../../../indexer/text/terms.ts";
import { isMatch, meetsMust, type Rubric } from "./match.ts";
import type { Case, JudgeModel } from "./models.ts";

/** Raise this when the way in which a model is asked changes. Cached judgements and calibrations then lapse. */
const VERSION = 7;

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

export const judgeName = (modelName: string): string => `${modelName}, version ${VERSION}`;

/** A model that fails gives no judgement, like one that is unsure. Neither is cached, so the case is put to it again. */
async function askModel({ db, reader, log }: Judge, judged: Case): Promise<boolean | undefined> {
  const key = createHash("sha256")
    .update(JSON.stringify([judgeName(reader.name), judged]))
    .digest("hex");
  const cached = await findRow(db, "judgements", { key });
  if (cached) return Boolean(cached.holds);
  const agrees = await reader.agrees(judged).catch((error) => {
    log?.warn({ err: error, judge: reader.name }, "The judge's model failed, so an answer is left without a verdict.");
    return undefined;
  });
  if (agrees === undefined) return undefined;
  await insertMissing(db, "judgements", [{ key, holds: Number(agrees) }]);
  return agrees;
}

/**
 * Whether an answer is right. Undefined if the judge cannot tell. Where the question's author has said what is right, in
 * `must`, that decides, so that a run is rewarded by the measure that it is graded by.
 */
export async function isCorrect(
  judge: Judge,
  question: string,
  golden: string,
  said: string,
  rubric: Rubric = {},
): Promise<boolean | undefined> {
  const answer = withoutMarks(said);
  return meetsMust(rubric, answer) ?? (isMatch(golden, answer) || askModel(judge, { question, golden, answer }));
}

/** The part of each mail that bears on an answer. */
export function passagesFor(question: string, answer: string | null, mails: Message[]): string[] {
  const weights = new Map(termsOf(`${question} ${answer ?? ""}`).map((term) => [term, 1]));
  return mails.map((mail) => bestPassageOf(wholeTextOf(mail), weights));
}

/** `golden` is null for an unanswerable question. Without a verdict, the episode is to be left out. */
export async function judgeEpisode(
  judge: Judge,
  episode: Episode,
  golden: string | null,
  rubric?: Rubric,
): Promise<Verdict | undefined> {
  const { question, said, flaw, timedOut } = episode;
  // A slow model server is not the model's fault.
  if (timedOut) return undefined;
  if (!said?.text) return { correct: false, supported: false };
  const correct = golden === null ? false : await isCorrect(judge, question, golden, said.text, rubric);
  // Verification has read the very text that the model saw, so its finding stands.
  return correct === undefined ? undefined : { correct, supported: flaw === null && said.handles.length > 0 };
}
