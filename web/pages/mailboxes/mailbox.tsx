// One mailbox: who reads it, how long it is kept, exports from it, and its deletion.
import { useState } from "preact/hooks";
import type { ExportCount } from "../../../api/routes/export.ts";
import type { UserSummary } from "../../../core/chat-schemas.ts";
import type { MailboxSummary } from "../../../indexer/mailboxes.ts";
import { path, send, timeZone } from "../../client.ts";
import { download } from "../../download.ts";
import { Action, Choice, Field, Form } from "../../parts/actions.tsx";
import { Load } from "../../parts/data.tsx";
import { counted, whole } from "../../parts/format.tsx";
import { FindingTable } from "../../parts/table.tsx";
import { type Everyone, Grant, GrantForm, mailboxesOf, Ways, WithEveryone } from "../people/grants.tsx";
import { Keeping } from "./keeping.tsx";

const INCOMPLETE = {
  running: "is not finished yet",
  paused: "is paused",
  stopped: "has stopped",
  cancelled: "was cancelled",
};

export const Size = ({ messages, waiting, incomplete }: MailboxSummary) => (
  <>
    {whole(messages)}
    {waiting > 0 && ` (${whole(waiting)} not searchable yet)`}
    {incomplete && (
      <span class={`text note ${incomplete.state === "running" ? "muted" : "bad"}`}>
        Incomplete: the import from {incomplete.origin} {INCOMPLETE[incomplete.state]}.
      </span>
    )}
  </>
);

export const Consent = ({ name, optedIn }: MailboxSummary) => (
  <Action
    label={optedIn ? "Opt out" : "Opt in"}
    name={`Opt ${optedIn ? "out" : "in"}: ${name}`}
    sure={optedIn ? `This retires every adapter that trained on ${name}, for good. Go on?` : undefined}
    run={() => send(path`PUT /v1/admin/mailboxes/${name}/training`, { optedIn: !optedIn })}
  />
);

function Readers({ name, users, groups }: Everyone & { name: string }) {
  const rows = [
    ...groups
      .filter(({ mailboxes }) => mailboxes.includes(name))
      .map((group) => ({
        who: `The group ${group.name}`,
        ways: <Grant who={`group:${group.name}`} mailbox={name} label="The group's grant" />,
      })),
    ...users
      .filter((user) => mailboxesOf(user).includes(name))
      .map((user) => ({
        who: user.email + (user.active ? "" : " (deactivated)"),
        ways: <Ways user={user} mailbox={name} />,
      })),
  ];
  return (
    <>
      <FindingTable
        rows={rows}
        find="Find a reader"
        wordsOf={({ who }) => [who]}
        keyOf={({ who }) => who}
        empty="Nobody can read it yet."
        columns={{
          Reader: ({ who }) => <span class="text">{who}</span>,
          How: ({ ways }) => <div class="tags">{ways}</div>,
        }}
      />
      <GrantForm users={users} groups={groups} mailboxes={name} />
    </>
  );
}

function Export({ name }: MailboxSummary) {
  const [count, setCount] = useState<ExportCount>();
  async function start({ q, format }: Record<"q" | "format", string>): Promise<void> {
    setCount(undefined);
    const query = path`?mailbox=${name}&q=${q}&format=${format}&timeZone=${timeZone}`;
    const found = await send<ExportCount>(`GET /v1/admin/export/count${query}`);
    if (found.total) download(`/v1/admin/export${query}`);
    setCount(found);
  }
  return (
    <>
      <Form submit="Export" keeps run={start}>
        <Field label="Query (empty for all mail)" name="q" placeholder="from:ann after:2024-01-31" optional wide />
        <Choice label="Format" name="format" options={{ zip: "Zip, with a manifest", mbox: "mbox" }} value="zip" />
      </Form>
      {count && (
        <div role="status" class="callout">
          {count.total
            ? `Your browser is saving ${counted(count.total, "mail")}.`
            : "No mail matches, so nothing was saved."}
          {count.notSearched.map(({ note }) => (
            <span key={note} class="warn text note">
              {note}
            </span>
          ))}
        </div>
      )}
    </>
  );
}

function Deletion({ name, messages, holds }: MailboxSummary) {
  async function remove({ typed }: Record<"typed", string>): Promise<void> {
    if (typed.trim().normalize() !== name) throw new Error("That is not its name, so nothing was deleted.");
    await send(path`DELETE /v1/admin/mailboxes/${name}`);
    location.hash = "/mailboxes";
  }
  if (holds.length) return <p>It cannot be deleted while it is on hold.</p>;
  return (
    <div class="danger">
      <p>
        This deletes its {counted(messages, "mail")} and the answers that came from them, and retires every adapter that
        trained on it. It cannot be undone.
      </p>
      <Form submit="Delete the mailbox" run={remove}>
        <Field label="Type its name" name="typed" />
      </Form>
    </div>
  );
}

export const Mailbox = (mailbox: MailboxSummary) => (
  <>
    <p>
      {mailbox.owner && <span class="text note">Owner: {mailbox.owner}</span>}
      Mails: <Size {...mailbox} />
    </p>
    <h2>Who can read it</h2>
    <WithEveryone>{(everyone) => <Readers name={mailbox.name} {...everyone} />}</WithEveryone>
    <Keeping {...mailbox} />
    <h2>Export</h2>
    <Load<UserSummary> from="/v1/me">
      {({ mailboxes }) =>
        mailboxes.includes(mailbox.name) ? (
          <Export {...mailbox} />
        ) : (
          <p>
            Being an admin gives no right to read mail. To export, first grant the mailbox to yourself. The audit log
            records both.
          </p>
        )
      }
    </Load>
    <h2>Delete</h2>
    <Deletion {...mailbox} />
  </>
);
