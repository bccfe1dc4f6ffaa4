import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { PastAnswers as Past } from "../../api/past-answers.ts";
import type { OwnMailboxes } from "../../core/chat-schemas.ts";
import { Field, Form } from "../parts/actions.tsx";
import { useAsking } from "../parts/asking.tsx";
import { Load } from "../parts/data.tsx";
import { counted, moment } from "../parts/format.tsx";
import { Heading } from "../parts/heading.tsx";
import { atEmployeesPace, MailboxChoice, WithMailboxes } from "../parts/own-mailboxes.tsx";
import { PastAnswers } from "./history.tsx";
import "./ask.css";

const RECENT_ANSWERS = 3;
/** Counting mail is slow in a large archive. */
const RECOUNT_MS = 60_000;

/** How much there is to ask, and how fresh it is, so that "I don't know" about this morning's mail is no riddle. */
function Extent({ mailboxes }: OwnMailboxes): VNode {
  const sum = (key: "messages" | "waiting"): number => mailboxes.reduce((sum, mailbox) => sum + mailbox[key], 0);
  const [newest] = mailboxes
    .flatMap(({ newest }) => newest ?? [])
    .sort()
    .reverse();
  return (
    <p class="muted byline">
      Answers come from {counted(sum("messages"), "mail")} in{" "}
      {mailboxes.length === 1 ? `the mailbox ${mailboxes[0]?.name}` : `your ${mailboxes.length} mailboxes`}
      {newest && <>, up to {moment(newest)}</>}.{sum("waiting") > 0 && " Some are not searchable yet."}
    </p>
  );
}

function Asking({ mailboxes }: { mailboxes: string[] }): VNode {
  const { run, progress } = useAsking();
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // On a phone, the keyboard would cover the page.
    if (!matchMedia("(pointer: coarse)").matches) box.current?.querySelector("input")?.focus();
  }, []);
  return (
    <>
      <div ref={box} class="prompt">
        <Form<"question" | "mailbox"> submit="Ask" keeps run={run}>
          <Field label="Question" name="question" placeholder="When does the lease end?" wide />
          <MailboxChoice mailboxes={mailboxes} />
        </Form>
      </div>
      {progress}
      <Load<OwnMailboxes> from="/v1/me/mailboxes" againMs={() => RECOUNT_MS}>
        {(own) => <Extent {...own} />}
      </Load>
      <Load<Past> from={`/v1/answers?limit=${RECENT_ANSWERS}`} againMs={atEmployeesPace}>
        {({ rows }) =>
          rows.length > 0 && (
            <>
              <h2>You asked lately</h2>
              <PastAnswers answers={rows} />
            </>
          )
        }
      </Load>
    </>
  );
}

export const Ask = (): VNode => (
  <>
    <Heading>What do you want to know?</Heading>
    <WithMailboxes>{(mailboxes) => <Asking mailboxes={mailboxes} />}</WithMailboxes>
  </>
);
