import type { VNode } from "preact";
import type { PastAnswers as Past } from "../../api/past-answers.ts";
import { path, send } from "../client.ts";
import { Action } from "../parts/actions.tsx";
import { Load } from "../parts/data.tsx";
import { moment } from "../parts/format.tsx";
import { atEmployeesPace } from "../parts/own-mailboxes.tsx";

const PAGE_ROWS = 20;
const VOTES = { up: " · You said: right", down: " · You said: wrong" };

export const PastAnswers = ({ answers }: { answers: Past["rows"] }): VNode => (
  <ul class="past">
    {answers.map(({ id, question, answer, askedAt, vote }) => (
      <li key={id}>
        {answer === null ? (
          <div class="muted">A question to a mailbox that you can no longer read.</div>
        ) : (
          <>
            <a class="text" href={path`#/answer/${id}`}>
              {question}
            </a>
            <div class="text gist">{answer}</div>
          </>
        )}
        <div class="muted byline">
          {moment(askedAt)}
          {vote && VOTES[vote]}
        </div>
      </li>
    ))}
  </ul>
);

/** `id` is the number of the page, so that Back returns to it. */
export function History({ id }: { id: string }): VNode {
  const page = /^[1-9]\d{0,5}$/.test(id) ? Number(id) : 1;
  const from = `/v1/answers?limit=${PAGE_ROWS + 1}&offset=${PAGE_ROWS * (page - 1)}`;
  return (
    <Load<Past> from={from} againMs={atEmployeesPace}>
      {({ rows }) =>
        rows.length ? (
          <>
            <p class="muted">Your questions from here and from chat.</p>
            <PastAnswers answers={rows.slice(0, PAGE_ROWS)} />
            <div class="row small">
              {page > 1 && (
                <a class="button outline" href={`#/answers/${page - 1}`}>
                  Newer
                </a>
              )}
              {rows.length > PAGE_ROWS && (
                <a class="button outline" href={`#/answers/${page + 1}`}>
                  Older
                </a>
              )}
              <Action
                label="Delete my history"
                sure="Delete all your questions, answers and votes, and the time zone that you set in chat? This cannot be undone."
                run={() => send("DELETE /v1/me/history")}
              />
            </div>
          </>
        ) : (
          <p>
            There are none {page > 1 ? "this far back" : "yet"}. <a href="#/ask">Ask a question</a>.
          </p>
        )
      }
    </Load>
  );
}
