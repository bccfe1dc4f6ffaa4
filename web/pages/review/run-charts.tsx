import type { Curves } from "../../../api/routes/review.ts";
import { Chart } from "../../parts/chart.tsx";

interface ChartPlan {
  title: string;
  note: string;
  /** The name of each line, by the name of its measure. */
  lines: Record<string, string>;
  inPercent?: boolean;
  /** The measure whose level for the untrained model is drawn. That level comes from validation, so this must too. */
  level?: string;
}

const MAIN: ChartPlan[] = [
  {
    title: "Answers to the validation questions",
    note: "The run never trains on these. Right should rise above the untrained model's share, and wrong should not rise.",
    lines: { "Validation accuracy": "Right", "Validation wrong": "Wrong", "Validation unknown": "I don't know" },
    inPercent: true,
    level: "Validation accuracy",
  },
  {
    title: "Right minus wrong",
    note: "The share of right validation answers, less the share of wrong ones. The run keeps the step where this is highest.",
    lines: { "Validation right minus wrong": "Right minus wrong" },
    inPercent: true,
    level: "Validation right minus wrong",
  },
  {
    title: "Reward in training",
    note: "The mean score of the model's attempts: about 1 if right, −1 if wrong. Each step has other questions, so read the trend.",
    lines: { Reward: "Reward" },
  },
  {
    title: "“I don't know” in training",
    note: "The share of attempts that gave no answer. A climb towards 100% means that the model is learning to give up.",
    lines: { "Unknown rate": "I don't know" },
    inPercent: true,
  },
];

const NOTES: Record<string, string> = {
  "SFT loss": "How far the model is from the demonstrations that it is shown. It should fall.",
  Turns: "Calls of the model for each attempt. Fewer are faster, and 1 means that it never searched again.",
  "Answer words": "The length of an answer. Steady growth may mean that the model pads its answers.",
  "Citations per answer": "Most questions need one mail. Steady growth means that the model cites mail just in case.",
  "Answer diversity": "The share of answers that differ. Near 0, the model gives one answer to everything.",
  Entropy: "How undecided the model is between words. Near 0, it has stopped trying anything new.",
  "Flat groups": "The share of questions on which all attempts scored alike, so that comparing them taught nothing.",
  "Log-probability mismatch":
    "How far the model server and the trainer disagree about the same weights. It should stay near 0.",
};

export function RunCharts({ curves: { measures, terms, prompted } }: { curves: Curves }) {
  function chart({ lines: names, level, ...plan }: ChartPlan) {
    const lines = Object.entries(names).flatMap(([label, name]) =>
      measures.filter((measure) => measure.name === label).map(({ points }) => ({ name, points })),
    );
    return (
      lines.length > 0 && (
        <Chart key={plan.title} {...plan} along="step" lines={lines} prompted={level ? prompted[level] : undefined} />
      )
    );
  }
  if (!measures.length) return <p class="muted">No step has been measured.</p>;
  const others = measures.filter(({ name }) => !MAIN.some(({ lines }) => name in lines));
  const scored = terms.filter(({ points }) => points.some(([, value]) => value));
  return (
    <>
      <section class="cards charts">{MAIN.map(chart)}</section>
      <details>
        <summary>More measures</summary>
        <section class="cards charts">
          {scored.length > 0 && (
            <Chart
              title="Reward by term"
              note="What each part of the reward added. If a small term rises while correctness does not, the model is gaming it."
              along="step"
              lines={scored}
            />
          )}
          {others.map(({ name }) => chart({ title: name, note: NOTES[name] ?? "", lines: { [name]: name } }))}
        </section>
      </details>
    </>
  );
}
