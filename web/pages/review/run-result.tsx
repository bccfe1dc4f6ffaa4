// What a run's gate found, for a reader who does not know reinforcement learning.
import type { AdapterView, Gate, RunView } from "../../../core/training-schemas.ts";
import { judged, percent, seconds, worded } from "../../parts/format.tsx";
import { Headings } from "../../parts/table.tsx";
import { AdapterAction } from "./adapters.tsx";

const TIME = "Median seconds";
const GAIN = "Right minus wrong";

const FATES: Record<AdapterView["state"], string> = {
  live: "and it is live",
  passed: "and it is not live until you promote it",
  refused: "and it was refused",
  unfit: "but it can no longer be used",
  retired: "but it can no longer be used",
};

function figuresOf({ rows }: Gate, side: "live" | "candidate") {
  const figure = (name: string): number | null => rows.find(({ measure }) => measure === name)?.[side] ?? null;
  const [right, wrong] = [figure("Accuracy"), figure("Wrong answers")];
  return {
    Right: percent(right),
    Wrong: percent(wrong),
    "“I don't know”": percent(right === null || wrong === null ? null : Math.max(0, 1 - right - wrong)),
    "The model's time": shown(TIME, figure(TIME)),
  };
}

const shown = (measure: string, value: number | null): string =>
  measure === TIME ? seconds(value && 1000 * value) : percent(value);

export function RunResult({ view, gate }: { view: RunView; gate: Gate }) {
  const { adapter, adapterState = "refused", testedAgainstLive, outcome } = view;
  const isOvertaken = adapterState === "passed" && !testedAgainstLive;
  const [before, after] = [figuresOf(gate, "live"), figuresOf(gate, "candidate")];
  return (
    <>
      <p role="status" class="headline">
        {adapter} gets <b>{after.Right}</b> of {gate.questions} test questions right, where the model before it got{" "}
        <b>{before.Right}</b>, {isOvertaken ? "but another model has gone live since" : FATES[adapterState]}.
      </p>
      <div class="beside">
        <table class="numbers" aria-label="Before and after">
          <Headings names={["Answers", `Before (${gate.liveModel.split("/").at(-1)})`, `After (${adapter})`]} />
          <tbody>
            {(Object.keys(after) as (keyof typeof after)[]).map((name) => (
              <tr key={name}>
                <th scope="row">{name}</th>
                <td>{before[name]}</td>
                <td>{after[name]}</td>
              </tr>
            ))}
          </tbody>
        </table>
        <div>
          {isOvertaken ? (
            <p class="callout">
              This test does not show that it beats the model that is live now. That one is listed under{" "}
              <a href="#/runs">Runs</a>.
            </p>
          ) : adapterState === "live" || adapterState === "passed" ? (
            <AdapterAction name={adapter ?? ""} state={adapterState} testedAgainstLive />
          ) : (
            <p class="callout bad">{worded(outcome ?? "")}</p>
          )}
        </div>
      </div>
      <p class="muted">
        No run trains on the test questions. Where the mail holds no answer, “I don't know” counts as right.
      </p>
    </>
  );
}

export const GateChecks = ({ gate: { questions, newlyRight, newlyWrong, pValue, rows } }: { gate: Gate }) => (
  <>
    <p>
      An adapter must pass every check before it can go live, and most allow it to be a little worse. Of {questions}{" "}
      test questions, it gets {newlyRight} newly right and {newlyWrong} newly wrong. Luck alone would do this well{" "}
      {(100 * pValue).toFixed(1)}% of the time.
    </p>
    <table class="numbers" aria-label="The gate's checks">
      <Headings names={["Measure", "Before", "After", "Check"]} />
      <tbody>
        {rows.map(({ measure, live, candidate, passes }) => (
          <tr key={measure}>
            <th scope="row">{measure}</th>
            <td>{shown(measure, live)}</td>
            <td>{shown(measure, candidate)}</td>
            <td>
              {judged(passes, "Passes", measure === GAIN && Number(candidate) > Number(live) ? "May be luck" : "Fails")}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  </>
);
