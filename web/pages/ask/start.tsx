import { Sparkles } from "lucide-preact";
import type { OwnMailboxes } from "../../../core/chat-schemas.ts";
import { Load } from "../../parts/data.tsx";
import { counted, moment } from "../../parts/format.tsx";
import { Heading } from "../../parts/heading.tsx";

/** Counting mail is slow in a large archive. */
const RECOUNT_MS = 60_000;

/** How much there is to ask, and how fresh it is, so that "I don't know" about this morning's mail is no riddle. */
function Extent({ mailboxes }: OwnMailboxes) {
  const sum = (key: "messages" | "waiting"): number => mailboxes.reduce((sum, mailbox) => sum + mailbox[key], 0);
  const newest = mailboxes
    .flatMap(({ newest }) => newest ?? [])
    .sort()
    .at(-1);
  return (
    <p class="muted text">
      Answers come from {counted(sum("messages"), "mail")} in{" "}
      {mailboxes.length === 1 ? `the mailbox ${mailboxes[0]?.name}` : `your ${mailboxes.length} mailboxes`}
      {newest && <>, up to {moment(newest)}</>}.{sum("waiting") > 0 && " Some are not searchable yet."}
    </p>
  );
}

/** A conversation before its first question. */
export const Start = ({ onAsk }: { onAsk(question: string): void }) => (
  <div class="start">
    <Heading title="New conversation">What do you want to know?</Heading>
    <Load<OwnMailboxes> from="/v1/me/mailboxes" againMs={() => RECOUNT_MS}>
      {(own) => <Extent {...own} />}
    </Load>
    <Load<{ questions: string[] }> from="/v1/me/examples" once>
      {({ questions }) => (
        <div class="examples">
          {questions.map((question) => (
            <button key={question} type="button" class="outline" onClick={() => onAsk(question)}>
              <Sparkles /> {question}
            </button>
          ))}
        </div>
      )}
    </Load>
  </div>
);
