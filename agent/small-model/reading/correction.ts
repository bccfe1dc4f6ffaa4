import type { Excerpt } from "../../../indexer/retrieval/reading/pages.ts";
import { withoutMarks } from "../../reply.ts";
import type { Situation } from "../../request.ts";
import { RetrievedContext } from "../../retrieved-context.ts";
import { showBriefly } from "../layout.ts";
import { type CheckContext, checkAnswer } from "./check.ts";
import { claimsIn, factsIn, holds, weightOf } from "./claims.ts";

/** A correction may be borne out by any of the mails that match it best. */
const CHECKED_MAILS = 5;
/** A passage is about a question if it has this share of its words. Half as many do if a model finds the answer there. */
const MIN_SHARED_TERMS = 0.5;
const MIN_EXTRACTED = 0.3;
/** "No, it was Thursday" rejects the answer, and says nothing about the question. */
const REJECTION = /^\W*(?:no|nope|wrong|actually)\b[,.:;!\s-]+(?=\S)/i;
const CLOSED_QUESTION = /^\W*(?:and )?(?:is|are|was|were|am|do|does|did|has|have|had|can|could|will|would|should)\b/i;

/** Whether a passage is about the question and supports the answer. A search for the answer finds any mail that holds it. */
async function answersQuestion(
  context: Omit<CheckContext, "history"> & { searched: string },
  answer: string,
  excerpt: Excerpt,
): Promise<boolean> {
  const { retrievedContext, searched } = context;
  const facts = factsIn(showBriefly(retrievedContext, excerpt), retrievedContext.dayOf(excerpt.message));
  const asked = claimsIn(searched);
  const share = weightOf(asked.filter((claim) => holds(facts, claim))) / Math.max(1, weightOf(asked));
  if (share < MIN_SHARED_TERMS / 2) return false;
  const history = searched === context.question ? [] : [{ question: searched, answer: "" }];
  const { passes, signals } = await checkAnswer({ ...context, history }, answer, [1]);
  return passes && (share >= MIN_SHARED_TERMS || (signals?.extracted ?? 0) >= MIN_EXTRACTED);
}

/** The shown mail that supports a correction. `searched` is the question, with the conversation if it needs that. */
export async function supportingExcerpt(
  {
    request: { question, asker },
    context: {
      archive,
      retrievedContext: { owner },
    },
    search,
  }: Situation,
  searched: string,
  correction: string,
): Promise<Excerpt | undefined> {
  const answer = withoutMarks(CLOSED_QUESTION.test(question) ? correction : correction.replace(REJECTION, ""));
  for (const excerpt of search.excerpts.toSorted((a, b) => (a.rank ?? 0) - (b.rank ?? 0)).slice(0, CHECKED_MAILS)) {
    const retrievedContext = new RetrievedContext(asker.now.zone.name, owner ? [owner] : []);
    if (await answersQuestion({ archive, retrievedContext, question, searched, now: asker.now }, answer, excerpt))
      return excerpt;
  }
  return undefined;
}
