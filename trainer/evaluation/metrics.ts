// How well questions were answered: `score` for a file of predictions, and `summarise` for a run's episodes.
import * as z from "zod";
import type { Episode } from "../../agent/episode.ts";
import type { TrainingExample } from "../example.ts";
import { type ScoredTerm, totalOf } from "../rewards/terms.ts";
import { hashToUnit, interval, mean, quantile } from "../statistics.ts";
import type { Verdict } from "./judge/judge.ts";
import { countWords, holdsPhrases, meetsMust } from "./judge/match.ts";
import { isCoherent, isFabricated, type Prediction } from "./predictions.ts";
import type { GoldenQuestion } from "./questions.ts";

const HOUR_MS = 3_600_000;
/** A yes, a no, a count, a sum or a to-do list is worked out from the mails, so it need not stand in their text. */
const WORKED_OUT_KINDS = ["yesno", "about", "sum", "triage"];

export type Grade = "right" | "wrong" | "unknown";

const bare = (messageId: string): string => messageId.replace(/^<|>$/g, "");

/** Whether `ids` has a copy of every source. Undefined for a question without sources. */
export function holdsSources(sources: string[][] | null | undefined, ids: string[] | undefined): boolean | undefined {
  if (!sources?.length || !ids) return undefined;
  return sources.every((copies) => copies.some((copy) => ids.map(bare).includes(bare(copy))));
}

/** Grades an answer by `must` where the question has it, and else by the judge. Undefined without either. */
export function grade(
  { must, sources, answer: golden, max_words }: Pick<GoldenQuestion, "must" | "sources" | "answer" | "max_words">,
  { status, answer = "", judged }: Pick<Prediction, "status" | "answer" | "judged">,
): Grade | undefined {
  if (!status) return undefined;
  if (golden === null || sources?.length === 0) return status === "unknown" ? "right" : "wrong";
  if (!must && golden === undefined) return undefined;
  if (status === "unknown") return "unknown";
  if (!must) return judged;
  return meetsMust({ must, max_words }, answer) ? "right" : "wrong";
}

/** A prediction as it would be if nothing had been withheld. */
export const asSaid = (prediction: Prediction): Prediction =>
  prediction.said && prediction.status === "unknown"
    ? { ...prediction, status: "answered", answer: prediction.said, judged: prediction.saidJudged }
    : prediction;

/** Each grade's share of the answers that have one. */
function sharesOf(grades: (Grade | null | undefined)[]): Record<"accuracy" | "wrong" | "unknown", number | null> {
  const shareOf = (wanted: Grade): number | null => mean(grades.map((given) => (given ? given === wanted : undefined)));
  return { accuracy: shareOf("right"), wrong: shareOf("wrong"), unknown: shareOf("unknown") };
}

const dollars = z.number().nonnegative().optional();

/** Token prices for a hosted model, or the price of an hour of the machine that runs your own. */
export const Prices = z.strictObject({
  inputPerMillion: dollars,
  cachedPerMillion: dollars,
  outputPerMillion: dollars,
  perHour: dollars,
});
export type Prices = z.output<typeof Prices>;

function costOf(
  { ms = 0, tokens }: Prediction,
  { inputPerMillion = 0, cachedPerMillion = inputPerMillion, outputPerMillion = 0, perHour = 0 }: Prices,
): number {
  const { prompt = 0, cached = 0, completion = 0 } = tokens ?? {};
  return (
    ((prompt - cached) * inputPerMillion + cached * cachedPerMillion + completion * outputPerMillion) / 1e6 +
    (ms / HOUR_MS) * perHour
  );
}

/** Whether the first prompt had every source and, unless the answer is worked out, every `must` phrase. */
function showsEvidence({ evidence, seen = [] }: Prediction, question: GoldenQuestion): boolean | undefined {
  const { sources, must, kind = "" } = question;
  if (evidence === undefined) return undefined;
  return holdsSources(sources, seen) && (!must || WORKED_OUT_KINDS.includes(kind) || holdsPhrases(must, evidence));
}

/** Shares are from 0 to 1. A figure is null where no question or prediction has what it needs. */
export type Score = ReturnType<typeof score>;

/** `predictions` are in the order of `questions`. docs/evaluation.md describes the figures. */
export function score(questions: GoldenQuestion[], predictions: Prediction[], prices?: Prices) {
  const each = <Value>(metric: (prediction: Prediction, question: GoldenQuestion) => Value): Value[] =>
    predictions.map((prediction, position) => metric(prediction, questions[position] as GoldenQuestion));
  const grades = each((prediction, question) => grade(question, prediction)).filter(Boolean);
  const shares = sharesOf(grades);
  const said = sharesOf(each((prediction, question) => grade(question, asSaid(prediction))));
  const times = predictions.flatMap(({ ms }) => ms ?? []);
  const isChecked = predictions.some(({ passes }) => passes !== undefined);
  return {
    questions: predictions.length,
    /** How many questions accuracy is a share of. The judge may leave some undecided. */
    graded: grades.length,
    ...shares,
    accuracy95: shares.accuracy === null ? null : interval(shares.accuracy, grades.length),
    /** Of what the model said, whether or not that was delivered. */
    saidRight: said.accuracy,
    saidWrong: said.wrong,
    recallAt5: mean(each(({ retrieved }, { sources }) => holdsSources(sources, retrieved?.slice(0, 5)))),
    sourceCited: mean(each(({ cited }, { sources }) => holdsSources(sources, cited))),
    evidenceShown: mean(each(showsEvidence)),
    rightPassed: mean(each(({ passes = false }, { sources }) => (isChecked && sources?.length ? passes : undefined))),
    wrongPassed: mean(
      each(({ wrongPasses = true }, { sources, wrong }) =>
        isChecked && sources?.length && wrong ? wrongPasses : undefined,
      ),
    ),
    fabricatedSaid: mean(each(({ fabricated }) => fabricated?.said)),
    fabricatedDelivered: mean(each(({ fabricated }) => fabricated?.delivered)),
    coherent: mean(each(({ coherent }) => coherent)),
    turns: mean(each(({ turns }) => turns)),
    tokens: mean(each(({ tokens }) => tokens && tokens.prompt + tokens.completion)),
    medianMs: quantile(times, 0.5),
    p95Ms: quantile(times, 0.95),
    costPer1000: prices ? mean(each((prediction) => 1000 * costOf(prediction, prices))) : null,
  };
}

