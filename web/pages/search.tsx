import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { SearchPage } from "../../core/mail-schemas.ts";
import { timeZone } from "../client.ts";
import { wordsIn } from "../highlight.ts";
import { Choice, Field, Form } from "../parts/actions.tsx";
import { Load } from "../parts/data.tsx";
import { whole } from "../parts/format.tsx";
import { MailboxChoice, WithMailboxes } from "../parts/own-mailboxes.tsx";
import { Source } from "../parts/source.tsx";

const PAGE_ROWS = 10;
const LISTS = { newest: "Every match, newest first", oldest: "Every match, oldest first" };
const EXAMPLES = {
  "from:ann to:me": "By sender or recipient",
  '"deck oven" -quote': "With this phrase, and without that word",
  "subject:lease": "By subject",
  "has:attachment filename:pdf": "With an attached file",
  "after:2025-01-01 before:2025-04-01": "By date",
  "oven OR mixer": "With either word",
  "is:unanswered": "Mail to you that you have not replied to",
};

/** What the page's address holds, so that a search can be bookmarked and survives Back. */
type Query = Partial<Record<"q" | "list" | "mailbox" | "offset", string>>;

const encoded = (values: Record<string, string | undefined>): string =>
  `${new URLSearchParams(Object.entries(values).flatMap(([name, value]) => (value ? [[name, value]] : [])))}`;

function summaryOf({ results, total, cut }: SearchPage): string {
  if (!results.length) return "No mail found. Try fewer words, or other ones.";
  if (total !== null) return total === 1 ? "One mail matches." : `${whole(total)} mails match.`;
  return cut
    ? "More mails match than are listed here. Narrow the search, or list every match."
    : "These mails match best.";
}

function Results({ query }: { query: Query }): VNode {
  const { q = "", list, mailbox, offset } = query;
  const request = encoded({ q, mailbox, offset, timeZone, limit: `${PAGE_ROWS}`, sort: list, exact: list && "true" });
  const turn = (label: string, to: number): VNode => (
    <a class="button outline" href={`#/search/${encoded({ ...query, offset: to > 0 ? `${to}` : "" })}`}>
      {label}
    </a>
  );
  return (
    <Load<SearchPage> from={`/v1/search?${request}`}>
      {(page) => (
        <>
          <p class="muted" role="status">
            {summaryOf(page)}
          </p>
          {page.notSearched.map(({ note }) => (
            <p class="muted" key={note}>
              {note}
            </p>
          ))}
          {page.results.map((result) => (
            <Source key={result.id} source={result} words={wordsIn(q)} folded />
          ))}
          <div class="row small">
            {Number(offset) > 0 && turn("Previous page", Number(offset) - PAGE_ROWS)}
            {page.nextOffset !== null && turn("Next page", page.nextOffset)}
          </div>
        </>
      )}
    </Load>
  );
}

const Examples = (): VNode => (
  <>
    <p class="muted">Type some words, and narrow them down if you like:</p>
    <ul class="past">
      {Object.entries(EXAMPLES).map(([example, meaning]) => (
        <li key={example}>
          <code>{example}</code> <span class="muted">{meaning}</span>
        </li>
      ))}
    </ul>
  </>
);

function Searching({ id, mailboxes }: { id: string; mailboxes: string[] }): VNode {
  const query: Query = Object.fromEntries(new URLSearchParams(id));
  const [repeats, setRepeats] = useState(0);
  const box = useRef<HTMLDivElement>(null);
  // After Back, the fields show the search that the address names.
  useLayoutEffect(() => box.current?.querySelector("form")?.reset(), [id]);
  async function run(values: Query): Promise<void> {
    if (encoded(values) === id) setRepeats(repeats + 1);
    else location.hash = `/search/${encoded(values)}`;
  }
  return (
    <>
      <div ref={box} class="prompt">
        <Form submit="Search" keeps run={run}>
          <Field label="Query" name="q" value={query.q ?? ""} wide />
          <MailboxChoice mailboxes={mailboxes} value={query.mailbox} />
          <Choice label="List" name="list" value={query.list} options={LISTS} none="The best matches" />
        </Form>
      </div>
      {query.q ? <Results key={repeats} query={query} /> : <Examples />}
    </>
  );
}

export const Search = ({ id }: { id: string }): VNode => (
  <WithMailboxes>{(mailboxes) => <Searching id={id} mailboxes={mailboxes} />}</WithMailboxes>
);
