import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { MailboxSummary } from "../../indexer/mailboxes.ts";
import { Load } from "../parts/data.tsx";
import { moment, whole } from "../parts/format.tsx";
import { Table } from "../parts/table.tsx";
import { Glossary } from "./mailboxes/glossary.tsx";
import { UnconfirmedRestore } from "./mailboxes/holds.tsx";
import { Imports } from "./mailboxes/imports.tsx";
import { AddMail } from "./mailboxes/intake.tsx";
import { Consent, Mailbox, Size } from "./mailboxes/mailbox.tsx";
import "./mailboxes.css";

const SHOWN_MAILBOXES = 25;

function List({ mailboxes }: { mailboxes: MailboxSummary[] }): VNode {
  const [filter, setFilter] = useState("");
  const matching = mailboxes.filter(({ name, owner, hold }) =>
    [name, owner, hold].join("\n").toLowerCase().includes(filter.trim().toLowerCase()),
  );
  return (
    <>
      {(filter || mailboxes.length > SHOWN_MAILBOXES) && (
        <label>
          Find a mailbox by its name, owner or hold
          <input type="search" value={filter} onInput={({ currentTarget }) => setFilter(currentTarget.value)} />
        </label>
      )}
      <Table
        rows={matching.slice(0, SHOWN_MAILBOXES)}
        keyOf={({ id }) => id}
        empty={filter ? "No mailbox matches." : "There are none yet. Upload a mail file, or add a source."}
        columns={{
          Mailbox: ({ id, name }) => (
            <a class="text" href={`#/mailboxes/${id}`}>
              {name}
            </a>
          ),
          Owner: ({ owner }) => owner && <span class="text">{owner}</span>,
          Mails: (mailbox) => <Size {...mailbox} />,
          "Last import": ({ importedAt }) => moment(importedAt),
          Kept: ({ hold, retentionDays }) =>
            hold ? <span class="text">On hold: {hold}</span> : retentionDays ? `${retentionDays} days` : "Forever",
          Training: ({ optedIn, split }) => (optedIn ? `Opted in${split ? ` (${split})` : ""}` : "No"),
          Action: (mailbox) => <Consent {...mailbox} />,
        }}
      />
      {mailboxes.length > 0 && (
        <p class="muted">
          {matching.length > SHOWN_MAILBOXES && `These are the first ${SHOWN_MAILBOXES} of ${whole(matching.length)}. `}
          Open a mailbox to grant it, export from it or place a hold.
        </p>
      )}
    </>
  );
}

const WithMailboxes = ({ children }: { children(mailboxes: MailboxSummary[]): VNode }): VNode => (
  <Load<{ mailboxes: MailboxSummary[] }> from="/v1/admin/mailboxes">{({ mailboxes }) => children(mailboxes)}</Load>
);

const One = ({ id }: { id: string }): VNode => (
  <>
    <a href="#/mailboxes">All mailboxes</a>
    <WithMailboxes>
      {(mailboxes) => {
        const mailbox = mailboxes.find((each) => `${each.id}` === id);
        return mailbox ? <Mailbox key={id} {...mailbox} /> : <p>There is no such mailbox. It may have been deleted.</p>;
      }}
    </WithMailboxes>
  </>
);

export const Mailboxes = ({ id }: { id: string }): VNode =>
  id ? (
    <One id={id} />
  ) : (
    <div class="mailboxes">
      <UnconfirmedRestore />
      <AddMail />
      <h2>Imports and sources</h2>
      <Imports />
      <h2>All mailboxes</h2>
      <WithMailboxes>{(mailboxes) => <List mailboxes={mailboxes} />}</WithMailboxes>
      <h2>Glossary</h2>
      <Glossary />
    </div>
  );
