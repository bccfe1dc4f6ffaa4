import { History as HistoryIcon, Lock, ThumbsDown, ThumbsUp, Trash2 } from "lucide-preact";
import type { PastAnswers } from "../../api/past-answers.ts";
import { path, send } from "../client.ts";
import { Action } from "../parts/actions.tsx";
import { Load } from "../parts/data.tsx";
import { Empty } from "../parts/empty.tsx";
import { moment } from "../parts/format.tsx";
import { atEmployeesPace } from "../parts/own-mailboxes.tsx";
import { Pager } from "../parts/pager.tsx";

const PAGE_ROWS = 20;

const Row = ({ id, question, answer, status, askedAt, vote }: PastAnswers["rows"][number]) => (
  <li class="mail-row">
    <div>
      <div class="muted byline">{moment(askedAt)}</div>
      {answer === null ? (
        <span class="muted">
          <Lock /> An answer from mail that you can no longer read
        </span>
      ) : (
        <>
          <a class="subject" href={path`#/answer/${id}`}>
            {question}
          </a>
          <p class="excerpt gist">{answer.replace(/ ?\[\d+\]/g, "")}</p>
        </>
      )}
      {status === "unknown" && <span class="badge warn">No answer</span>}
      {vote && (
        <span class={vote === "up" ? "badge good" : "badge bad"}>
          {vote === "up" ? <ThumbsUp /> : <ThumbsDown />} You said: {vote === "up" ? "right" : "wrong"}
        </span>
      )}
    </div>
  </li>
);

async function deleteHistory(): Promise<void> {
  await send("DELETE /v1/me/history");
  // Questions and corrections that were typed and not sent go too.
  sessionStorage.clear();
}

/** `id` is the number of the page, so that Back returns to it. */
export function History({ id }: { id: string }) {
  const offset = /^[1-9]\d{0,5}$/.test(id) ? PAGE_ROWS * (Number(id) - 1) : 0;
  function onTurn(offset: number): void {
    location.hash = `/answers/${offset / PAGE_ROWS + 1}`;
  }
  return (
    <Load<PastAnswers> from={`/v1/answers?limit=${PAGE_ROWS}&offset=${offset}`} againMs={atEmployeesPace}>
      {({ rows, total }) =>
        total ? (
          <>
            <div class="row small pager">
              <span class="muted byline">Your questions from here and from chat.</span>
              <Action
                label="Delete my history"
                icon={Trash2}
                sure="Delete all your questions, answers and votes, and the time zone that you set in chat? This cannot be undone."
                run={deleteHistory}
              />
            </div>
            <ul class="mails">
              {rows.map((row) => (
                <Row key={row.id} {...row} />
              ))}
            </ul>
            <Pager offset={offset} size={PAGE_ROWS} shown={rows.length} total={total} onTurn={onTurn} />
          </>
        ) : (
          <Empty icon={HistoryIcon} title="You have asked nothing yet">
            <a class="button" href="#/ask">
              Ask a question
            </a>
          </Empty>
        )
      }
    </Load>
  );
}
