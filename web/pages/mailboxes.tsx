import type { MailboxSummary } from "../../indexer/mailboxes.ts";
import { Avatar } from "../parts/avatar.tsx";
import { moment } from "../parts/format.tsx";
import { Heading } from "../parts/heading.tsx";
import { FindingTable } from "../parts/table.tsx";
import { WithAllMailboxes } from "./mailboxes/all.tsx";
import { Glossary } from "./mailboxes/glossary.tsx";
import { Imports } from "./mailboxes/imports.tsx";
import { AddMail } from "./mailboxes/intake.tsx";
import { UnconfirmedRestore } from "./mailboxes/keeping.tsx";
import { Consent, Mailbox, Size } from "./mailboxes/mailbox.tsx";

const listOf = (mailboxes: MailboxSummary[]) => (
  <>
    <FindingTable
      rows={mailboxes}
      find="Find a mailbox by its name, owner or hold"
      wordsOf={({ name, owner, hold }) => [name, owner, hold]}
      keyOf={({ id }) => id}
      empty="There are none yet. Upload a mail file, or add a source."
      columns={{
        Mailbox: ({ id, name, owner }) => (
          <div class="person">
            <Avatar name={name} />
            <div>
              <a class="text" href={`#/mailboxes/${id}`}>
                {name}
              </a>
              {owner !== name && <small class="muted text note">{owner}</small>}
            </div>
          </div>
        ),
        Mails: (mailbox) => <Size {...mailbox} />,
        "Last import": ({ importedAt }) => moment(importedAt),
        Kept: ({ hold, retentionDays }) =>
          hold ? (
            <span class="badge warn text">On hold: {hold}</span>
          ) : retentionDays ? (
            `${retentionDays} days`
          ) : (
            "Forever"
          ),
        Training: ({ optedIn, split }) =>
          optedIn ? <span class="badge good">Opted in{split && ` (${split})`}</span> : "No",
        Action: (mailbox) => <Consent {...mailbox} />,
      }}
    />
    {mailboxes.length > 0 && <p class="muted byline">Open a mailbox to grant, hold, export or delete it.</p>}
  </>
);

const One = ({ id }: { id: string }) => (
  <WithAllMailboxes>
    {(mailboxes) => {
      const mailbox = mailboxes.find((each) => `${each.id}` === id);
      return (
        <>
          <Heading>{mailbox?.name ?? "There is no such mailbox"}</Heading>
          {mailbox ? <Mailbox key={id} {...mailbox} /> : <p>It may have been deleted.</p>}
        </>
      );
    }}
  </WithAllMailboxes>
);

export const Mailboxes = ({ id }: { id: string }) =>
  id ? (
    <One id={id} />
  ) : (
    <>
      <Heading>Mailboxes</Heading>
      <UnconfirmedRestore />
      <AddMail />
      <h2>All mailboxes</h2>
      <WithAllMailboxes>{listOf}</WithAllMailboxes>
      <h2>Imports and sources</h2>
      <Imports />
      <h2>Glossary</h2>
      <Glossary />
    </>
  );
