import { Bell, BellOff, BellRing } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Matches, Watch } from "../../core/assistant-schemas.ts";
import { path, send, timeZone } from "../client.ts";
import { wordsIn } from "../highlight.ts";
import { Action, useWork } from "../parts/actions.tsx";
import { Failure, Load } from "../parts/data.tsx";
import { Empty } from "../parts/empty.tsx";
import { QueryInput } from "../parts/fields.tsx";
import { useKept } from "../parts/kept.ts";
import { MailRow } from "../parts/mail-row.tsx";
import { atEmployeesPace, WithMailboxes } from "../parts/own-mailboxes.tsx";

const watch = (query: string): Promise<Watch> => send("POST /v1/me/watches", { query, timeZone });

export function WatchButton({ query }: { query: string }) {
  const [watched, setWatched] = useState<string>();
  return watched === query ? (
    <a class="button outline" href="#/watches">
      <BellRing /> Watching
    </a>
  ) : (
    <Action label="Watch this search" icon={Bell} run={() => watch(query).then(() => setWatched(query))} />
  );
}

function NewWatch() {
  const [query, setQuery] = useKept("watch");
  const { busy, error, start } = useWork();
  async function onSubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (await start(() => watch(query))) setQuery(undefined);
  }
  return (
    <form onSubmit={onSubmit}>
      <p class="muted">New mail that matches a watch is listed here, and sent to you in chat.</p>
      <div class="box">
        <QueryInput placeholder="from:greg, or any search" value={query} onType={setQuery} />
        <button type="submit" aria-busy={busy}>
          <Bell /> Watch
        </button>
      </div>
      <Failure error={error} />
    </form>
  );
}

const Matched = () => (
  <Load<Matches> from="/v1/me/watches/matches" once>
    {({ mails }) => (
      <>
        <h2>Latest matches</h2>
        {!mails.length && <p class="muted">No new mail has matched yet.</p>}
        <ul class="mails">
          {mails.map((mail) => (
            <MailRow key={mail.id} mail={mail} words={mail.watches.flatMap(({ query }) => wordsIn(query))}>
              {mail.watches.map(({ id, query }) => (
                <span key={id} class="badge good">
                  <Bell /> {query}
                </span>
              ))}
            </MailRow>
          ))}
        </ul>
      </>
    )}
  </Load>
);

const List = ({ watches }: { watches: Watch[] }) => (
  <>
    <h2>You are watching for</h2>
    <ul class="mails">
      {watches.map(({ id, query }) => (
        <li key={id} class="mail-row entry">
          <div>
            <a class="subject" href={`#/search/${new URLSearchParams({ q: query })}`}>
              {query}
            </a>
          </div>
          <Action
            label="Stop"
            name={`Stop watching ${query}`}
            icon={BellOff}
            run={() => send(path`DELETE /v1/me/watches/${id}`)}
          />
        </li>
      ))}
    </ul>
    <Matched key={watches.length} />
  </>
);

export const Watches = () => (
  <WithMailboxes>
    {() => (
      <>
        <NewWatch />
        <Load<{ watches: Watch[] }> from="/v1/me/watches" againMs={atEmployeesPace}>
          {({ watches }) =>
            watches.length ? (
              <List watches={watches} />
            ) : (
              <Empty icon={Bell} title="You have no watches">
                <p>Type a query above, or press “Watch this search” on any search.</p>
              </Empty>
            )
          }
        </Load>
      </>
    )}
  </WithMailboxes>
);
