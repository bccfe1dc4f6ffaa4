import { useState } from "preact/hooks";
import type { GoldenRow } from "../../api/review/golden.ts";
import type { GenerationView } from "../../api/routes/requests.ts";
import { path, send } from "../client.ts";
import { Action, Choice, Field, Form, queryOf } from "../parts/actions.tsx";
import { Load } from "../parts/data.tsx";
import { guarded } from "../parts/format.tsx";
import { Openers } from "../parts/openers.tsx";
import { WithMailboxes } from "../parts/own-mailboxes.tsx";
import { PagedTable } from "../parts/table.tsx";
import { Checkup } from "./checkup.tsx";
import { WithAllMailboxes } from "./mailboxes/all.tsx";
import { GoldenEditor, NewGolden } from "./review/golden-editor.tsx";
import { Generate, GenerationProgress, Upload } from "./review/golden-intake.tsx";
import { Passage } from "./review/passage.tsx";
import { isGoing, watchWhileGoing } from "./review/progress.tsx";

const SPLITS: Record<string, string> = { train: "Training", validation: "Validation", test: "Testing" };
const KINDS = {
  missed: "Missed in the last checkup",
  written: "Added here",
  imported: "Uploaded",
  generated: "Generated",
  edited: "Edited",
  rejected: "Rejected",
};

const Adding = ({ latest }: GenerationView) => (
  <>
    <Openers
      forms={{
        "Add a question": () => <WithMailboxes>{(mailboxes) => <NewGolden mailboxes={mailboxes} />}</WithMailboxes>,
        "Upload a file": Upload,
        Generate: () => <Generate latest={latest} />,
      }}
    />
    {latest && isGoing(latest) && (
      <article aria-label="Writing questions">
        <GenerationProgress latest={latest} />
      </article>
    )}
  </>
);

const Filters = ({ onChange }: { onChange(query: string): void }) => (
  <WithAllMailboxes>
    {(mailboxes) => (
      <Form submit="Search" keeps run={async (values) => onChange(queryOf(values))}>
        <Field label="Words" name="q" type="search" optional wide />
        <Choice label="In mailbox" name="mailbox" options={mailboxes.map(({ name }) => name)} none="Any" />
        <Choice label="Set aside for" name="split" options={SPLITS} none="Anything" />
        <Choice label="Show" name="only" options={KINDS} none="All but rejected" />
      </Form>
    )}
  </WithAllMailboxes>
);

/** A row that an upload reads back as the same question. It takes lists as JSON, and ignores `split` and `origin`. */
function csvRowOf({ id, mailbox, split, origin, text }: GoldenRow): object | null {
  if (!text) return null;
  const { question, answer, sources, query_date, time_zone, kind, must, max_words, wrong, history } = text.record;
  const json = (list: unknown) => list && JSON.stringify(list);
  return {
    ...{ id, mailbox, split, origin, question, answer, sources: json(sources), query_date, time_zone, kind },
    ...{ must: json(must), max_words, wrong, history: json(history) },
  };
}

const Wording = ({ text, missed }: { text: NonNullable<GoldenRow["text"]>; missed: boolean }) => (
  <>
    {guarded(text.question)} {text.answer ? <b class="text">{text.answer}</b> : <i>Unanswerable</i>}
    {text.askedOn && <small class="muted"> as of {text.askedOn}</small>}
    {!text.supported && <div class="bad">Its mail does not seem to support this answer.</div>}
    {missed && <div class="muted">Missed in the last checkup.</div>}
    {text.sources.map((source) => (
      <Passage key={source.id} source={source} />
    ))}
  </>
);

function Questions({ query }: { query: string }) {
  const [editing, setEditing] = useState<string>();
  // A question that was rejected here leaves the list, so its Undo stands above the list.
  const [rejected, setRejected] = useState<GoldenRow>();
  const restore = (id: string) => () =>
    send(path`DELETE /v1/admin/golden/${id}/rejection`).then(() => setRejected(undefined));
  function wording({ id, text, missed }: GoldenRow) {
    if (!text) return guarded(null);
    if (editing === id) return <GoldenEditor id={id} text={text} onDone={() => setEditing(undefined)} />;
    return <Wording text={text} missed={missed} />;
  }
  function actions(row: GoldenRow) {
    const { id, text } = row;
    if (!text) return null;
    if (row.rejected) return <Action label="Restore" run={restore(id)} />;
    return (
      <div class="row">
        <button type="button" class="outline" onClick={() => setEditing(editing === id ? undefined : id)}>
          {editing === id ? "Cancel" : "Edit"}
        </button>
        <Action label="Reject" run={() => send(path`DELETE /v1/admin/golden/${id}`).then(() => setRejected(row))} />
      </div>
    );
  }
  return (
    <>
      {rejected && (
        <div role="status" class="row small centred notice">
          <span class="text">Rejected: {rejected.text?.question}</span>
          <Action label="Undo" run={restore(rejected.id)} />
        </div>
      )}
      <PagedTable<GoldenRow>
        from={`/v1/admin/golden${query && `?${query}`}`}
        keyOf={({ id }) => id}
        empty={query ? "No golden question matches." : "There are none yet. Add, upload or generate some."}
        columns={{
          "Question and answer": wording,
          Mailbox: ({ mailbox }) => mailbox,
          "Set aside for": ({ split }) => SPLITS[split],
          Actions: actions,
        }}
        csv={{ file: "golden.csv", rowOf: csvRowOf }}
      />
    </>
  );
}

export function Golden() {
  const [query, setQuery] = useState("");
  return (
    <>
      <p class="muted">
        A golden question has a known answer and the mail that proves it. The model is measured and trained on these.
      </p>
      <Checkup />
      <Load<GenerationView> from="/v1/admin/generation" againMs={watchWhileGoing}>
        {(generation) => <Adding {...generation} />}
      </Load>
      <h2>The questions</h2>
      <Filters onChange={setQuery} />
      <Questions query={query} />
    </>
  );
}
