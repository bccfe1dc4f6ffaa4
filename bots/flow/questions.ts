import { type Answer, type AskRequest, Question, type Step } from "../../core/schemas.ts";
import { keyOf } from "../platform.ts";
import { votableCard } from "./answers.ts";
import { LOOKING, subjectOf } from "./cards.ts";
import { checked, type JobContext, type Presses } from "./context.ts";
import { showProposal } from "./proposals.ts";
import { conversationOf, lastAnswerIn } from "./threads.ts";
import { withoutMailbox } from "./welcome.ts";

/** Edits are what platforms ration most, so a step is shown only once it has lasted a while. */
const STEP_MS = 1000;

function wordsFor({ doing, detail }: Step): string | undefined {
  if (doing === "reading") return `Reading “${subjectOf(detail)}”…`;
  return doing === "searching" && !detail ? "Searching with other words…" : undefined;
}

/** Shows the agent's steps by editing the reply. `stop` resolves once the last edit has landed. */
function showSteps({ show }: JobContext, spareEdits: number): { onStep(step: Step): void; stop(): Promise<unknown> } {
  let [edits, latest, shown]: [number, string?, string?] = [spareEdits];
  let editing: Promise<unknown> = Promise.resolve();
  const timer = setInterval(() => {
    const text = latest;
    if (!text || text === shown || edits-- <= 0) return;
    shown = text;
    editing = editing.then(() => show({ text })).catch(() => undefined);
  }, STEP_MS);
  return {
    onStep(step) {
      latest = wordsFor(step) ?? latest;
    },
    stop() {
      clearInterval(timer);
      return editing;
    },
  };
}

async function ask(context: JobContext, request: AskRequest, spareEdits: number): Promise<Answer> {
  const { api } = context;
  const timeZone = await api.timeZone();
  const steps = showSteps(context, spareEdits);
  return api.ask({ ...request, timeZone, proposals: true }, steps.onStep).finally(steps.stop);
}

async function reply(context: JobContext, request: AskRequest): Promise<unknown> {
  const { api, key, platform, origin, isRetry, show } = context;
  const given = isRetry ? await api.linkedAnswer(key) : undefined;
  const { message, spareEdits } = await show(LOOKING);
  const answer = await (given ? api.answer(given) : ask(context, request, spareEdits));
  // The person may have left the company while the model worked.
  await platform.identify(origin.account);

  // Linked before it is shown, so that the quickest thumb finds it.
  const replyKeys = message
    ? [keyOf(platform.name, message.channel, message.id), keyOf(platform.name, message.channel)]
    : [];
  const isElsewhere = message?.channel !== origin.channel;
  await api.link([key, conversationOf(context).key, ...replyKeys.slice(0, isElsewhere ? 2 : 1)], answer.id);
  if (answer.proposal) return showProposal(context, answer, answer.proposal);
  const place = origin.channel && !origin.direct ? [origin.channel, origin.thread ?? ""] : [];
  return show(await votableCard(context, answer, null, place));
}

export async function answerQuestion(context: JobContext, text: string): Promise<unknown> {
  const lacking = await withoutMailbox(context);
  if (lacking) return context.show(lacking);
  return reply(context, { question: checked(Question, text, "Your question"), follows: await lastAnswerIn(context) });
}

export const QUESTION_PRESSES: Presses = {
  /** An example, which starts a conversation. */
  ask: (context, ...question) => reply(context, { question: question.join(":") }),
  /** The API knows the person's vote, and does not repeat what they rejected. */
  async retry(context, answerId = "") {
    const { question, follows } = await context.api.answer(answerId);
    return reply(context, { question, follows: follows ?? undefined });
  },
};
