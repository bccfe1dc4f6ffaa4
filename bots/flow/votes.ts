import type { Feedback } from "../../core/schemas.ts";
import { path } from "../api/connection.ts";
import type { JobOf } from "./jobs.ts";
import type { Turn } from "./turn.ts";

const feedbackPath = (answerId: string): string => path`/v1/answers/${answerId}/feedback`;

/** The same thumb again, by a reaction or a button, must not wipe what was typed into the form. */
export async function vote({ api }: Turn, answerId: string, vote: Feedback["vote"]): Promise<void> {
  if ((await api.answer(answerId)).vote !== vote) await api.send(`PUT ${feedbackPath(answerId)}`, { vote });
}

export async function react(turn: Turn, job: JobOf<"reaction">): Promise<void> {
  const { api, show } = turn;
  const answerId = await api.linkedAnswer(job.messageKey);
  if (!answerId) return;
  if (job.takenBack) return void (await api.send(`DELETE ${feedbackPath(answerId)}?vote=${job.vote}`));
  await vote(turn, answerId, job.vote);
  if (job.vote === "down" && (await api.claim(`form:${answerId}`)))
    await show({
      text: "Sorry about that.",
      buttons: [{ label: "Tell me what was wrong", action: `down:${answerId}` }],
    });
}

export async function takeForm({ api, show }: Turn, { answerId, reason, correction }: JobOf<"form">): Promise<void> {
  await api.answer(answerId);
  await api.send(`PUT ${feedbackPath(answerId)}`, { vote: "down", reason, correction });
  await show({ text: "Thank you. That is noted with your 👎." });
}