/** How one episode did. It holds none of the episode's text, so admins may see it without a grant. */
export interface EpisodeMetrics {
  /** The grade of what was delivered. Null where nothing says what is right. */
  grade: Grade | null;
  answerable: boolean;
  /** The model itself said "I don't know". */
  declined: boolean;
  sourceSeen?: boolean | undefined;
  fabricated: boolean;
  coherent: boolean;
  turns: number;
  words?: number | undefined;
  citations?: number | undefined;
  /** Hash of the normalised answer, used to measure diversity. */
  answerKey?: number | undefined;
  modelMs: number;
  /** Null if the judge gave no verdict. */
  reward: number | null;
  /** What each term added to the reward. */
  terms: Record<string, number>;
  advantage?: number;
}

/** What a run optimises and selects by: 1 if right, -1 if wrong, and 0 for no answer to a question that has one. */
export const rightMinusWrong = ({ grade }: EpisodeMetrics): number | null =>
  grade && { right: 1, wrong: -1, unknown: 0 }[grade];

export const rewardMetrics = (terms: ScoredTerm[] | undefined): Pick<EpisodeMetrics, "reward" | "terms"> => ({
  reward: terms ? totalOf(terms) : null,
  terms: Object.fromEntries(terms?.map(({ term, value, weight }) => [term, value * weight]) ?? []),
});

export function metricsOf(
  episode: Episode,
  { expected, must, max_words }: TrainingExample,
  verdict?: Verdict,
  terms?: ScoredTerm[],
): EpisodeMetrics {
  const { said, delivered, shown, turns } = episode;
  const judged = verdict && (verdict.correct ? "right" : "wrong");
  const answer = said?.text ?? undefined;
  const shownIds = shown.map(({ id }) => id);
  return {
    grade: (expected && grade({ ...expected, must, max_words }, { ...delivered, judged })) ?? null,
    answerable: expected?.answer !== null,
    declined: said?.text === null,
    sourceSeen: holdsSources(expected?.sources, shownIds),
    fabricated: isFabricated(episode),
    coherent: isCoherent(episode),
    turns: turns.length,
    words: answer === undefined ? undefined : countWords(answer),
    citations: answer === undefined ? undefined : said?.handles.length,
    answerKey: answer === undefined ? undefined : hashToUnit(answer.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "")),
    modelMs: turns.reduce((sum, { ms }) => sum + ms, 0),
    ...rewardMetrics(terms),
  };
}

export interface MeasuredEpisode {
  exampleId: string;
  metrics: EpisodeMetrics;
}

/** The most questions that got one and the same answer wrongly. Many may rightly share one, such as "yes". */
function mostWithSameAnswer(answers: MeasuredEpisode[]): number {
  const questionsByAnswer = new Map<number | undefined, Set<string>>();
  for (const { exampleId, metrics } of answers.filter(({ metrics }) => metrics.grade !== "right"))
    questionsByAnswer.set(
      metrics.answerKey,
      (questionsByAnswer.get(metrics.answerKey) ?? new Set<string>()).add(exampleId),
    );
  return Math.max(0, ...[...questionsByAnswer.values()].map(({ size }) => size));
}

export type Summary = ReturnType<typeof summarise>;

export function summarise(episodes: MeasuredEpisode[]) {
  const all = episodes.map(({ metrics }) => metrics);
  const meanOf = (metric: (metrics: EpisodeMetrics) => number | boolean | null | undefined): number | null =>
    mean(all.map((metrics) => metric(metrics) ?? undefined));
  const answers = episodes.filter(({ metrics }) => metrics.answerKey !== undefined);
  const termNames = new Set(all.flatMap(({ terms }) => Object.keys(terms)));
  const times = all.map(({ modelMs }) => modelMs);
  return {
    episodes: all.length,
    ...sharesOf(all.map(({ grade }) => grade)),
    rightMinusWrong: meanOf(rightMinusWrong),
    gaveUp: meanOf(({ answerable, sourceSeen, declined }) =>
      answerable && sourceSeen !== false ? declined : undefined,
    ),
    sourceSeen: meanOf(({ sourceSeen }) => sourceSeen),
    fabricated: meanOf(({ fabricated }) => fabricated),
    coherent: meanOf(({ coherent }) => coherent),
    turns: meanOf(({ turns }) => turns),
    answerWords: meanOf(({ words }) => words),
    citations: meanOf(({ citations }) => citations),
    diversity: answers.length ? new Set(answers.map(({ metrics }) => metrics.answerKey)).size / answers.length : null,
    sameAnswer: mostWithSameAnswer(answers),
    medianMs: quantile(times, 0.5),
    reward: meanOf(({ reward }) => reward),
    terms: Object.fromEntries([...termNames].map((name) => [name, meanOf(({ terms }) => terms[name])])),
  };
}
