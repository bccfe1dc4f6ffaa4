import type { VNode } from "preact";
import type { ChangeRow } from "../../../api/review/episodes.ts";
import { path } from "../../client.ts";
import { Load } from "../../parts/data.tsx";
import { guarded } from "../../parts/format.tsx";
import { Table } from "../../parts/table.tsx";

const CHANGES: Record<ChangeRow["change"], VNode> = {
  "newly wrong": <span class="badge bad">Newly wrong</span>,
  "no longer right": <span class="badge warn">No longer right</span>,
  "no longer wrong": <span class="badge">No longer wrong</span>,
  "newly right": <span class="badge good">Newly right</span>,
};

const NO_CHANGES = "It does as well on each test question as the model before it.";

export const linked = ({ episode, question }: Pick<ChangeRow, "episode" | "question">) => (
  <a href={path`#/group/${episode}`}>{guarded(question)}</a>
);

const ChangeTable = ({ rows, empty }: { rows: ChangeRow[]; empty: string }) => (
  <>
    <Table<ChangeRow>
      rows={rows}
      keyOf={({ episode }) => episode}
      empty={empty}
      columns={{
        Question: linked,
        ...(rows.some(({ text }) => text) && {
          Before: ({ text }) => text && guarded(text.before),
          After: ({ text }) => text && guarded(text.after),
          "Golden answer": ({ text }) => text && (text.golden === null ? <i>Unanswerable</i> : guarded(text.golden)),
        }),
        Change: ({ change }) => CHANGES[change],
      }}
    />
    {rows.some(({ text }) => !text) && <WhyHidden />}
  </>
);

/** The test questions that a run's adapter answers otherwise than the model before it. */
export const Changes = ({ from, empty = NO_CHANGES }: { from: string; empty?: string | undefined }) => (
  <>
    <h2>Answers that changed</h2>
    <Load<{ rows: ChangeRow[] }> from={from}>{({ rows }) => <ChangeTable rows={rows} empty={empty} />}</Load>
  </>
);

export const WhyHidden = () => (
  <p class="muted">
    Text from a mailbox is shown only with a grant on it, or to its reviewer. Both are under{" "}
    <a href="#/people">People</a>.
  </p>
);
