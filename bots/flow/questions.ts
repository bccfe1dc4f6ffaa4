import { UserSummary } from "../../core/chat-schemas.ts";
import { parse } from "../../core/parse.ts";
import { type Answer, Question, type Step } from "../../core/schemas.ts";
import { clip, keyOf } from "../platform.ts";
import { answerCard } from "./cards.ts";
import type { Turn } from "./turn.ts";

/** Outside a thread, a question can only follow a recent one. */
const FOLLOW_UP_SECONDS = 30 * 60;
/** Edits are what platforms ration most, so a step is shown only once it has lasted a while. */
const STEP_MS = 1000;
const MAX_SUBJECT_CHARACTERS = 100;

function wordsFor({ doing, detail }: Step): string | undefined {
  if (doing === "reading") return `Reading “${clip(detail, MAX_SUBJECT_CHARACTERS) || "(no subject)"}”…`;
  return doing === "searching" && !detail ? "Searching with other words…" : undefined;
}

/** Returns what takes steps, and what ends them once the edit under way has landed. */
function showSteps({ show }: Turn, spareEdits: number): { onStep(step: Step): void; stop(): Promise<unknown> } {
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

/** Where the conversation's last answer is noted. */
function conversationOf({ platform, origin: { channel = "", thread } }: Turn): { key: string; start?: string } {
  const key = keyOf(platform.name, channel, thread);
  return thread ? { key: `thread:${key}`, start: key } : { key };
}

async function ask(turn: Turn, question: string, spareEdits: number): Promise<Answer> {
  const { api, sender } = turn;
  const { key, start } = conversationOf(turn);
  // A thread may start at a question or at an answer, and goes on from its own last answer.
  const earlier = async (): Promise<string | undefined> =>
    start ? ((await api.linkedAnswer(key)) ?? api.linkedAnswer(start)) : api.linkedAnswer(key, FOLLOW_UP_SECONDS);
  const [follows, me] = await Promise.all([earlier(), api.read(UserSummary, "GET /v1/me")]);
  const steps = showSteps(turn, spareEdits);
  return api.ask({ question, follows, timeZone: me.timeZone ?? sender.timeZone }, steps.onStep).finally(steps.stop);
}

export async function answerQuestion(turn: Turn, text: string): Promise<void> {
  const { api, key, platform, origin, isRetry, show } = turn;
  const question = parse(Question, text, "Your question");
  const given = isRetry ? await api.linkedAnswer(key) : undefined;
  const { message, spareEdits } = await show({ text: "Looking through your mail…" });
  const answer = await (given ? api.answer(given) : ask(turn, question, spareEdits));

  // Linked before it is shown, so that the quickest thumb finds it.
  const replyKeys = message
    ? [keyOf(platform.name, message.channel, message.id), keyOf(platform.name, message.channel)]
    : [];
  const isElsewhere = message?.channel !== origin.channel;
  await api.link([key, conversationOf(turn).key, ...replyKeys.slice(0, isElsewhere ? 2 : 1)], answer.id);
  const canShare = origin.channel && !origin.direct && answer.status === "answered";
  const share = { label: "Share here", action: `share:${answer.id}:${origin.channel}:${origin.thread ?? ""}` };
  await show(answerCard(answer, canShare ? [share] : []));
}
