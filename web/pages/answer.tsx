import type { VNode } from "preact";
import type { AnswerView } from "../../api/past-answers.ts";
import type { CheckedCorrection } from "../../core/chat-schemas.ts";
import { splitAtLinks } from "../../core/links.ts";
import type { Feedback } from "../../core/schemas.ts";
import { path, send } from "../client.ts";
import { Action, Field, Form } from "../parts/actions.tsx";
import { useAsking } from "../parts/asking.tsx";
import { Load } from "../parts/data.tsx";
import { moment, seconds } from "../parts/format.tsx";
import { Heading } from "../parts/heading.tsx";
import { atEmployeesPace, MailboxChoice, WithMailboxes } from "../parts/own-mailboxes.tsx";
import { Source } from "../parts/source.tsx";

/** A list or a summary is set as running text. */
const MAX_SHORT_CHARACTERS = 80;

const Support = ({ id, correction }: { id: string; correction: string }): VNode => (
  <Load<CheckedCorrection> key={correction} from={path`/v1/answers/${id}/correction`}>
    {({ support }) => (
      <div role="status">
        <p>
          {support
            ? "This mail supports your correction, so it is used the next time you ask:"
            : "No mail supports your correction."}
        </p>
        {support && <Source source={support} words={[correction]} folded />}
      </div>
    )}
  </Load>
);

function Correction({ view: { id, question, follows, mailbox, correction, reason } }: { view: AnswerView }): VNode {
  const { run, progress } = useAsking();
  const askAgain = () => run({ question, follows: follows ?? undefined, mailbox: mailbox ?? undefined });
  return (
    <div class="correction">
      <Form<"correction" | "reason">
        submit="Save"
        keeps
        run={(values) => send(path`PUT /v1/answers/${id}/feedback`, { vote: "down", ...values })}
      >
        <Field label="The right answer (if you know it)" name="correction" value={correction ?? ""} optional wide />
        <Field label="What was wrong" name="reason" value={reason ?? ""} optional wide />
      </Form>
      {correction ? (
        <Support id={id} correction={correction} />
      ) : (
        reason && <p role="status">Thank you. That is noted.</p>
      )}
      <div class="row small">
        <Action label="Ask again without this answer" run={askAgain} />
      </div>
      {progress}
    </div>
  );
}

function Reply({ view }: { view: AnswerView }): VNode {
  const { id, answer, status, sources, vote, askedAt, ms } = view;
  const feedback = path`/v1/answers/${id}/feedback`;
  // The same thumb again must not wipe a correction.
  const thumb = (label: string, way: Feedback["vote"]): VNode => (
    <Action
      label={label}
      pressed={vote === way}
      run={async () => vote === way || send(`PUT ${feedback}`, { vote: way })}
    />
  );
  const isShort = status === "answered" && answer.length <= MAX_SHORT_CHARACTERS;
  return (
    <article class="reply" aria-label="Answer">
      <p class={isShort ? "text answer short" : "text answer"}>
        {splitAtLinks(answer).map((piece, at) =>
          at % 2 ? (
            <a key={at} href={piece} target="_blank" rel="noreferrer">
              {piece}
            </a>
          ) : (
            piece
          ),
        )}
      </p>
      <div class="row small votes">
        {sources.length > 0 && (
          <>
            {thumb("Right", "up")}
            {thumb("Wrong", "down")}
            {vote && <Action label="Take my vote back" run={() => send(`DELETE ${feedback}`)} />}
          </>
        )}
        <span class="muted byline">
          {moment(askedAt)} · {seconds(ms)}
        </span>
      </div>
      {vote === "down" && <Correction view={view} />}
    </article>
  );
}

function FollowUp({ view: { id, mailbox } }: { view: AnswerView }): VNode {
  const { run, progress } = useAsking();
  return (
    <WithMailboxes>
      {(mailboxes) => (
        <>
          <div class="prompt">
            <Form<"question" | "mailbox"> submit="Ask" keeps run={(asked) => run({ ...asked, follows: id })}>
              <Field label="Follow up, or ask another question" name="question" wide />
              <MailboxChoice mailboxes={mailboxes} value={mailbox} />
            </Form>
          </div>
          {progress}
        </>
      )}
    </WithMailboxes>
  );
}

function Exchange({ view }: { view: AnswerView }): VNode {
  const { question, answer, status, sources, earlier } = view;
  const isAnswered = status === "answered";
  return (
    <>
      {earlier.length > 0 && (
        <ol class="past earlier" aria-label="Earlier in this conversation">
          {earlier.map(({ id, question, answer }) => (
            <li key={id}>
              <a class="text" href={path`#/answer/${id}`}>
                {question}
              </a>
              <div class="muted text gist">{answer}</div>
            </li>
          ))}
        </ol>
      )}
      <div class="question">
        <Heading>{question}</Heading>
      </div>
      <Reply view={view} />
      <FollowUp view={view} />
      {sources.length > 0 && <h2>{isAnswered ? "The proof" : "These mails come closest"}</h2>}
      {sources.map((source, place) => (
        <Source
          key={source.id}
          source={source}
          mark={(isAnswered || /\[\d+\]/.test(answer)) && sources.length > 1 ? `[${place + 1}] ` : ""}
          words={isAnswered ? [answer.replace(/\s*\[\d+\]|\.$/g, "")] : []}
          folded
        />
      ))}
    </>
  );
}

export const AnswerPage = ({ id }: { id: string }): VNode => (
  <Load<AnswerView> key={id} from={path`/v1/answers/${id || "-"}`} againMs={atEmployeesPace}>
    {(view) => <Exchange view={view} />}
  </Load>
);
