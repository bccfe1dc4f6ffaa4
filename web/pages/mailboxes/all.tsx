import type { ComponentChildren } from "preact";
import type { MailboxSummary } from "../../../indexer/mailboxes.ts";
import { Load } from "../../parts/data.tsx";

export const WithAllMailboxes = ({ children }: { children(mailboxes: MailboxSummary[]): ComponentChildren }) => (
  <Load<{ mailboxes: MailboxSummary[] }> from="/v1/admin/mailboxes">{({ mailboxes }) => children(mailboxes)}</Load>
);
