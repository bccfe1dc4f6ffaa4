import type { ListedUser } from "../../../accounts/users.ts";
import { path, send } from "../../client.ts";
import { Action } from "../../parts/actions.tsx";
import { Avatar } from "../../parts/avatar.tsx";
import { counted } from "../../parts/format.tsx";
import { FindingTable } from "../../parts/table.tsx";
import { mailboxesOf, Ways } from "./grants.tsx";
import { Secret } from "./secret.tsx";

const roleOf = ({ admin, active }: ListedUser): string =>
  [admin && "admin", !active && "deactivated"].filter(Boolean).join(", ");

async function erase(email: string): Promise<void> {
  const warning = `This deletes the account of ${email}, their questions, and all mail that they sent, from every mailbox. It cannot be undone.`;
  const typed = prompt(`${warning} Type the address to go on.`);
  if (typed === null) return;
  if (typed.trim() !== email) throw new Error("That is not the address, so nothing was deleted.");
  await send(path`DELETE /v1/admin/people/${email}`);
}

function Actions({ user: { email, admin, active }, isOnlyAdmin }: { user: ListedUser; isOnlyAdmin: boolean }) {
  const changing = (fields: object) => () => send("POST /v1/admin/users", { email, ...fields });
  return (
    <details class="manage">
      <summary aria-label={`Manage ${email}`}>Manage</summary>
      <div class="row">
        {active ? (
          <>
            <Secret
              label="Sign-in link"
              about={`This link signs ${email} in. It works once, within ten minutes.`}
              make={async () => (await send<{ url: string }>(path`POST /v1/admin/users/${email}/console-link`)).url}
            />
            <Secret
              label="New token"
              about={`The new token of ${email}. Copy it now: it is not shown again.`}
              make={async () => (await send<{ token: string }>(path`POST /v1/admin/users/${email}/tokens`)).token}
            />
          </>
        ) : (
          <>
            <Action
              label="Activate"
              sure={`Give ${email} their access back${admin ? ", as an admin" : ""}?`}
              run={changing({ active: true })}
            />
            <Action label="Erase" run={() => erase(email)} />
          </>
        )}
        <Action
          label="End tokens"
          sure={`End all tokens, sessions and chat links of ${email}, and those that they made for others?`}
          run={() => send(path`DELETE /v1/admin/users/${email}/tokens`)}
        />
        {active && !isOnlyAdmin && (
          <>
            <Action
              label={admin ? "End admin rights" : "Make admin"}
              sure={
                admin ? `Take admin rights from ${email}?` : `Make ${email} an admin, who can give anyone any mailbox?`
              }
              run={changing({ admin: !admin })}
            />
            <Action
              label="Deactivate"
              sure={`Deactivate ${email}, and end their tokens, sessions and chat links?`}
              run={changing({ active: false })}
            />
          </>
        )}
      </div>
    </details>
  );
}

export function Users({ users }: { users: ListedUser[] }) {
  const admins = users.filter(({ admin, active }) => admin && active);
  const isOnlyAdmin = (user: ListedUser): boolean => admins.length === 1 && admins[0] === user;
  return (
    <FindingTable
      rows={users}
      find="Find a user by their address, mailbox or role"
      wordsOf={(user) => [user.email, roleOf(user), ...mailboxesOf(user)]}
      keyOf={({ email }) => email}
      empty="There are none."
      columns={{
        User: (user) => (
          <div class="person">
            <Avatar name={user.email} />
            <div>
              <span class="text">{user.email}</span>
              <small class="muted note">
                {[isOnlyAdmin(user) ? "the only admin" : roleOf(user), user.tokens > 0 && counted(user.tokens, "token")]
                  .filter(Boolean)
                  .join(" · ")}
              </small>
            </div>
          </div>
        ),
        Mailboxes: (user) =>
          mailboxesOf(user).map((mailbox) => (
            <div key={mailbox} class="tags">
              <span class="text">{mailbox}</span>
              <Ways user={user} mailbox={mailbox} />
            </div>
          )),
        Actions: (user) => <Actions user={user} isOnlyAdmin={isOnlyAdmin(user)} />,
      }}
    />
  );
}
