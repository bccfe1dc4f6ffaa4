import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { GroupSummary } from "../../accounts/groups.ts";
import type { ListedUser } from "../../accounts/users.ts";
import type { UserSummary } from "../../core/chat-schemas.ts";
import type { MailboxSummary } from "../../indexer/mailboxes.ts";
import { path, send } from "../client.ts";
import { Action, Choice, Field, Form } from "../parts/actions.tsx";
import { Load } from "../parts/data.tsx";
import { whole } from "../parts/format.tsx";
import { Table } from "../parts/table.tsx";
import { AddUser, UploadUsers } from "./people/adding.tsx";
import { removable, revoking } from "./people/removable.tsx";
import { Users } from "./people/users.tsx";
import "./people/people.css";

/** A larger group is folded up. */
const SHOWN_MEMBERS = 10;

/** Asks first if `who` is the signed-in admin, or one of their groups. */
async function mayGive(who: string, mailboxes: string[]): Promise<boolean> {
  const { email, groups } = await send<UserSummary>("GET /v1/me");
  if (!mailboxes.length || ![email, ...groups.map((name) => `group:${name}`)].includes(who)) return true;
  return confirm(`This lets you read mail in ${mailboxes.join(", ")}. The owner is told. Go on?`);
}

function membersOf({ name, members }: GroupSummary): VNode | false {
  const all = removable(members, name, (email) => send(path`DELETE /v1/admin/groups/${name}/members/${email}`));
  if (members.length <= SHOWN_MEMBERS) return all;
  return (
    <details class="members">
      <summary>{whole(members.length)} members</summary>
      {all}
    </details>
  );
}

const Groups = ({ groups, emails }: { groups: GroupSummary[]; emails: string[] }): VNode => (
  <>
    <Table
      rows={groups}
      keyOf={({ name }) => name}
      empty="There are none. A group makes a shared mailbox one grant."
      columns={{
        Group: ({ name }) => name,
        Members: membersOf,
        Reads: ({ name, mailboxes }) => removable(mailboxes, name, revoking(`group:${name}`)),
        Action: ({ name }) => (
          <Action
            label="Delete"
            sure={`Delete ${name} and its grants?`}
            run={() => send(path`DELETE /v1/admin/groups/${name}`)}
          />
        ),
      }}
    />
    <Form<"group" | "email">
      submit="Add member"
      run={async ({ group, email }) => {
        const { mailboxes = [] } = groups.find(({ name }) => name === group.trim().toLowerCase()) ?? {};
        if (await mayGive(email, mailboxes)) await send(path`PUT /v1/admin/groups/${group}/members/${email}`);
      }}
    >
      <Field label="Group" name="group" />
      <Choice label="Member" name="email" options={emails} />
    </Form>
  </>
);

function Grants({ grantees }: { grantees: string[] }): VNode {
  const [granted, setGranted] = useState<string>();
  async function grant({ who, right, mailbox }: Record<"who" | "right" | "mailbox", string>): Promise<void> {
    setGranted(undefined);
    if (!(await mayGive(who, [mailbox]))) return;
    await send(
      right === "read"
        ? path`PUT /v1/admin/grants/${who}/${mailbox}`
        : path`PUT /v1/admin/users/${who}/reviews/${mailbox}`,
    );
    setGranted(`Granted ${who} the right to ${right} ${mailbox}.`);
  }
  return (
    <Load<{ mailboxes: MailboxSummary[] }> from="/v1/admin/mailboxes">
      {({ mailboxes }) => (
        <>
          <p class="muted">
            A reviewer is an admin who may read a mailbox's training episodes while it is opted in. A mailbox's owner is
            told in chat of each new reader.
          </p>
          <Form submit="Grant" keeps run={grant}>
            <Choice label="Who" name="who" options={grantees} />
            <Choice label="May" name="right" options={["read", "review"]} />
            <Choice label="Mailbox" name="mailbox" options={mailboxes.map(({ name }) => name)} />
          </Form>
          {granted && <p role="status">{granted}</p>}
        </>
      )}
    </Load>
  );
}

export const People = (): VNode => (
  <Load<{ users: ListedUser[] }> from="/v1/admin/users">
    {({ users }) => (
      <Load<{ groups: GroupSummary[] }> from="/v1/admin/groups">
        {({ groups }) => (
          <>
            <AddUser users={users} />
            <UploadUsers />
            <h2>Grants</h2>
            <Grants grantees={[...users.map(({ email }) => email), ...groups.map(({ name }) => `group:${name}`)]} />
            <h2>Users</h2>
            <Users users={users} />
            <h2>Groups</h2>
            <Groups groups={groups} emails={users.map(({ email }) => email)} />
          </>
        )}
      </Load>
    )}
  </Load>
);
