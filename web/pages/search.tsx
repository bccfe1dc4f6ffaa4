import { Search as SearchIcon, SearchX } from "lucide-preact";
import { useState } from "preact/hooks";
import type { SearchPage } from "../../core/mail-schemas.ts";
import { timeZone } from "../client.ts";
import { wordsIn } from "../highlight.ts";
import { Load } from "../parts/data.tsx";
import { Empty } from "../parts/empty.tsx";
import { QueryInput } from "../parts/fields.tsx";
import { Heading } from "../parts/heading.tsx";
import { useKept } from "../parts/kept.ts";
import { MailRow } from "../parts/mail-row.tsx";
import { MailboxChoice, WithMailboxes } from "../parts/own-mailboxes.tsx";
import { Pager, rangeOf } from "../parts/pager.tsx";
import { WatchButton } from "./watches.tsx";
import "./search.css";

const PAGE_ROWS = 10;
const LISTS = { "": "Best matches", newest: "Every match, newest first", oldest: "Every match, oldest first" };
/** Each chip puts its filter in the query, where it shows how to type one. */
const CHIPS = {
  "from:me": "From me",
  "to:me": "To me",
  "has:attachment": "Has a file",
  "is:unanswered": "Not replied to",
  "-is:bulk": "From people",
  "newer_than:1w": "Past week",
  "newer_than:1m": "Past month",
  "newer_than:1y": "Past year",
};
const EXAMPLES = {
  "from:ann to:me": "By sender or recipient",
  '"deck oven" -quote': "With this phrase, and without that word",
  "subject:lease": "By subject",
  "filename:pdf": "By the name of an attached file",
  "after:2025-01-01 before:2025-04-01": "By date",
  "oven OR mixer": "With either word",
};

/** What the page's address holds, so that a search can be bookmarked and survives Back. */
type Query = Partial<Record<"q" | "list" | "mailbox" | "offset", string>>;

const encoded = (values: Record<string, string | undefined>): string =>
  `${new URLSearchParams(Object.entries(values).flatMap(([name, value]) => (value ? [[name, value]] : [])))}`;

function go(query: Query): void {
  location.hash = `/search/${encoded(query)}`;
}

const termsIn = (text: string): string[] => text.match(/(?:"[^"]*"|\S)+/g) ?? [];

/** The query with a filter added or taken out. One age takes the place of another. */
function toggled(text: string, filter: string): string {
  const isAge = (term: string): boolean => term.startsWith("newer_than:");
  const others = termsIn(text).filter((term) => term !== filter && !(isAge(term) && isAge(filter)));
  return (termsIn(text).includes(filter) ? others : [...others, filter]).join(" ");
}

function Results({ query, page }: { query: Query; page: SearchPage }) {
  const { results, listed, total, cut, notSearched } = page;
  const range = { offset: Number(query.offset ?? 0), shown: results.length, total: listed };
  const { q = "", mailbox } = query;
  const kind = total === null ? (listed === 1 ? "best match" : "best matches") : listed === 1 ? "match" : "matches";
  return (
    <>
      <div class="row small pager">
        <span class="muted byline" role="status">
          {results.length > 0 && `${rangeOf(range)} ${kind}`}
          {cut && ". To count them all, list every match."}
        </span>
        <WatchButton query={mailbox ? `(${q}) in:"${mailbox}"` : q} />
      </div>
      {notSearched.map(({ note }) => (
        <p class="callout warn byline" key={note}>
          {note}
        </p>
      ))}
      {!listed && (
        <Empty icon={SearchX} title="No mail found">
          <p>Try fewer words, or other ones.</p>
        </Empty>
      )}
      <ul class="mails">
        {results.map((mail) => (
          <MailRow key={mail.id} mail={mail} words={wordsIn(q)} />
        ))}
      </ul>
      <Pager {...range} size={PAGE_ROWS} onTurn={(offset) => go({ ...query, offset: `${offset || ""}` })} />
    </>
  );
}

const Examples = () => (
  <>
    <h2>Narrow a search down</h2>
    <dl class="operators">
      {Object.entries(EXAMPLES).map(([example, meaning]) => (
        <div key={example}>
          <dt>
            <code>{example}</code>
          </dt>
          <dd class="muted">{meaning}</dd>
        </div>
      ))}
    </dl>
  </>
);

function Searching({ query, mailboxes }: { query: Query; mailboxes: string[] }) {
  const { q, list = "", mailbox, offset } = query;
  const [text, setText] = useKept(`search ${q}`, q);
  const [repeats, setRepeats] = useState(0);
  function search(changes: Query): void {
    const next = { q: text.trim(), list, mailbox, ...changes };
    setText(undefined);
    if (encoded(next) === encoded(query)) setRepeats(repeats + 1);
    else go(next);
  }
  function onSubmit(event: SubmitEvent): void {
    event.preventDefault();
    search({});
  }
  const request = encoded({ q, mailbox, offset, timeZone, limit: `${PAGE_ROWS}`, sort: list, exact: list && "true" });
  return (
    <>
      <form class="search" onSubmit={onSubmit}>
        <div class="box">
          <QueryInput placeholder="Words, people or filters" value={text} onType={setText} />
          <button type="submit" aria-label="Search" title="Search">
            <SearchIcon />
          </button>
        </div>
        <div class="chips">
          <MailboxChoice mailboxes={mailboxes} value={mailbox} onChoose={(mailbox) => search({ mailbox })} />
          {Object.entries(CHIPS).map(([filter, label]) => (
            <button
              key={filter}
              type="button"
              class="chip"
              aria-pressed={termsIn(text).includes(filter)}
              onClick={() => search({ q: toggled(text, filter) })}
            >
              {label}
            </button>
          ))}
          <select
            class="chip"
            aria-label="List"
            value={list}
            onChange={({ currentTarget }) => search({ list: currentTarget.value })}
          >
            {Object.entries(LISTS).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </div>
      </form>
      {q ? (
        <Load<SearchPage> key={repeats} from={`/v1/search?${request}`}>
          {(page) => <Results query={query} page={page} />}
        </Load>
      ) : (
        <Examples />
      )}
    </>
  );
}

export function Search({ id }: { id: string }) {
  const query: Query = Object.fromEntries(new URLSearchParams(id));
  return (
    <>
      <Heading title={query.q ? `${query.q} · Search` : "Search"}>Search</Heading>
      <WithMailboxes>{(mailboxes) => <Searching query={query} mailboxes={mailboxes} />}</WithMailboxes>
    </>
  );
}
