// The check for an answer that no model was shown mail for: a golden answer, or a teacher's draft.
import type { Person } from "../../../indexer/directory/people.ts";
import { type Message, wholeTextOf } from "../../../indexer/message.ts";
import { analyse } from "../../../indexer/retrieval/ranking/analysis.ts";
import { bestPassages } from "../../../indexer/retrieval/ranking/passages.ts";
import { termsOf } from "../../../indexer/text/terms.ts";
import { withoutMarks } from "../../reply.ts";
import { RetrievedContext } from "../../retrieved-context.ts";
import { type CheckContext, type CheckResult, checkAnswer } from "./check.ts";
import { MAX_MAIL_CHARACTERS } from "./evidence.ts";

const PASSAGES_OF_LONG_MAIL = 3;

/** A mail's text. Of one too long for the check to read, the passages that match best come first. */
function textFor(message: Message, weights: Map<string, number>): string {
  const text = wholeTextOf(message);
  if (text.length <= MAX_MAIL_CHARACTERS) return text;
  const passages = bestPassages(analyse(message), weights, PASSAGES_OF_LONG_MAIL).map((passage) => passage.text);
  return [...passages, text.slice(0, MAX_MAIL_CHARACTERS)].join("\n\n");
}

/** Checks an answer as if the model had read these mails whole and cited them all. Marks in the answer are ignored. */
export function checkAgainstMail(
  context: Omit<CheckContext, "retrievedContext"> & { owners?: Person[] },
  answer: string,
  messages: Message[],
): Promise<CheckResult> {
  const retrievedContext = new RetrievedContext(context.now.zone.name, context.owners ?? []);
  const weights = new Map(termsOf(`${context.question} ${answer}`).map((term) => [term, 1]));
  for (const message of messages) retrievedContext.add({ message, text: textFor(message, weights) });
  return checkAnswer({ ...context, retrievedContext }, withoutMarks(answer), retrievedContext.handles);
}
