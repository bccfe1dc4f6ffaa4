import type { Curves } from "../../api/routes/review.ts";
import type { RunView } from "../../core/training-schemas.ts";
import { path, send } from "../client.ts";
import { Action } from "../parts/actions.tsx";
import { Load } from "../parts/data.tsx";
import { worded } from "../parts/format.tsx";
import { Changes } from "./review/changes.tsx";
import { isGoing, NoTrainer } from "./review/progress.tsx";
import { RunCharts } from "./review/run-charts.tsx";
import { GateChecks, RunResult } from "./review/run-result.tsx";

const EXAMPLES_OF_EACH = 3;

function timeLeft(seconds: number): string {
  if (!seconds) return ", and takes longer than was estimated";
  return `, about ${seconds > 5400 ? `${(seconds / 3600).toFixed(1)} hours` : `${Math.ceil(seconds / 60)} min`} left`;
}

function Progress({ view: { run, doing, step, steps, secondsLeft, stalled } }: { view: RunView }) {
  return (
    <>
      <p role="status" class="headline">
        It is {doing}
        {steps ? `: step ${step} of ${steps}` : ""}
        {secondsLeft !== null && timeLeft(secondsLeft)}.
      </p>
      {stalled ? <NoTrainer /> : <progress aria-label="Steps" {...(steps && { value: step, max: steps })} />}
      <div class="row">
        <Action
          label="Cancel the run"
          sure={`Cancel run ${run}?`}
          run={() => send(path`POST /v1/admin/runs/${run}/cancel`)}
        />
      </div>
    </>
  );
}

function Summary({ view }: { view: RunView }) {
  if (isGoing(view)) return <Progress view={view} />;
  if (view.gate && view.state === "done") return <RunResult view={view} gate={view.gate} />;
  return (
    <>
      <p role="status" class="headline">
        {view.state === "failed" && "It failed. "}
        {worded(view.outcome ?? "")}
      </p>
      {view.resumable && (
        <div class="row centred">
          <Action label="Resume" primary run={() => send(path`POST /v1/admin/runs/${view.run}/resume`)} />
          <span class="muted">It goes on from {view.step ? `step ${view.step}` : "the start"}.</span>
        </div>
      )}
    </>
  );
}

export const Run = ({ id }: { id: string }) => (
  <Load<RunView> from={path`/v1/admin/runs/${id}`}>
    {(view) => (
      <>
        <Summary view={view} />
        {view.alerts.map((alert) => (
          <p key={alert} role="alert" class="callout bad">
            Training was stopped early: {worded(alert)}.
          </p>
        ))}
        {view.gate && <Changes from={path`/v1/admin/runs/${id}/changes?each=${EXAMPLES_OF_EACH}`} />}
        <p>
          {view.gate && `These are up to ${EXAMPLES_OF_EACH} of each kind of change. `}
          <a href={`#/episodes/${view.run}`}>All its episodes</a>
        </p>
        <h2>How training went</h2>
        <Load<Curves> from={path`/v1/admin/runs/${id}/curves`}>{(curves) => <RunCharts curves={curves} />}</Load>
        {view.gate && (
          <>
            <h2>The gate</h2>
            <GateChecks gate={view.gate} />
            <p class="muted">{worded(view.outcome ?? "")}</p>
          </>
        )}
      </>
    )}
  </Load>
);
