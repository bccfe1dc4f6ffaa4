import type { ComponentChildren } from "preact";
import type { Usage } from "../../api/review/usage.ts";
import { Chart } from "./chart.tsx";
import { counted, percent, seconds, whole } from "./format.tsx";

const TARGET_MS = 2000;

const Figure = ({ label, value, children }: { label: string; value: string; children?: ComponentChildren }) => (
  <article>
    {label}
    <strong>{value}</strong>
    <small class="muted">{children}</small>
  </article>
);

const Time = ({ label, ms }: { label: string; ms: number | null }) => (
  <Figure label={label} value={seconds(ms)}>
    {ms !== null && (
      <span class={ms > TARGET_MS ? "bad" : "good"}>{ms > TARGET_MS ? "Over" : "Within"} the 2 s target</span>
    )}
  </Figure>
);

export function Figures({ usage }: { usage: Usage }) {
  const { days, questions, votes, upShare, unknownShare, medianMs, p95Ms, costPer1000: cost } = usage;
  const line = (name: string, key: "questions" | "unknown") => ({
    name,
    points: days.map((each): [number, number] => [Date.parse(each.day) / 1000, each[key]]),
  });
  if (!questions) return <p class="muted">Nobody has asked anything.</p>;
  return (
    <>
      <section class="cards figures">
        <Figure label="Questions" value={whole(questions)} />
        <Figure label="Thumbs up" value={percent(upShare)}>
          Of {counted(votes, "vote")}
        </Figure>
        <Figure label="No answer" value={percent(unknownShare)}>
          <a href="#/unanswered">See which</a>
        </Figure>
        <Time label="Median time" ms={medianMs} />
        <Time label="Slowest 5%" ms={p95Ms} />
        {cost !== null && (
          <Figure label="Cost per 1,000" value={`$${cost.toFixed(2)}`}>
            For the time that they took
          </Figure>
        )}
      </section>
      <Chart
        title="Questions a day"
        along="day"
        lines={[line("Questions", "questions"), line("No answer", "unknown")]}
      />
    </>
  );
}
