import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { path } from "../client.ts";
import { Action, FileField, Form } from "./actions.tsx";
import { upload } from "./uploads.tsx";

interface Props<Report> {
  /** What the file holds, which also ends the route's path. */
  of: "users" | "golden";
  label: string;
  children(report: Report): ComponentChildren;
}

/** A file of rows is checked first, and imported only once its reader has seen what that will do. */
export function CheckedUpload<Report>({ of, label, children }: Props<Report>) {
  const [last, setLast] = useState<{ file: File; report: Report; dryRun: boolean }>();
  async function sendFile(file: File, dryRun: boolean): Promise<void> {
    if (dryRun) setLast(undefined);
    const route = path`/v1/admin/uploads/${of}?file=${file.name}&dryRun=${`${dryRun}`}`;
    const done = dryRun ? "It was only checked. Nothing is imported." : "It is imported.";
    setLast({ file, dryRun, report: await upload<Report>(route, file, done) });
  }
  return (
    <div onChange={() => setLast(undefined)}>
      <Form<never, { file: File }> submit="Check the file" keeps run={({ file }) => sendFile(file, true)}>
        <FileField label={label} name="file" />
      </Form>
      {last && (
        <div role="status" class="callout">
          <b class="text">
            {last.file.name} is {last.dryRun ? "not imported yet" : "imported"}.
          </b>
          {children(last.report)}
          {last.dryRun && <Action label="Import" primary run={() => sendFile(last.file, false)} />}
        </div>
      )}
    </div>
  );
}
