import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ListedUser } from "../../../accounts/users.ts";
import { path, send } from "../../client.ts";
import { Action } from "../../parts/actions.tsx";
import { whole } from "../../parts/format.tsx";
import { Table } from "../../parts/table.tsx";
import { removable, revoking } from "./removable.tsx";
import { Secret } from "./secret.tsx";

const SHOWN_AT_ONCE = 25;

const change = (email: string, fields: { admin?: boolean; active?: boolean }) =>
  send("POST /v1/admin/users", { email, ...fields });

const roleOf = ({ admin, active }: ListedUser): string =>
  [admin && "admin", !active && "deactivated"].filter(Boolean).join(", ");

function Actions({ user: { email, admin, active }, isOnlyAdmin }: { user: ListedUser; isOnlyAdmin: boolean }): VNode {
  const endTokens = (
    <Action
      label="End tokens"
      sure={`End all tokens, sessions and chat links of ${email}, and those that they made for others?`}
      run={() => send(path`DELETE /v1/admin/users/${email}/tokens`)}
    />
  );
  if (!active)
    return (
      <div class="row">
        <Action
          label="Activate"
          sure={`Give ${email} their access back${admin ? ", as an admin" : ""}?`}
          run={() => change(email, { active: true })}
        />
        {endTokens}
      </div>
    );
  return (
    <div class="row">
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
      {endTokens}
      {!isOnlyAdmin && (
        <>
          <Action
            label={admin ? "End admin rights" : "Make admin"}
            sure={
              admin ? `Take admin rights from ${email}?` : `Make ${email} an admin, who can give anyone any mailbox?`
            }
            run={() => change(email, { admin: !admin })}
          />
          <Action
            label="Deactivate"
            sure={`Deactivate ${email}, and end their tokens, sessions and chat links?`}
            run={() => change(email, { active: false })}
          />
        </>
      )}
    </div>
  );
}

export function Users({ users }: { users: ListedUser[] }): VNode {
  const [{ wanted, limit }, setView] = useState({ wanted: "", limit: SHOWN_AT_ONCE });
  const admins = users.filter(({ admin, active }) => admin && active);
  const isOnlyAdmin = (user: ListedUser): boolean => admins.length === 1 && admins[0] === user;
  const found = users.filter((user) =>
    [user.email, roleOf(user), ...user.mailboxes].join("\n").toLowerCase().includes(wanted),
  );
  return (
    <>
      <div class="row">
        <label class="wide">
          <span>Find among {whole(users.length)}</span>
          <input
            type="search"
            placeholder="An address, a mailbox or “admin”"
            onInput={({ currentTarget }) =>
              setView({ wanted: currentTarget.value.trim().toLowerCase(), limit: SHOWN_AT_ONCE })
            }
          />
        </label>
      </div>
      <Table
        rows={found.slice(0, limit)}
        keyOf={({ email }) => email}
        empty="Nobody matches."
        columns={{
          User: (user) => (
            <>
              {user.email} <small class="muted role">{isOnlyAdmin(user) ? "the only admin" : roleOf(user)}</small>
            </>
          ),
          Reads: ({ email, mailboxes }) => removable(mailboxes, email, revoking(email)),
          Reviews: ({ email, reviews }) =>
            removable(reviews, `the reviews of ${email}`, (mailbox) =>
              send(path`DELETE /v1/admin/users/${email}/reviews/${mailbox}`),
            ),
          Tokens: ({ tokens }) => tokens,
          Actions: (user) => <Actions user={user} isOnlyAdmin={isOnlyAdmin(user)} />,
        }}
      />
      {found.length > limit && (
        <button
          type="button"
          class="outline secondary"
          onClick={() => setView({ wanted, limit: limit + SHOWN_AT_ONCE })}
        >
          Show more of {whole(found.length)}
        </button>
      )}
    </>
  );
}
