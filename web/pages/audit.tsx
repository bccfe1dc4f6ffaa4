import { useState } from "preact/hooks";
import type { AuditEntry } from "../../accounts/audit.ts";
import { Choice, Field, Form, queryOf } from "../parts/actions.tsx";
import { moment } from "../parts/format.tsx";
import { PagedTable } from "../parts/table.tsx";

const PLACES: Record<string, string> = {
  console: "Web app",
  chat: "Chat",
  api: "API",
  terminal: "Terminal",
  directory: "Directory",
  worker: "Background",
};

export function Audit() {
  const [filter, setFilter] = useState("");
  return (
    <>
      <Form submit="Filter" keeps run={async (values) => setFilter(queryOf(values))}>
        <Field label="Words" name="q" type="search" placeholder="A person, a mailbox or an action" optional wide />
        <Choice
          label="Outcome"
          name="outcome"
          none="Any"
          options={{ done: "Done", refused: "Refused", failed: "Failed" }}
        />
      </Form>
      <PagedTable<AuditEntry>
        from={`/v1/admin/audit${filter && `?${filter}`}`}
        field="entries"
        keyOf={({ id }) => id}
        empty={filter ? "No entry matches." : "Nothing has been done yet."}
        columns={{
          "What happened": ({ sentence, outcome }) => (
            <span class={outcome === "done" ? "text" : "text bad"}>{sentence}</span>
          ),
          When: ({ at }) => moment(at),
          Where: ({ via }) => PLACES[via] ?? via,
        }}
        csv={{ file: "audit.csv", rowOf: (entry) => ({ ...entry, values: JSON.stringify(entry.values) }) }}
      />
    </>
  );
}
