// Giving people mailboxes, and showing each way in which they have one.
import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { GroupSummary } from "../../../accounts/groups.ts";
import type { ListedUser } from "../../../accounts/users.ts";
import type { UserSummary } from "../../../core/chat-schemas.ts";
import { path, send } from "../../client.ts";
import { Action, Choice, Done, Form } from "../../parts/actions.tsx";
import { Load } from "../../parts/data.tsx";

export interface Everyone {
  users: ListedUser[];
  groups: GroupSummary[];
}

export const WithEveryone = ({ children }: { children(everyone: Everyone): ComponentChildren }) => (
  <Load<Pick<Everyone, "users">> from="/v1/admin/users">
    {({ users }) => (
      <Load<Pick<Everyone, "groups">> from="/v1/admin/groups">{({ groups }) => children({ users, groups })}</Load>
    )}
  </Load>
);

/** Asks first if `who` is the signed-in admin, or one of their groups. */
export async function mayGive(who: string, mailboxes: string[]): Promise<boolean> {
  const { email, groups } = await send<UserSummary>("GET /v1/me");
  if (!mailboxes.length || ![email, ...groups.map((name) => `group:${name}`)].includes(who)) return true;
  return confirm(`This lets you read mail in ${mailboxes.join(", ")}. The owner is told. Go on?`);
}

interface TagProps {
  children: string;
  /** What its button does, in words. */
  action: string;
  warning?: string;
  request: string;
}

/** A right or a member, with a button that takes it away. */
export const Removable = ({ children, action, warning = "", request }: TagProps) => (
  <span class="tag">
    <span class="text">{children}</span>
    <Action label={action} icon={X} iconOnly sure={`${action}? ${warning}`.trim()} run={() => send(request)} />
  </span>
);

type GrantProps = Record<"who" | "mailbox" | "label", string> & { warning?: string };

export const Grant = ({ who, mailbox, label, warning }: GrantProps) => (
  <Removable
    action={`Revoke the grant of ${mailbox} to ${who}`}
    warning={warning}
    request={path`DELETE /v1/admin/grants/${who}/${mailbox}`}
  >
    {label}
  </Removable>
);

export const mailboxesOf = ({ mailboxes, reviews }: ListedUser): string[] => [...new Set([...mailboxes, ...reviews])];

/** What comes through a group has no button, because it ends only with the group's grant or the membership. */
export function Ways({ user: { email, ways, reviews }, mailbox }: { user: ListedUser; mailbox: string }) {
  const own = ways.filter((way) => way.mailbox === mailbox);
  const groups = own.flatMap(({ group }) => group ?? []);
  const warning = groups.length ? `They will still read it, through ${groups.join(", ")}.` : "";
  return (
    <>
      {own.length > groups.length && <Grant who={email} mailbox={mailbox} label="Own grant" warning={warning} />}
      {groups.map((group) => (
        <span key={group} class="tag text">
          Through the group {group}
        </span>
      ))}
      {reviews.includes(mailbox) && (
        <Removable
          action={`End the right of ${email} to review ${mailbox}`}
          request={path`DELETE /v1/admin/users/${email}/reviews/${mailbox}`}
        >
          Reviewer
        </Removable>
      )}
    </>
  );
}

/** `mailboxes` are those to choose from, or the one that the page is about. */
export function GrantForm({ users, groups, mailboxes }: Everyone & { mailboxes: string[] | string }) {
  const [granted, setGranted] = useState<string>();
  async function grant({
    who,
    right,
    mailbox = `${mailboxes}`,
  }: Record<"who" | "right" | "mailbox", string>): Promise<void> {
    setGranted(undefined);
    if (right === "review" && !users.some(({ email, admin }) => admin && email === who))
      throw new Error("Only an admin can be a reviewer.");
    if (!(await mayGive(who, [mailbox]))) return;
    await send(
      right === "read"
        ? path`PUT /v1/admin/grants/${who}/${mailbox}`
        : path`PUT /v1/admin/users/${who}/reviews/${mailbox}`,
    );
    setGranted(`Granted ${who} the right to ${right} ${mailbox}.`);
  }
  const grantees = [
    ...users.flatMap(({ email, active }) => (active ? email : [])),
    ...groups.map(({ name }) => `group:${name}`),
  ];
  return (
    <>
      <Form submit="Grant" run={grant}>
        <Choice label="Who" name="who" options={grantees} />
        <Choice label="May" name="right" options={["read", "review"]} value="read" />
        {Array.isArray(mailboxes) && <Choice label="Mailbox" name="mailbox" options={mailboxes} />}
      </Form>
      <Done text={granted} />
      <p class="muted byline">
        A reviewer is an admin who may read a mailbox's training episodes while it is opted in. A mailbox's owner is
        told in chat of each new reader.
      </p>
    </>
  );
}
