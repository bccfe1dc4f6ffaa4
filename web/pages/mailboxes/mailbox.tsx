// One mailbox: who reads it, its legal holds, and exports from it.
import type { VNode } from "preact";
import type { GroupSummary } from "../../../accounts/groups.ts";
import type { ListedUser } from "../../../accounts/users.ts";
import type { UserSummary } from "../../../core/chat-schemas.ts";
import type { MailboxSummary } from "../../../indexer/mailboxes.ts";
import { download, path, send } from "../../client.ts";
import { Action, Choice, Field, Form } from "../../parts/actions.tsx";
import { Load } from "../../parts/data.tsx";
import { whole } from "../../parts/format.tsx";
import { Table } from "../../parts/table.tsx";
import { Holds } from "./holds.tsx";

const INCOMPLETE = {
  running: "is not finished yet",
  paused: "is paused",
  stopped: "has stopped",
  cancelled: "was cancelled",
};

export const Size = ({ messages, waiting, incomplete }: MailboxSummary): VNode => (
  <>
    {whole(messages)}
    {waiting > 0 && ` (${whole(waiting)} not searchable yet)`}
    {incomplete && (
      <span class={`text mailbox-note ${incomplete.state === "running" ? "muted" : "bad"}`}>
        Incomplete: the import from {incomplete.origin} {INCOMPLETE[incomplete.state]}.
      </span>
    )}
  </>
);

export const Consent = ({ name, optedIn }: MailboxSummary): VNode => (
  <Action
    label={optedIn ? "Opt out" : "Opt in"}
    name={`Opt ${optedIn ? "out" : "in"}: ${name}`}
    sure={optedIn ? `This retires every adapter that trained on ${name}, for good. Go on?` : undefined}
    run={() => send(path`PUT /v1/admin/mailboxes/${name}/training`, { optedIn: !optedIn })}
  />
);

function Readers({ name, users, groups }: { name: string; users: ListedUser[]; groups: GroupSummary[] }): VNode {
  const granted = groups.filter(({ mailboxes }) => mailboxes.includes(name));
  const rows = [
    ...granted.map((group) => ({ who: `group:${group.name}`, through: [] as string[], note: "" })),
    ...users
      .filter(({ mailboxes }) => mailboxes.includes(name))
      .map(({ email, active }) => ({
        who: email,
        through: granted.flatMap((group) => (group.members.includes(email) ? [group.name] : [])),
        note: active ? "" : " (deactivated)",
      })),
  ];
  const others = [
    ...users.flatMap(({ email, active }) => (active ? [email] : [])),
    ...groups.map(({ name }) => `group:${name}`),
  ].filter((who) => !rows.some((row) => row.who === who));
  return (
    <>
      <Table
        rows={rows}
        keyOf={({ who }) => who}
        empty="Nobody can read it yet."
        columns={{
          Reader: ({ who, note }) => <span class="text">{who + note}</span>,
          Action: ({ who, through }) =>
            through.length ? (
              <span class="muted">Through the group {through.join(", ")}</span>
            ) : (
              <Action
                label="Revoke"
                name={`Revoke ${who}`}
                run={() => send(path`DELETE /v1/admin/grants/${who}/${name}`)}
              />
            ),
        }}
      />
      <Form<"who">
        submit="Grant"
        run={({ who }) =>
          who
            ? send(path`PUT /v1/admin/grants/${who}/${name}`)
            : Promise.reject(new Error("Choose whom to grant it to."))
        }
      >
        <Choice label="User or group" name="who" options={others} none="Choose…" />
      </Form>
      <p class="muted">
        Someone who is not listed is added under <a href="#/people">People</a>.
      </p>
    </>
  );
}

const Export = ({ name }: MailboxSummary): VNode => (
  <Load<UserSummary> from="/v1/me">
    {({ mailboxes }) =>
      mailboxes.includes(name) ? (
        <Form<"q" | "format">
          submit="Export"
          keeps
          run={({ q, format }) => {
            const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
            return download(
              path`/v1/admin/export?mailbox=${name}&q=${q}&format=${format}&timeZone=${timeZone}`,
              `${name}.${format}`,
            );
          }}
        >
          <Field label="Query (empty for all mail)" name="q" placeholder="from:ann after:2024-01-31" optional wide />
          <Choice label="Format" name="format" options={{ zip: "Zip, with a manifest", mbox: "mbox" }} />
        </Form>
      ) : (
        <p>
          Being an admin gives no right to read mail. To export, first grant the mailbox to yourself. The audit log
          records both.
        </p>
      )
    }
  </Load>
);

export const Mailbox = (mailbox: MailboxSummary): VNode => (
  <>
    <h2 class="text mailbox-name">{mailbox.name}</h2>
    <p>
      {mailbox.owner && <span class="text mailbox-note">Owner: {mailbox.owner}</span>}
      Mails: <Size {...mailbox} />
    </p>
    <h2>Who can read it</h2>
    <Load<{ users: ListedUser[] }> from="/v1/admin/users">
      {({ users }) => (
        <Load<{ groups: GroupSummary[] }> from="/v1/admin/groups">
          {({ groups }) => <Readers name={mailbox.name} users={users} groups={groups} />}
        </Load>
      )}
    </Load>
    <h2>Legal holds</h2>
    <Holds {...mailbox} />
    <h2>Export</h2>
    <Export {...mailbox} />
  </>
);
