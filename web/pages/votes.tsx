import { CircleHelp, ThumbsDown, ThumbsUp } from "lucide-preact";
import { useState } from "preact/hooks";
import type { UnansweredRow, VoteRow } from "../../api/review/votes.ts";
import { path, send } from "../client.ts";
import { Action, Field, Form } from "../parts/actions.tsx";
import { Empty } from "../parts/empty.tsx";
import { guarded, moment } from "../parts/format.tsx";
import { PagedTable } from "../parts/table.tsx";
import { Passage } from "./review/passage.tsx";

const WAITING = { "under way": "Being checked", "no trainer": "Waits for the trainer, which is not running" };

const WITHOUT_TASK = {
  "not opted in": "its mailbox is not opted in",
  "test split": "its mail is kept for testing",
  "no answer": "there was no answer",
};

/** What the next run would do with a vote. */
function Use({ waiting, unused, use: { name, words } }: VoteRow) {
  if (waiting) return <>{WAITING[waiting]}</>;
  if (name === "train") return <span class="badge good">In training</span>;
  if (name === "rejected") return <span class="badge">Rejected</span>;
  if (name === "review") return <>Not used: no mail supports the correction</>;
  return (
    <>{name === "validation" ? `Not trained on, but ${words}` : `Not used: ${unused ? WITHOUT_TASK[unused] : words}`}</>
  );
}

const Said = ({ by, text }: { by: string; text: string | null }) =>
  text ? (
    <div class="text">
      <span class="muted">{by}:</span> {text}
    </div>
  ) : null;

const Wording = ({ text }: { text: NonNullable<VoteRow["text"]> }) => (
  <>
    <b class="text">{text.question}</b>
    <Said by="Answer" text={text.answer} />
    <Said by="What was wrong" text={text.reason} />
    <Said by="The asker's correction" text={text.askersCorrection} />
    {text.review && <Said by={`Correction by ${text.review.by ?? "a reviewer"}`} text={text.correction} />}
    {text.support && <Passage source={text.support} />}
  </>
);

export function Votes() {
  const [editing, setEditing] = useState<string>();
  function wording({ episode, text }: VoteRow) {
    if (!text) return guarded(null);
    const save = ({ answer }: Record<"answer", string>) =>
      send(path`PUT /v1/admin/tasks/${episode}`, { answer, version: text.version }).then(() => setEditing(undefined));
    return (
      <>
        <Wording text={text} />
        {editing === episode && text.version && (
          <Form submit="Save" run={save}>
            <Field label="The right answer" name="answer" value={text.correction ?? undefined} wide />
          </Form>
        )}
      </>
    );
  }
  function actions({ episode, text, task }: VoteRow) {
    if (!text || !task) return null;
    if (task.state === "rejected" && editing !== episode)
      return <Action label="Restore" run={() => send(path`DELETE /v1/admin/tasks/${episode}/rejection`)} />;
    return (
      <div class="row">
        <button type="button" class="outline" onClick={() => setEditing(editing === episode ? undefined : episode)}>
          {editing === episode ? "Cancel" : "Correct"}
        </button>
        {text.review && (
          <Action
            label="Undo the correction"
            run={() => send(path`DELETE /v1/admin/tasks/${episode}/correction?version=${text.version ?? ""}`)}
          />
        )}
        <Action label="Reject" run={() => send(path`DELETE /v1/admin/tasks/${episode}`)} />
      </div>
    );
  }
  return (
    <PagedTable<VoteRow>
      from="/v1/admin/votes"
      keyOf={({ episode }) => episode}
      empty={
        <Empty icon={ThumbsUp} title="Nobody has voted yet">
          Each vote on an answer is listed here, with what training makes of it.
        </Empty>
      }
      columns={{
        "Question and answer": wording,
        Vote: ({ vote }) =>
          vote === "up" ? (
            <span class="badge good">
              <ThumbsUp /> Up
            </span>
          ) : (
            <span class="badge bad">
              <ThumbsDown /> Down
            </span>
          ),
        When: ({ at }) => moment(at),
        Use: (row) => <Use {...row} />,
        Actions: actions,
      }}
      csv={{
        file: "votes.csv",
        rowOf: ({ at, vote, task, use, text }) =>
          text && {
            at,
            vote,
            task: task?.state,
            use: use.name,
            question: text.question,
            answer: text.answer,
            correction: text.correction,
            reason: text.reason,
          },
      }}
    />
  );
}

export const Unanswered = () => (
  <PagedTable<UnansweredRow>
    from="/v1/admin/unanswered"
    empty={
      <Empty icon={CircleHelp} title="No question has gone without an answer">
        Those that do are listed here, so that you can see which mail is missing.
      </Empty>
    }
    columns={{ Question: ({ question }) => guarded(question), When: ({ at }) => moment(at) }}
    csv={{ file: "unanswered.csv", rowOf: (row) => (row.question === null ? null : row) }}
  />
);
