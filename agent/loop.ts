// One question from start to end: the first search, the model's turns, verification and delivery.
import { randomUUID } from "node:crypto";
import { PostbagError } from "../core/errors.ts";
import type { Message } from "../indexer/message.ts";
import { confidenceOf, loadCalibration } from "./confidence.ts";
import { deliver, withoutAnswer } from "./deliver.ts";
import { converse, type Dialogue } from "./dialogue.ts";
import type { Episode, MailReference } from "./episode.ts";
import { type Opening, openEpisode } from "./opening.ts";
import { isSameAnswer } from "./past-votes.ts";
import { CONFIRMED } from "./prompt.ts";
import { formatMarks, isUnknown, marksIn, rawAnswerOf, UNKNOWN, withoutMarks } from "./reply.ts";
import type { Agent, AgentRequest } from "./request.ts";
import { type Grounds, verify } from "./verify/verify.ts";

const REJECTED = `I have already marked that answer as wrong. Give another, or say "${UNKNOWN}".`;
const OUT_OF_TIME = "I ran out of time before the model answered. Try again in a moment.";

type Outcome = Pick<Episode, "said" | "timedOut" | "flaw" | "delivered" | "logprob">;

const referenceTo = ({ message }: { message: Message }): MailReference => ({
  id: message.id,
  messageId: message.headerId,
});
const msSince = (start: number): number => Math.round(performance.now() - start);

/** A model that confirms a claim has answered with it, and the claim is then verified like any answer. */
function answerIn(reply: string, { claim }: AgentRequest): string {
  if (!claim) return reply;
  const confirms = new RegExp(`^\\W*${CONFIRMED}\\b`, "i").test(reply) && marksIn(reply).length > 0;
  return confirms ? withoutMarks(claim) + formatMarks(marksIn(reply)) : UNKNOWN;
}

async function answer({ archive, model }: Agent, opening: Opening, dialogue: Dialogue): Promise<Outcome> {
  const { request, context, search, prompt } = opening;
  const { question, asker, pastVotes } = request;
  const { retrievedContext, limits, signal } = context;
  const grounds: Grounds = { retrievedContext, question, year: asker.now.year, trained: model.trained ?? false };
  const isRejected = (text: string): boolean =>
    pastVotes?.rejected.some((other) => isSameAnswer(question, text, other)) ?? false;
  // An "I don't know" needs no second turn: if what it adds does not hold, that is left out.
  const objectTo = (text: string): string | undefined =>
    isUnknown(text) ? undefined : (verify(text, grounds)?.advice ?? (isRejected(text) ? REJECTED : undefined));

  const timedOut = await converse(model, opening, dialogue, (reply) => objectTo(answerIn(reply, request))).then(
    () => false,
    (error) => (error === signal.reason && error?.name === "TimeoutError" ? true : Promise.reject(error)),
  );
  const settled = request.extraTool?.delivered;
  if (settled) return { said: rawAnswerOf(settled.answer), timedOut, flaw: null, delivered: settled };
  const closest = search.hits.map(({ message }) => message.id);
  const nothing = withoutAnswer(grounds, closest, timedOut ? OUT_OF_TIME : undefined);
  if (timedOut || !dialogue.reply) return { said: null, timedOut, flaw: null, delivered: nothing };

  const [text, { logprob }] = [answerIn(dialogue.reply.text, request), dialogue.reply];
  const fault = verify(text, grounds);
  const outcome = { said: rawAnswerOf(text), timedOut, flaw: (!isUnknown(text) && fault?.flaw) || null };
  // What an "I don't know" adds after an objection is about that objection, which the asker never saw.
  const gaveUp = isUnknown(text) && dialogue.turns.filter(({ calls }) => !calls).length > 1;
  if (fault || gaveUp || isRejected(text)) return { ...outcome, delivered: nothing };

  const delivered = deliver(text, grounds, closest, limits.maxSources);
  if (delivered.status !== "answered" || !delivered.sources.length || logprob === undefined)
    return { ...outcome, delivered };
  const calibration =
    (await loadCalibration(archive.db, { model: model.name, promptVersion: prompt.version })) ?? model.calibration;
  const isUnsure = calibration && confidenceOf(calibration, logprob) < (limits.minConfidence ?? 0);
  return { ...outcome, logprob, delivered: isUnsure ? nothing : delivered };
}

/** Answers one question. Serving, evaluation and training all run this. */
export async function runEpisode(agent: Agent, request: AgentRequest): Promise<Episode> {
  const { question, asker, previous } = request;
  const start = performance.now();
  const deadline = AbortSignal.timeout(agent.limits.deadlineSeconds * 1000);
  const signal = AbortSignal.any([deadline, ...(request.signal ? [request.signal] : [])]);
  const opening = await openEpisode(agent, { ...request, signal }).catch((error) => {
    if (error !== deadline.reason) throw error;
    throw new PostbagError("timeout", "The search took longer than POSTBAG_DEADLINE_SECONDS allows. Try again.");
  });
  const { context, history, search, prompt, messages } = opening;
  const searchMs = msSince(start);
  const dialogue: Dialogue = { transcript: [...messages], turns: [] };
  const outcome = await answer(agent, opening, dialogue);
  return {
    id: randomUUID(),
    question,
    follows: (history.exchanges.length && previous?.id) || null,
    carried: history.carried,
    scope: asker.scope,
    askedAt: asker.now.toISO() ?? "",
    timeZone: asker.now.zone.name,
    model: agent.model.name,
    promptVersion: prompt.version,
    transcript: dialogue.transcript,
    turns: dialogue.turns,
    retrieved: search.hits.map(referenceTo),
    shown: context.retrievedContext.mails.map(referenceTo),
    ...outcome,
    searchMs,
    ms: msSince(start),
  };
}
