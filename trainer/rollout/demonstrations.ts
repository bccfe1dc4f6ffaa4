// Golden episodes: the serving loop, with a script that knows the answer and its sources in the model's place.
import type { Episode } from "../../agent/episode.ts";
import { formatMarks, UNKNOWN } from "../../agent/reply.ts";
import type { AgentModel } from "../../agent/request.ts";
import { type RetrievedContext, type ShownMail, shownTextOf } from "../../agent/retrieved-context.ts";
import type { ToolContext } from "../../agent/tools/tool.ts";
import { runCall, TOOLS } from "../../agent/tools/tools.ts";
import { verify } from "../../agent/verify/verify.ts";
import { loadMessages } from "../../indexer/message.ts";
import { termsOf } from "../../indexer/text/terms.ts";
import type { CompletionRequest } from "../../models/client.ts";
import { formatToolCall, type ToolCall } from "../../models/tool-calls.ts";
import { holdsSources } from "../evaluation/metrics.ts";
import type { Expectation, TrainingExample } from "../example.ts";

/** Remarks in brackets, and the citations that an upvoted answer had in its own episode. */
const ASIDES = /\s*(\(.*?\)|\[\d+\])/g;
/** The gaps before each point of a list but the first. */
const BEFORE_POINT = /(?=[;,] | and )/;
/** The share of what an answer adds to its question that the shown text of its sources must have. */
const MIN_SHOWN_TERMS = 1 / 3;

type Labelled = TrainingExample & { expected: Expectation };

/** For each source, the copies of it that have been shown. */
const shownCopies = ({ mails }: RetrievedContext, { sources }: Expectation): ShownMail[][] =>
  sources.map((copies) => mails.filter(({ message }) => copies.includes(message.id)));

/** Cites, after each point of a list, the mail that holds most of it. Neighbours from one mail share a citation. */
export function citeEachPoint(answer: string, mails: ShownMail[]): string {
  const sources = mails.map((mail) => ({ handle: mail.handle, terms: new Set(termsOf(shownTextOf(mail))) }));
  const points: { text: string; handle: number }[] = [];
  for (const text of answer.replace(/\.$/, "").split(BEFORE_POINT)) {
    const last = points.at(-1);
    const [{ handle = 0 } = {}] = sources
      .map(({ handle, terms }) => ({ handle, held: termsOf(text).filter((term) => terms.has(term)).length }))
      .sort((a, b) => b.held - a.held || Number(b.handle === last?.handle) - Number(a.handle === last?.handle));
    if (last?.handle === handle) last.text += text;
    else points.push({ text, handle });
  }
  const uncited = sources.flatMap(({ handle }) => (points.some((point) => point.handle === handle) ? [] : [handle]));
  return points.map(({ text, handle }) => text + formatMarks([handle])).join("") + formatMarks(uncited);
}

/** The golden answer with its marks, but only if the retrieved text holds it: a model must not learn to say what it has not read. */
function supportedAnswer(
  { retrievedContext, asker }: ToolContext,
  { question, expected }: Labelled,
): string | undefined {
  const shown = shownCopies(retrievedContext, expected);
  if (expected.answer === null || !shown.length || shown.some(({ length }) => !length)) return undefined;
  const golden = expected.answer.replace(ASIDES, "");
  const asked = termsOf(`${question} yes no`);
  const added = termsOf(golden).filter((term) => !asked.includes(term));
  const holdsAnswer = (mails: ShownMail[]): boolean => {
    const terms = new Set(termsOf([...retrievedContext.facts, ...mails.map(shownTextOf)].join("\n")));
    return added.filter((term) => terms.has(term)).length >= MIN_SHOWN_TERMS * added.length;
  };
  const oneOfEach = [...new Set(shown.flatMap((copies) => copies.slice(0, 1)))];
  const mails = (shown.length === 1 ? shown.flat().map((mail) => [mail]) : [oneOfEach]).find(holdsAnswer);
  const reply = mails && citeEachPoint(golden, mails);
  return reply && !verify(reply, { retrievedContext, question, year: asker.now.year, trained: true })
    ? reply
    : undefined;
}

/**
 * Tries the calls that the tools propose, each on a copy of the context, and returns the first that leads to the answer.
 * Failing that, it is the one that shows the most sources, if any shows a new one.
 */
async function bestCall(context: ToolContext, example: Labelled, isFirstTurn: boolean): Promise<ToolCall | undefined> {
  const { archive, asker, retrievedContext } = context;
  const { question, expected } = example;
  const countShown = (mails: RetrievedContext): number =>
    shownCopies(mails, expected).filter(({ length }) => length).length;
  const shown = shownCopies(retrievedContext, expected);
  const unseen = expected.sources.filter((_, place) => !shown[place]?.length).flatMap((copies) => copies.slice(0, 1));
  // A source that has been shown may hold the answer in another passage.
  const missing = [
    ...(await loadMessages(archive.db, asker.scope, unseen)),
    ...shown.flatMap((copies) => copies.slice(0, 1)).map(({ message }) => message),
  ];
  const proposals = TOOLS.flatMap((tool) =>
    (tool.propose?.({ question, answer: expected.answer ?? "", missing }, context) ?? []).map((values) => ({
      name: tool.name,
      arguments: JSON.stringify(values),
    })),
  );

  let best: { call: ToolCall | undefined; shown: number } = { call: undefined, shown: countShown(retrievedContext) };
  for (const call of new Map(proposals.map((each) => [each.arguments, each])).values()) {
    const trial = { ...context, retrievedContext: retrievedContext.clone() };
    await runCall(call, trial);
    if (supportedAnswer(trial, example)) return call;
    if (countShown(trial.retrievedContext) > best.shown) best = { call, shown: countShown(trial.retrievedContext) };
  }
  // Where there is a mail to find, one look is worth showing even if it fails. More would teach that looking is in vain.
  return best.call ?? (isFirstTurn && unseen.length ? proposals[0] : undefined);
}

export interface Demonstration {
  episode: Episode;
  /** What the script read and wrote in each turn. */
  turns: (Pick<CompletionRequest, "messages" | "tools"> & { reply: string })[];
  /** False where it gave up with the sources in hand, as when the golden answer is in other words than theirs. */
  isWorthShowing: boolean;
}

/** A sampler or a script in a model's place. */
export type Replier = Pick<AgentModel, "name" | "complete">;

/** Without `usesTools`, the script answers from the first search or gives up. */
export async function demonstrate(
  run: (script: Replier) => Promise<Episode>,
  example: Labelled,
  usesTools: boolean,
): Promise<Demonstration> {
  const turns: Demonstration["turns"] = [];
  const episode = await run({
    name: "golden",
    async complete({ messages, tools, mustAnswer }, { context }) {
      const answer = supportedAnswer(context, example);
      const call = !answer && usesTools && !mustAnswer ? await bestCall(context, example, !turns.length) : undefined;
      const text = call ? "" : (answer ?? `${UNKNOWN}.`);
      turns.push({ messages, tools, reply: call ? formatToolCall(call) : text });
      return { text, calls: call && [call], promptTokens: 0, cachedTokens: 0, completionTokens: 0 };
    },
  });
  const { said, delivered, shown } = episode;
  const shownIds = shown.map(({ id }) => id);
  const sawSources = holdsSources(example.expected.sources, shownIds);
  const gaveUp = said?.text === null;
  const isClean = episode.turns.every(({ tool }) => tool !== null);
  const isWorthShowing = isClean && (gaveUp ? !sawSources || !usesTools : delivered.status === "answered");
  return { episode, turns, isWorthShowing };
}
