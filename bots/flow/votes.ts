import type { CheckedCorrection } from "../../core/chat-schemas.ts";
import type { Feedback } from "../../core/schemas.ts";
import { path } from "../api/connection.ts";
import type { Button, Card } from "../platform.ts";
import { quotesOf } from "./cards.ts";
import type { JobContext } from "./context.ts";
import type { JobOf } from "./jobs.ts";

const feedbackPath = (answerId: string): string => path`/v1/answers/${answerId}/feedback`;

const tryAgain = (answerId: string): Button => ({ label: "Try again", action: `retry:${answerId}` });

/** The first 👎 on an answer gets an offer to try again. */
export async function vote({ api, show }: JobContext, answerId: string, vote: Feedback["vote"]): Promise<void> {
  // The same thumb again, by a reaction or a button, must not wipe what was typed into the form.
  if ((await api.answer(answerId)).vote !== vote) await api.send(`PUT ${feedbackPath(answerId)}`, { vote });
  if (vote === "down" && (await api.claim(`form:${answerId}`)))
    await show({
      text: "Sorry about that. I can try again without that answer.",
      buttons: [tryAgain(answerId), { label: "Tell me what was wrong", action: `down:${answerId}` }],
    });
}

export async function react(context: JobContext, job: JobOf<"reaction">): Promise<void> {
  const { api } = context;
  const answerId = await api.linkedAnswer(job.messageKey);
  if (!answerId) return;
  if (job.takenBack) return void (await api.send(`DELETE ${feedbackPath(answerId)}?vote=${job.vote}`));
  await vote(context, answerId, job.vote);
}

/** Says what became of a correction. */
function outcomeOf({ correction, support }: CheckedCorrection): Card {
  if (support)
    return {
      text: "Thank you. This mail supports your correction, so I will use it the next time you ask:",
      quotes: quotesOf([support]),
    };
  const unsupported = " I found no mail that supports your correction.";
  return { text: `Thank you. That is noted with your 👎.${correction ? unsupported : ""}` };
}

export async function takeForm(
  { api, show }: JobContext,
  { answerId, reason, correction }: JobOf<"form">,
): Promise<void> {
  await api.answer(answerId);
  await api.send(`PUT ${feedbackPath(answerId)}`, { vote: "down", reason, correction });
  await show({ ...outcomeOf(await api.checkCorrection(answerId)), buttons: [tryAgain(answerId)] });
}
