// Getting many golden questions at once: from a file, or from the teacher.
import type { GoldenUpload } from "../../../api/review/golden-upload.ts";
import type { GenerationView } from "../../../api/routes/requests.ts";
import { send } from "../../client.ts";
import { Field, Form } from "../../parts/actions.tsx";
import { CheckedUpload } from "../../parts/checked-upload.tsx";
import { moment, whole } from "../../parts/format.tsx";
import { isGoing, RequestProgress } from "./progress.tsx";

const LISTED_ROWS = 10;

const listed = (rows: string[]): string =>
  rows.slice(0, LISTED_ROWS).join(", ") + (rows.length > LISTED_ROWS ? ` and ${rows.length - LISTED_ROWS} more` : "");

const Findings = ({ report: { imported, updated, kept = [], unsupported } }: { report: GoldenUpload }) => (
  <ul>
    <li>New questions: {whole(imported)}</li>
    <li>Known questions that take the file's wording: {whole(updated)}</li>
    {kept.length > 0 && <li class="text">Edited or rejected here, and kept that way: {listed(kept)}</li>}
    {unsupported.length > 0 && (
      <li class="bad text">Their mail does not seem to support the answer: {listed(unsupported)}</li>
    )}
  </ul>
);

export const Upload = () => (
  <>
    <p>
      CSV, .xlsx or JSON lines, of at most 10 MB. A table needs the columns mailbox, question, answer and sources, which
      holds Message-IDs. An empty answer means that the mailbox has none. An export from this page is such a table.
    </p>
    <CheckedUpload<GoldenUpload> of="golden" label="File of questions">
      {(report) => <Findings report={report} />}
    </CheckedUpload>
  </>
);

const ENDINGS: Record<string, string> = {
  "no more mail": " It has now read all the opted-in mail.",
  tokens: " It stopped early, because few of its questions were good enough to keep.",
};

export const Generate = ({ latest }: GenerationView) => (
  <>
    <p>
      A model reads mail from the <a href="#/mailboxes">opted-in mailboxes</a> and writes questions about it. It can be
      wrong, so read a sample.
    </p>
    {latest?.state === "done" && latest.result ? (
      <p role="status">
        Questions written: {whole(latest.result.written)}. Mails read: {whole(latest.result.mails)}.
        {ENDINGS[latest.result.stoppedBy]} <span class="muted">({moment(latest.askedAt)})</span>
      </p>
    ) : (
      latest && !isGoing(latest) && <GenerationProgress latest={latest} />
    )}
    {!(latest && isGoing(latest)) && (
      <Form submit="Write them" keeps run={(values) => send("POST /v1/admin/generation", values)}>
        <Field label="Questions" name="questions" type="number" value="100" />
      </Form>
    )}
  </>
);

export const GenerationProgress = ({ latest }: { latest: NonNullable<GenerationView["latest"]> }) => (
  <RequestProgress request={latest} doing="Questions written" route="/v1/admin/generation" />
);
