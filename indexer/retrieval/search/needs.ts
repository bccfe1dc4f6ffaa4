// Some questions share no words with the mail that answers them: "who is waiting for me?" The embedder tells which
// these are, by the examples that a question is closest to.
import type { Embedder } from "../encoders.ts";

const EXAMPLES = {
  unanswered: [
    "Which emails have I not replied to yet?",
    "who do I still need to get back to",
    "what's waiting on me",
    "Is there anything that needs my response or decision?",
    "any unanswered messages in my inbox",
    "what do people need from me this week",
    "Did I forget to answer anyone?",
    "what is on my to-do list",
    "do I owe Sam a response",
    "anything overdue or urgent that I have to deal with",
  ],
  awaiting: [
    "Who has not replied to me yet?",
    "what am I still waiting for from other people",
    "which of my emails never got a response",
    "who do I need to chase or follow up with",
    "Does anybody still owe me something?",
    "still no word back from anyone?",
    "which of my requests are still open or pending",
  ],
  promised: [
    "What have I committed to do?",
    "what did I say I would send",
    "which promises have I made to people",
    "what did I agree to deliver, and by when",
    "my own action items and deadlines",
  ],
  recent: [
    "What did I miss today?",
    "anything new in my inbox",
    "any important emails this morning?",
    "what arrived while I was away",
    "summarise yesterday's mail",
  ],
  events: [
    "What is on my calendar tomorrow?",
    "which meetings are coming up",
    "am I free on Thursday afternoon",
    "what does my schedule look like this week",
    "when is my next appointment",
    "what time is the call, in my time zone",
    "has the meeting been moved or cancelled",
    "when is the presentation",
  ],
  other: [
    "How much did the supplier quote?",
    "what did Sam say about the contract",
    "Who sent me the report on sales?",
    "what is the phone number of our lawyer",
    "when is the invoice due",
    "how much do we owe on the loan",
    "did they approve the budget",
    "why was the shipment delayed",
    "what did I tell Sam about the price",
    "Who attended the meeting about the merger?",
    "what was decided in the meeting",
    "when did I last hear from Sam",
    "how many emails did Sam send me",
    "catch me up on the project",
    "where is the link to the document",
    "who is responsible for the audit",
    "What did Sam ask me to review?",
    "how did Sam reply to my proposal",
    "what time does my flight leave",
    "who did I forward the draft to",
    "what is the status of the deal",
    "list everyone who applied for the job",
    "what is my password for the portal",
    "What is the deadline for the filing?",
  ],
};

export type Need = Exclude<keyof typeof EXAMPLES, "other">;

/** A kind's similarity is the mean over this many of its closest examples. */
const NEAREST = 2;

const dot = (a: number[], b: number[]): number => a.reduce((sum, value, at) => sum + value * (b[at] ?? 0), 0);
const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

async function unitVectorOf(embedder: Embedder, question: string): Promise<number[]> {
  const vector = await embedder.embed("query", question);
  const norm = Math.sqrt(dot(vector, vector)) || 1;
  return vector.map((value) => value / norm);
}

/**
 * The vectors of each kind, in the order of `EXAMPLES`. `centre` and `deviation` are of the similarity of two examples of
 * different kinds, which sets the scale for any embedder.
 */
async function embedExamples(embedder: Embedder) {
  const embed = (questions: string[]) => Promise.all(questions.map((question) => unitVectorOf(embedder, question)));
  const vectors = await Promise.all(Object.values(EXAMPLES).map(embed));
  const unrelated = vectors.flatMap((kind, at) =>
    vectors.slice(0, at).flatMap((others) => kind.flatMap((one) => others.map((other) => dot(one, other)))),
  );
  const centre = mean(unrelated);
  return { vectors, centre, deviation: Math.sqrt(mean(unrelated.map((value) => (value - centre) ** 2))) || 1 };
}

const embedded = new WeakMap<Embedder, Awaited<ReturnType<typeof embedExamples>>>();

/**
 * The need that a question is closest to. Its strength is how close that is, plus how much closer than to the ordinary
 * questions, both in standard deviations.
 */
export async function needOf(embedder: Embedder, question: string): Promise<{ need: Need; strength: number }> {
  const examples = embedded.get(embedder) ?? (await embedExamples(embedder));
  embedded.set(embedder, examples);
  const vector = await unitVectorOf(embedder, question);
  const scores = examples.vectors.map((kind) => {
    const similarities = kind.map((example) => dot(vector, example)).sort((a, b) => b - a);
    return (mean(similarities.slice(0, NEAREST)) - examples.centre) / examples.deviation;
  });
  const other = scores.pop() ?? 0;
  const best = Math.max(...scores);
  return { need: Object.keys(EXAMPLES)[scores.indexOf(best)] as Need, strength: best + (best - other) };
}
