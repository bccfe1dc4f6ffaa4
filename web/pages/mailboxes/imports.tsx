import { useEffect, useRef, useState } from "preact/hooks";
import type { Failure } from "../../../indexer/ingest/imports/tally.ts";
import type { ImportView } from "../../../indexer/ingest/imports/view.ts";
import { path, send } from "../../client.ts";
import { csvOf } from "../../csv.ts";
import { Action } from "../../parts/actions.tsx";
import { Load } from "../../parts/data.tsx";
import { moment, whole, worded } from "../../parts/format.tsx";
import { Table } from "../../parts/table.tsx";
import { saveFile } from "../../save.ts";

const WATCH_MS = 1500;
const SHOWN_FAILURES = 100;
const STATES = { running: "Reading", done: "Done", watching: "Up to date", paused: "Paused" };

const isTenant = ({ kind }: ImportView): boolean => kind === "microsoft" || kind === "google";

function State(view: ImportView) {
  const { state, error, failed, failingMailboxes } = view;
  const isStopped = error && state !== "paused";
  const isLacking = failed > 0 && (state === "done" || state === "watching");
  return (
    <>
      <span class={`badge ${isStopped ? "bad" : isLacking || state === "paused" ? "warn" : "good"}`}>
        {isStopped ? "Stopped" : isLacking ? "Read, with failures" : STATES[state]}
      </span>
      {error && <span class="bad text note">{worded(error)}</span>}
      {!error && failingMailboxes > 0 && (
        <span class="bad note">{whole(failingMailboxes)} of its mailboxes cannot be read.</span>
      )}
      {state === "paused" && isTenant(view) && (
        <span class="note">Those who leave the company still lose their access.</span>
      )}
    </>
  );
}

function removalWarning(view: ImportView): string {
  const { origin, everySeconds, finishedAt, kind, state, error } = view;
  return [
    everySeconds ? `Remove ${origin} for good?` : `Cancel the import of ${origin} for good?`,
    everySeconds && kind !== "folder" && "Its credentials are deleted.",
    "The mail that it has imported stays.",
    (!finishedAt || (error && !everySeconds)) && "What it has not finished is marked as incomplete.",
    isTenant(view) && "Its users stay too, and no longer lose access when they leave the company.",
    (state === "running" || state === "watching") && "To stop it for a while, use Pause.",
  ]
    .filter(Boolean)
    .join(" ");
}

function Actions({ view, onOpen }: { view: ImportView; onOpen(): void }) {
  const { id, kind, origin, state, failed, error, everySeconds } = view;
  const action = (label: string, run: () => Promise<unknown>, sure?: string) => (
    <Action key={label} label={label} name={`${label} ${origin}`} sure={sure} run={run} />
  );
  const isPaused = state === "paused";
  const isAtRest = state === "done" || state === "watching";
  return (
    <div class="row">
      {failed > 0 && <Action label="Failures" name={`Failures of ${origin}`} run={async () => onOpen()} />}
      {/* An uploaded file is not kept once it has been read. */}
      {isAtRest &&
        (error || (failed > 0 && kind !== "upload")) &&
        action("Retry", () => send(path`POST /v1/admin/imports/${id}/retry`))}
      {state === "watching" && action("Sync", () => send(path`POST /v1/admin/imports/${id}/sync`))}
      {state !== "done" &&
        action(isPaused ? "Resume" : "Pause", () =>
          send(path`PUT /v1/admin/imports/${id}/paused`, { paused: !isPaused }),
        )}
      {(state !== "done" || error) &&
        action(
          everySeconds ? "Remove" : "Cancel",
          () => send(path`DELETE /v1/admin/imports/${id}`),
          removalWarning(view),
        )}
    </div>
  );
}

function Failures({ id, origin, state }: ImportView) {
  const panel = useRef<HTMLElement>(null);
  // It lies below the table, which may be long.
  useEffect(() => void panel.current?.scrollIntoView({ block: "center" }), [id]);
  return (
    <article ref={panel}>
      <h3 class="text">Not read from {origin}</h3>
      <Load<{ failures: Failure[] }> from={path`/v1/admin/imports/${id}/failures`} againMs={() => WATCH_MS}>
        {({ failures }) => (
          <>
            {state === "running" && failures.length > 0 && <p>It is being read, so this list may still change.</p>}
            <Table
              rows={failures.slice(0, SHOWN_FAILURES)}
              empty={state === "running" ? "Nothing fails so far." : "Nothing fails any more."}
              columns={{
                What: ({ name }) => <span class="text">{name}</span>,
                Cause: ({ cause }) => <span class="text">{worded(cause)}</span>,
              }}
            />
            {failures.length > SHOWN_FAILURES && (
              <Action
                label={`Save all ${whole(failures.length)} as CSV`}
                run={async () => saveFile("failures.csv", csvOf(failures))}
              />
            )}
          </>
        )}
      </Load>
    </article>
  );
}

export function Imports() {
  const [openId, setOpenId] = useState<number>();
  return (
    <Load<{ imports: ImportView[] }>
      from="/v1/admin/imports"
      againMs={({ imports }) => imports.some(({ state }) => state === "running") && WATCH_MS}
    >
      {({ imports }) => {
        const opened = imports.find(({ id }) => id === openId);
        return (
          <>
            <Table
              rows={imports}
              keyOf={({ id }) => id}
              empty="There are none."
              columns={{
                From: ({ origin, group, mailbox, mailboxes: { length } }) => (
                  <>
                    <span class="text">{origin + (group ? `, group ${group}` : "")}</span>
                    <small class="muted text note">
                      into {mailbox ?? (length === 1 ? "1 mailbox" : `${whole(length)} mailboxes`)}
                    </small>
                  </>
                ),
                State: (view) => <State {...view} />,
                Imported: ({ imported }) => whole(imported),
                Copies: ({ duplicates }) => whole(duplicates),
                Failed: ({ failed }) => whole(failed),
                Finished: ({ finishedAt }) => moment(finishedAt),
                Actions: (view) => (
                  <Actions view={view} onOpen={() => setOpenId(view.id === openId ? undefined : view.id)} />
                ),
              }}
            />
            {opened && <Failures {...opened} />}
          </>
        );
      }}
    </Load>
  );
}
