import { path, send } from "../../client.ts";
import { Action, Field, Form } from "../../parts/actions.tsx";
import { Load } from "../../parts/data.tsx";
import { Table } from "../../parts/table.tsx";

export const Glossary = () => (
  <>
    <Load<{ terms: { term: string; meaning: string }[] }> from="/v1/admin/glossary">
      {({ terms }) => (
        <Table
          rows={terms}
          keyOf={({ term }) => term}
          empty="No term is defined. Search and answers use the company's own abbreviations from here."
          columns={{
            Term: ({ term }) => term,
            Meaning: ({ meaning }) => meaning,
            Action: ({ term }) => (
              <Action
                label="Remove"
                name={`Remove ${term}`}
                run={() => send(path`DELETE /v1/admin/glossary/${term}`)}
              />
            ),
          }}
        />
      )}
    </Load>
    <Form<"term" | "meaning">
      submit="Define"
      run={({ term, meaning }) => send(path`PUT /v1/admin/glossary/${term}`, { meaning })}
    >
      <Field label="Term" name="term" />
      <Field label="Meaning" name="meaning" wide />
    </Form>
  </>
);
