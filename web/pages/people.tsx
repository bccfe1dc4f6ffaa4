import { useState } from "preact/hooks";
import type { GroupSummary } from "../../accounts/groups.ts";
import type { UserImport } from "../../accounts/user-import.ts";
import { path, send } from "../client.ts";
import { Action, Choice, Done, Field, Form } from "../parts/actions.tsx";
import { CheckedUpload } from "../parts/checked-upload.tsx";
import { whole } from "../parts/format.tsx";
import { Openers } from "../parts/openers.tsx";
import { Table } from "../parts/table.tsx";
import { WithAllMailboxes } from "./mailboxes/all.tsx";
import { type Everyone, Grant, GrantForm, mayGive, Removable, WithEveryone } from "./people/grants.tsx";
import { Users } from "./people/users.tsx";

/** A larger group is folded up. */
const SHOWN_MEMBERS = 10;

function AddUser({ users }: Everyone) {
  const [added, setAdded] = useState<string>();
  async function add({ email, role }: Record<"email" | "role", string>): Promise<void> {
    setAdded(undefined);
    const known = users.find((user) => user.email === email.trim().toLowerCase());
    if (known) throw new Error(`${known.email} is a user already, so nothing was changed. Their row is under Users.`);
    // Never `admin: false`, which would demote an admin whom a colleague has only just added.
    await send("POST /v1/admin/users", { email, admin: role === "admin" || undefined });
    setAdded(email);
  }
  return (
    <>
      <Form submit="Add user" run={add}>
        <Field label="Address" name="email" wide />
        <Choice label="Role" name="role" options={["user", "admin"]} value="user" />
      </Form>
      <Done text={added && `Added ${added}. Grant them a mailbox next.`} />
    </>
  );
}

const UploadUsers = () => (
  <>
    <p>
      CSV or .xlsx, of up to 10 MB, with the column <b>email</b>, and optionally <b>mailbox</b> and <b>group</b>.
    </p>
    <CheckedUpload<UserImport> of="users" label="File of users">
      {({ summary }) => <p class="text">{summary}</p>}
    </CheckedUpload>
  </>
);

function membersOf({ name, members }: GroupSummary) {
  const all = (
    <div class="tags">
      {members.map((email) => (
        <Removable
          key={email}
          action={`Take ${email} out of ${name}`}
          request={path`DELETE /v1/admin/groups/${name}/members/${email}`}
        >
          {email}
        </Removable>
      ))}
    </div>
  );
  if (members.length <= SHOWN_MEMBERS) return all;
  return (
    <details>
      <summary>{whole(members.length)} members</summary>
      {all}
    </details>
  );
}

const Groups = ({ groups, users }: Everyone) => (
  <>
    <Table
      rows={groups}
      keyOf={({ name }) => name}
      empty="There are none. A group makes a shared mailbox one grant."
      columns={{
        Group: ({ name }) => <span class="text">{name}</span>,
        Members: membersOf,
        Reads: ({ name, mailboxes }) => (
          <div class="tags">
            {mailboxes.map((mailbox) => (
              <Grant key={mailbox} who={`group:${name}`} mailbox={mailbox} label={mailbox} />
            ))}
          </div>
        ),
        Action: ({ name }) => (
          <Action
            label="Delete"
            name={`Delete ${name}`}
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
      <Choice label="Member" name="email" options={users.map(({ email }) => email)} />
    </Form>
  </>
);

export const People = () => (
  <WithEveryone>
    {(everyone) => (
      <>
        <Openers forms={{ "Add a user": () => <AddUser {...everyone} />, "Upload a file of users": UploadUsers }} />
        <h2>Grants</h2>
        <WithAllMailboxes>
          {(mailboxes) => <GrantForm {...everyone} mailboxes={mailboxes.map(({ name }) => name)} />}
        </WithAllMailboxes>
        <h2>Users</h2>
        <Users users={everyone.users} />
        <h2>Groups</h2>
        <Groups {...everyone} />
      </>
    )}
  </WithEveryone>
);
