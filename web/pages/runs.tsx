import { useState } from "preact/hooks";
import type { NextRunView } from "../../api/routes/training.ts";
import type { PresetName, RunView } from "../../core/training-schemas.ts";
import { send } from "../client.ts";
import { Choice, Field, Form, queryOf } from "../parts/actions.tsx";
import { Load } from "../parts/data.tsx";
import { moment, worded } from "../parts/format.tsx";
import { PagedTable, Table } from "../parts/table.tsx";
import { Adapters } from "./review/adapters.tsx";
import { isGoing } from "./review/progress.tsx";

const PRESETS: Record<PresetName, string> = {
  smoke: "smoke: only tests the parts",
  cpu: "cpu: a small model",
  "qwen-14b": "qwen-14b: needs a GPU",
};

async function start({ preset, steps }: Record<"preset" | "steps", string>): Promise<void> {
  const { run } = await send<RunView>("POST /v1/admin/runs", {
    preset: preset || undefined,
    steps: steps || undefined,
  });
  location.hash = `/run/${run}`;
}

const Check = ({ lines, lacks }: NextRunView) => (
  <div role="status" class={lacks.length ? "callout lines warn" : "callout lines"}>
    {lines.map((line) => (
      <p key={line}>{worded(line)}</p>
    ))}
  </div>
);

/** The check reads every question, so it is made once for each choice, and again when the run is asked for. */
function Start({ going }: { going: RunView | undefined }) {
  const [query, setQuery] = useState("");
  function follow({ target }: Event): void {
    const values = new FormData((target as HTMLInputElement).form ?? undefined);
    setQuery(queryOf(Object.fromEntries(values) as Record<string, string>));
  }
  if (going)
    return (
      <p class="callout">
        <a href={`#/run/${going.run}`}>Run {going.run}</a> is under way. Another can start when it has ended.
      </p>
    );
  return (
    <article aria-label="The next run" onChange={follow}>
      <h2>The next run</h2>
      <Load<NextRunView> from={`/v1/admin/runs/next?${query}`} once>
        {(next) => <Check {...next} />}
      </Load>
      <Form submit="Start a run" keeps run={start}>
        <Choice label="Preset" name="preset" options={PRESETS} none="The standard one" />
        <Field label="GRPO steps (optional)" name="steps" type="number" optional />
      </Form>
    </article>
  );
}

export const Runs = () => (
  <>
    <p class="muted">
      A run trains the model on the <a href="#/mailboxes">mailboxes that are opted in</a>. Its result, an adapter, can
      go live only if it beats the live model on test questions.
    </p>
    <Load<{ runs: RunView[] }> from="/v1/admin/runs">
      {({ runs }) => (
        <>
          <Start going={runs.find(isGoing)} />
          <h2>All runs</h2>
          <Table
            rows={runs}
            keyOf={({ run }) => run}
            empty="There has been no run yet."
            columns={{
              Run: ({ run }) => <a href={`#/run/${run}`}>Run&nbsp;{run}</a>,
              Started: ({ startedAt }) => moment(startedAt),
              Preset: ({ preset }) => preset,
              State: ({ state, stalled }) => (
                <span class={stalled || state === "failed" ? "badge bad" : "badge"}>{stalled ? "stalled" : state}</span>
              ),
              Outcome: ({ outcome, doing }) => worded(outcome ?? `It is ${doing}.`),
            }}
          />
          <h2>Adapters</h2>
          <Adapters runs={runs} />
        </>
      )}
    </Load>
    <h2>Alerts</h2>
    <PagedTable<{ at: string; text: string }>
      from="/v1/admin/alerts"
      empty="There has been none."
      columns={{ Alert: ({ text }) => <span class="text">{worded(text)}</span>, When: ({ at }) => moment(at) }}
    />
  </>
);
