import { Activity } from "lucide-preact";
import type { GroupRow } from "../../api/review/episodes.ts";
import type { RunView } from "../../core/training-schemas.ts";
import { path } from "../client.ts";
import { Load } from "../parts/data.tsx";
import { Empty } from "../parts/empty.tsx";
import { signed } from "../parts/format.tsx";
import { PagedTable } from "../parts/table.tsx";
import { Changes, linked } from "./review/changes.tsx";
import { isGoing } from "./review/progress.tsx";

const untested = (view: RunView): string =>
  isGoing(view) ? "The run has not finished its test yet." : "The run ended before its test.";

const OfRun = ({ view }: { view: RunView }) => (
  <>
    <Changes from={path`/v1/admin/runs/${view.run}/changes`} empty={view.gate ? undefined : untested(view)} />
    <h2>Questions that it practised on</h2>
    <p class="muted">
      The model makes several attempts at a question, and learns from those that score above the others.
    </p>
    <PagedTable<GroupRow>
      from={path`/v1/admin/runs/${view.run}/groups`}
      keyOf={({ episode }) => episode}
      empty={isGoing(view) ? "The run has made no attempts yet." : "The run ended without making any attempts."}
      columns={{
        Question: linked,
        Step: ({ step }) => step,
        "Right attempts": ({ right, rollouts }) => `${right} of ${rollouts}`,
        "Mean reward": ({ reward }) => signed(reward),
        "Attempts trained on": ({ flat }) => (flat ? "No, all scored alike" : "Yes"),
      }}
    />
  </>
);

/** The episodes of one run. Without an id, that is the newest run. */
export const Episodes = ({ id }: { id: string }) => (
  <Load<{ runs: RunView[] }> from="/v1/admin/runs">
    {({ runs }) => {
      const run = id || runs[0]?.run.toString();
      if (!run)
        return (
          <Empty icon={Activity} title="There are no episodes yet">
            The model's attempts at each question are listed here once you <a href="#/runs">start a run</a>.
          </Empty>
        );
      return (
        <>
          <div class="row">
            <label>
              <span>Run</span>
              <select
                value={run}
                onChange={({ currentTarget }) => location.assign(`#/episodes/${currentTarget.value}`)}
              >
                {runs.map(({ run, state }) => (
                  <option key={run} value={run}>
                    Run {run} ({state})
                  </option>
                ))}
              </select>
            </label>
          </div>
          <Load<RunView> from={path`/v1/admin/runs/${run}`}>{(view) => <OfRun view={view} />}</Load>
        </>
      );
    }}
  </Load>
);
