// An answer's message, whose buttons show the person's vote, and what those buttons do.
import { CheckedCorrection, type OwnAnswer } from "../../core/chat-schemas.ts";
import { PostbagError } from "../../core/errors.ts";
import type { Answer, Feedback } from "../../core/schemas.ts";
import { path } from "../api/connection.ts";
import type { Button, Card } from "../card.ts";
import { keyOf } from "../platform.ts";
import { answerCard, citesNothing, quotesOf } from "./cards.ts";
import type { JobContext, Presses } from "./context.ts";
import type { JobOf } from "./jobs.ts";

type Vote = Feedback["vote"];
/** The channel and the thread in which an answer may be shared. The buttons carry it, so that it outlasts a vote. */
export type Place = string[];

const THUMBS = { up: "👍", down: "👎" };

const feedbackPath = (answerId: string): string => path`/v1/answers/${answerId}/feedback`;

const tryAgain = (answerId: string): Button => ({ label: "Try again", action: `retry:${answerId}` });

function buttonsOf(answer: Answer, vote: Vote | null, place: Place): Button[] {
  const { id, status, sources } = answer;
  const actionOf = (name: string): string => [name, id, ...place].join(":");
  const buttons = (["up", "down"] as const).map((each): Button => {
    if (each !== vote) return { label: THUMBS[each], action: actionOf(each) };
    return { label: `${THUMBS[each]} Noted`, action: actionOf("unvote"), style: "primary" };
  });
  if (citesNothing(answer) && sources.length) buttons.unshift({ label: "Closest mails", action: `closest:${id}` });
  if (vote === "down") return [...buttons, tryAgain(id), { label: "Tell me what was wrong", action: `correct:${id}` }];
  if (status === "unknown") return [...buttons, { label: "What can you do?", action: "help" }];
  return place[0] && sources.length ? [...buttons, { label: "Share here", action: actionOf("share") }] : buttons;
}

export async function votableCard({ api }: JobContext, answer: Answer, vote: Vote | null, place: Place): Promise<Card> {
  const shown = citesNothing(answer) ? { ...answer, sources: [] } : answer;
  return { ...answerCard(shown, { timeZone: await api.timeZone() }), buttons: buttonsOf(answer, vote, place) };
}

/** With null, the vote is taken back. */
async function setVote({ api }: JobContext, { id, vote: before }: OwnAnswer, vote: Vote | null): Promise<void> {
  // The same thumb again, by a reaction or a button, must not wipe what was typed into the form.
  if (vote !== before)
    await (vote ? api.send(`PUT ${feedbackPath(id)}`, { vote }) : api.send(`DELETE ${feedbackPath(id)}`));
}

const voting =
  (vote: Vote | null) =>
  async (context: JobContext, answerId = "", ...place: Place): Promise<void> => {
    const answer = await context.api.answer(answerId);
    await setVote(context, answer, vote);
    await context.replace(await votableCard(context, answer, vote, place));
  };

export async function react(context: JobContext, job: JobOf<"reaction">): Promise<void> {
  const { api, platform, origin } = context;
  const answerId = await api.linkedAnswer(job.messageKey);
  if (!answerId) return;
  // A vote can be taken back also by someone who may no longer read the answer.
  if (job.takenBack) await api.send(`DELETE ${feedbackPath(answerId)}?vote=${job.vote}`);
  const answer = await api.answer(answerId);
  if (answer.proposal) return;
  const vote = job.takenBack ? answer.vote : job.vote;
  await setVote(context, answer, vote);
  const actions = (origin.source && (await platform.actionsOn?.(origin.source))) ?? [];
  const place =
    actions
      .find((action) => /^(up|down):/.test(action))
      ?.split(":")
      .slice(2) ?? [];
  await platform.replace(origin, await votableCard(context, answer, vote, place));
}

/** Says what became of a correction that has been stored. */
export async function correctionCard({ api }: JobContext, answerId: string): Promise<Card> {
  const { correction, support } = await api.readSlowly(CheckedCorrection, path`GET /v1/answers/${answerId}/correction`);
  const buttons = [tryAgain(answerId)];
  const unsupported = correction ? " I found no mail that supports your correction." : "";
  if (!support) return { text: `Thank you. That is noted with your 👎.${unsupported}`, buttons };
  const text = "Thank you. This mail supports your correction, so I will use it the next time you ask:";
  return { text, quotes: quotesOf([support], { timeZone: await api.timeZone() }), buttons };
}

export async function takeForm(context: JobContext, { answerId, reason, correction }: JobOf<"form">): Promise<void> {
  await context.api.answer(answerId);
  await context.api.send(`PUT ${feedbackPath(answerId)}`, { vote: "down", reason, correction });
  await context.show(await correctionCard(context, answerId));
}

async function share({ api, platform, sender, show }: JobContext, answerId = "", channel = "", thread = "") {
  const answer = await api.answer(answerId);
  if (answer.vote === "down") return show({ text: "You gave that answer a 👎, so I won't share it." });
  if (!(await platform.isInternal(channel)))
    throw new PostbagError("forbidden", "I don't post in a channel that people outside the company may read.");
  const key = `shared:${answerId}:${keyOf(platform.name, channel, thread)}`;
  if (await api.linkedAnswer(key)) return show({ text: "You have already shared that." });
  const { text, quotes } = answerCard(answer, { opens: false, timeZone: await api.timeZone() });
  const card = { text: `${sender.name} shared an answer from their mail.\n\n${answer.question}\n${text}`, quotes };
  await platform.share({ channel, thread: thread || undefined }, card);
  await api.link([key], answerId);
  return show({ text: "Shared." });
}

export const ANSWER_PRESSES: Presses = {
  up: voting("up"),
  down: voting("down"),
  unvote: voting(null),
  share,
  async closest({ api, show }, answerId = "") {
    const { sources } = await api.answer(answerId);
    const answer = "These come closest to your question:";
    await show(answerCard({ answer, sources }, { timeZone: await api.timeZone() }));
  },
};
