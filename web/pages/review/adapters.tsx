import type { AdapterView, Registry, RunView } from "../../../core/training-schemas.ts";
import { path, send } from "../../client.ts";
import { Action } from "../../parts/actions.tsx";
import { Load } from "../../parts/data.tsx";
import { Table } from "../../parts/table.tsx";

const STATES: Record<AdapterView["state"], string> = {
  live: "Live",
  passed: "Passed, not live",
  refused: "Refused",
  unfit: "Unfit",
  retired: "Retired",
};

type ActionProps = Pick<AdapterView, "name" | "state"> & Pick<RunView, "testedAgainstLive">;

/** Promote or Roll back, whichever an adapter's state allows. */
export function AdapterAction({ name, state, testedAgainstLive }: ActionProps) {
  const doubt = testedAgainstLive ? "" : " No test shows that it beats the live model, and it may be worse.";
  if (state === "passed")
    return (
      <Action
        label={testedAgainstLive ? "Promote" : "Promote anyway"}
        primary={testedAgainstLive}
        sure={`Make ${name} answer everyone's questions?${doubt}`}
        run={() => send(path`POST /v1/admin/models/${name}/promote`)}
      />
    );
  return state === "live" ? (
    <Action
      label="Roll back"
      sure={`Stop using ${name}, and go back to the model that was live before it?`}
      run={() => send("POST /v1/admin/models/rollback", { live: name })}
    />
  ) : null;
}

export const Adapters = ({ runs }: { runs: RunView[] }) => (
  <Load<Registry> from="/v1/admin/models">
    {({ adapters }) => (
      <Table
        rows={adapters.toReversed()}
        keyOf={({ name }) => name}
        empty="There is no adapter yet."
        columns={{
          Adapter: ({ name, run }) => (run === null ? name : <a href={`#/run/${run}`}>{name}</a>),
          State: ({ state }) => <span class={state === "live" ? "badge good" : "badge"}>{STATES[state]}</span>,
          Note: ({ run, reason, needsRetraining }) =>
            [
              run === null && "it came with Postbag",
              reason,
              needsRetraining && "mail that it trained on has been deleted",
            ]
              .filter(Boolean)
              .join("; "),
          Action: ({ name, state }) => (
            <AdapterAction
              name={name}
              state={state}
              testedAgainstLive={runs.find(({ adapter }) => adapter === name)?.testedAgainstLive}
            />
          ),
        }}
      />
    )}
  </Load>
);
