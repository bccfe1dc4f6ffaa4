import { Inbox } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { UserSummary } from "../../core/chat-schemas.ts";
import { send } from "../client.ts";
import { Action } from "./actions.tsx";
import { Load } from "./data.tsx";
import { Empty } from "./empty.tsx";
import { Heading } from "./heading.tsx";

/** Everyone in the company may have a page open, so their pages refresh less often than an admin's. */
export const atEmployeesPace = (): number => 20_000;

function MailboxRequest() {
  const [isSent, setSent] = useState(false);
  return isSent ? (
    <p role="status">The admins have your request. Your mailbox will appear here.</p>
  ) : (
    <>
      <p>An admin can give you yours, and it will appear here.</p>
      <Action
        label="Request my mailbox"
        primary
        run={() => send("POST /v1/me/mailbox-request").then(() => setSent(true))}
      />
    </>
  );
}

/** Shows its content to a user who may read some mailbox. `title` heads the page for the others, if nothing else does. */
export const WithMailboxes = ({ title, children }: { title?: string; children(mailboxes: string[]): VNode }) => (
  <Load<UserSummary> from="/v1/me" againMs={({ mailboxes }) => mailboxes.length > 0 && atEmployeesPace()}>
    {({ mailboxes, admin }) =>
      mailboxes.length ? (
        children(mailboxes)
      ) : (
        <>
          {title && <Heading>{title}</Heading>}
          <Empty icon={Inbox} title="You have no mailbox yet">
            {admin ? (
              <p>
                Being an admin gives you none. Grants are under <a href="#/people">People</a>.
              </p>
            ) : (
              <MailboxRequest />
            )}
          </Empty>
        </>
      )
    }
  </Load>
);

interface MailboxChoiceProps {
  mailboxes: string[];
  /** Empty for all of them. */
  value?: string | undefined;
  onChoose(mailbox: string): void;
}

/** With one mailbox there is nothing to choose. */
export const MailboxChoice = ({ mailboxes, value = "", onChoose }: MailboxChoiceProps) =>
  mailboxes.length > 1 ? (
    <select
      class="chip"
      aria-label="Mailbox"
      value={value}
      onChange={({ currentTarget }) => onChoose(currentTarget.value)}
    >
      <option value="">All my mailboxes</option>
      {mailboxes.map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  ) : null;
