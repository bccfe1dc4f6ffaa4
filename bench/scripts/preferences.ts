// Builds synthetic preference pairs from golden questions, and reports the preference model's held-out accuracy.
// Usage: npm run bench -- preferences QUESTIONS
import { figuresIn } from "../../agent/verify/figures.ts";
import { namesIn } from "../../agent/verify/names.ts";
import { openContext } from "../../cli/context.ts";
import { terminalProgress } from "../../cli/output.ts";
import { readSettings } from "../../core/settings.ts";
import { pose } from "../../trainer/evaluation/evaluate.ts";
import { sourcesOf } from "../../trainer/evaluation/golden/store.ts";
import { readQuestions } from "../../trainer/evaluation/questions.ts";
import { fitPreferences } from "../../trainer/feedback/preference/model.ts";
import { citing } from "../../trainer/feedback/preference/pairs.ts";
import { hashToUnit } from "../../trainer/statistics.ts";

const { db } = await openContext(readSettings(process.env, process.cwd()), terminalProgress);
const answerable = (await pose(db, readQuestions(process.argv[2]))).filter(({ answer }) => answer);
const cases = [];
for (const golden of answerable) {
  const { question, answer, asker } = golden;
  const ids = (await sourcesOf(db, asker.scope.mailboxIds[0], golden)).flatMap((copies) => copies[0]?.id ?? []);
  cases.push({ question, better: await citing(db, { question, scope: asker.scope }, answer, ids) });
}

/** Another figure from the same passage or, where the right answer has no figure, another name. */
function rivalIn({ question, better: { answer, passages } }) {
  const mail = passages.join(" ");
  const found = figuresIn(answer).length ? figuresIn(mail).map(({ text }) => text) : namesIn(mail, question);
  const rivals = found.filter((text) => !`${question} ${answer}`.includes(text));
  return rivals[Math.floor(hashToUnit(question) * rivals.length)];
}

const FLAWS = {
  "another fact from the same mail": (own) => rivalIn(own) && { ...own.better, answer: rivalIn(own) },
  "hedging between the two": (own) =>
    rivalIn(own) && { ...own.better, answer: `${own.better.answer} or ${rivalIn(own)}` },
  "another question's answer": ({ better }, other) => ({ ...better, answer: other.better.answer }),
  "the wrong mail cited": ({ better }, other) => ({ ...better, passages: other.better.passages }),
};
const pairsWith = (spoil) =>
  cases.flatMap((own, place) => {
    const worse = spoil(own, cases[(place + 1) % cases.length]);
    return worse ? [{ ...own, worse }] : [];
  });

function report(name, pairs) {
  const { trainedOn, heldOut, accuracy, accuracy95 } = fitPreferences(pairs);
  console.log(
    `${name}: ${accuracy.toFixed(3)} (${accuracy95.map((end) => end.toFixed(2)).join("–")}), ${trainedOn} + ${heldOut} pairs`,
  );
}
report("all", Object.values(FLAWS).flatMap(pairsWith));
for (const [name, spoil] of Object.entries(FLAWS)) report(`only ${name}`, pairsWith(spoil));
