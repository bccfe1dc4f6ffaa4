// Grades a file of predictions by the questions' `must` phrases and sources. No judge is asked.
import { readFileSync } from "node:fs";
import { grade, holdsSources, score } from "../../trainer/evaluation/metrics.ts";
import { hashToUnit, mean, quantile } from "../../trainer/statistics.ts";

const RESAMPLES = 2000;

export const readLines = (path: string) =>
  readFileSync(path, "utf8")
    .split("\n")
    .flatMap((line) => (line.trim() ? [JSON.parse(line)] : []));

/** The 95% bootstrap interval of a mean. It is the same each time. */
function intervalOf(values: number[]): number[] {
  const drawn = (round: number) =>
    values.map((_, at) => values[Math.floor(hashToUnit(`${round} ${at}`) * values.length)]);
  const means = Array.from({ length: RESAMPLES }, (_, round) => mean(drawn(round)));
  return [0.025, 0.975].map((share) => quantile(means, share));
}

/** Each question with its prediction. One that is missing found nothing and is wrong. */
function casesOf(questions, predictions) {
  const byId = new Map(predictions.map((prediction) => [prediction.id, prediction]));
  return questions.map((question) => {
    const given = byId.get(question.id);
    const outcome = question.must === null ? undefined : (given?.status && grade(question, given)) || "wrong";
    return { question, outcome, isMissing: !given, prediction: { retrieved: [], cited: [], seen: [], ...given } };
  });
}

const shareOf = (cases, wanted) => mean(cases.map(({ outcome }) => outcome && outcome === wanted));
const withSources = (cases, idsOf) =>
  mean(cases.map(({ question, prediction }) => holdsSources(question.sources, idsOf(prediction))));
const recallAt = (cases, count) => withSources(cases, ({ retrieved }) => retrieved.slice(0, count));
const scoreOf = (cases, defaults = {}) =>
  score(
    cases.map(({ question }) => question),
    cases.map(({ prediction }) => ({ ...defaults, ...prediction })),
  );

function byKind(cases, measure) {
  const kinds = new Set(cases.map(({ question }) => question.kind));
  const shares = [...kinds].map((kind) => [kind, measure(cases.filter(({ question }) => question.kind === kind))]);
  return Object.fromEntries(shares.filter(([, share]) => share !== null));
}

function answerFigures(cases, predictions) {
  const graded = cases.filter(({ outcome }) => outcome);
  return {
    accuracy: shareOf(cases, "right"),
    accuracy95: intervalOf(graded.map(({ outcome }) => Number(outcome === "right"))),
    wrong: shareOf(cases, "wrong"),
    unknown: shareOf(cases, "unknown"),
    accuracyByKind: byKind(cases, (some) => shareOf(some, "right")),
    rightAndCited: withSources(
      cases.filter(({ outcome }) => outcome === "right"),
      ({ cited }) => cited,
    ),
    sourceSeen: withSources(cases, ({ seen }) => seen),
    citedPerAnswer: mean(
      predictions.map(({ status, cited = [] }) => (status === "answered" ? cited.length : undefined)),
    ),
    meanTurns: mean(predictions.map(({ turns = 0 }) => turns)),
  };
}

/** `gain` is the change in right answers, and `scoreGain` that in right minus wrong ones. */
function gainsOver(cases, baseline) {
  const changesBy = (points) =>
    cases.flatMap(({ outcome }, at) => (outcome ? [points[outcome] - points[baseline[at].outcome]] : []));
  const [gains, scoreGains] = [0, -1].map((wrong) => changesBy({ right: 1, unknown: 0, wrong }));
  const errors = 1 - shareOf(baseline, "right");
  return {
    scoreGain: mean(scoreGains),
    scoreGain95: intervalOf(scoreGains),
    gain: mean(gains),
    gain95: intervalOf(gains),
    errorsCut: errors ? mean(gains) / errors : null,
  };
}

function evidenceFigures(cases, predictions) {
  const shown = (some) => scoreOf(some, { evidence: "" }).evidenceShown;
  const words = predictions.map(({ evidence = "" }) => evidence.trim().split(/\s+/).length);
  return {
    evidenceShown: shown(cases),
    evidenceShownByKind: byKind(cases, shown),
    evidenceWords: Math.round(mean(words)),
  };
}

/** Has the figures for which the predictions have fields, to three decimals. */
export function report(questions, predictions, baseline = undefined) {
  const cases = casesOf(questions, predictions);
  const has = (field) => predictions.some((prediction) => prediction[field] !== undefined);
  const hasAnswers = has("status") && cases.some(({ outcome }) => outcome);
  const { rightPassed, wrongPassed, medianMs, p95Ms } = scoreOf(cases);
  const figures = {
    questions: cases.length,
    missing: cases.filter(({ isMissing }) => isMissing).length,
    recallAt5: recallAt(cases, 5),
    recallAt10: recallAt(cases, 10),
    recallAt5ByKind: byKind(cases, (some) => recallAt(some, 5)),
    ...(hasAnswers && answerFigures(cases, predictions)),
    ...(hasAnswers && baseline && gainsOver(cases, casesOf(questions, baseline))),
    ...(has("evidence") && evidenceFigures(cases, predictions)),
    ...(has("passes") && { rightPassed, wrongPassed }),
    medianMs,
    p95Ms,
  };
  return JSON.parse(JSON.stringify(figures), (_, value) =>
    typeof value === "number" ? Math.round(1000 * value) / 1000 : value,
  );
}
