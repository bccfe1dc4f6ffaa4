// Reads many mails, of any size, without holding up other requests.
import { sql } from "kysely";
import type { Database } from "../../../core/database.ts";
import type { Scope } from "../../../core/scope.ts";
import { type Correspondent, type Message, messageFromRow, messagesInScope } from "../../message.ts";
import { pacer } from "../pacing.ts";

const MAILS_PER_QUERY = 100;
/** A larger row is read in a query of its own. */
const SMALL_ROW_BYTES = 50_000;

export const recipientsOf = ({ to, cc, bcc }: Message): Correspondent[] => [...to, ...cc, ...bcc];

interface ReadOptions {
  /** Without it, a mail's text and that of its attachments are left empty. */
  withText?: boolean;
  signal?: AbortSignal | undefined;
}

/** The messages among `ids` that lie in the scope, in the order of `ids`, each with all the text that its row holds. */
export async function* readMessages(
  db: Database,
  scope: Scope,
  ids: readonly string[],
  { withText = false, signal }: ReadOptions = {},
): AsyncGenerator<Message> {
  const inScope = messagesInScope(db, scope);
  const rows = inScope
    .select(["id", "mailbox_id", "date", "header_id", "subject", "topic", "correspondents", "attachments"])
    .select(["bulk", "auto_reply", "conceals", "annotations"])
    .select(sql<string | null>`${withText ? sql.ref("hidden_text") : sql.lit(null)}`.as("hidden_text"))
    .select(sql<string>`${withText ? sql.ref("text") : sql.lit("")}`.as("text"))
    .select(sql<string | null>`${withText ? sql.ref("attachment_texts") : sql.lit(null)}`.as("attachment_texts"));
  const bytes = withText
    ? sql`octet_length(correspondents) + octet_length(text) + coalesce(octet_length(attachment_texts), 0)`
    : sql`octet_length(correspondents)`;
  const pause = pacer(signal);

  for (let start = 0; start < ids.length; start += MAILS_PER_QUERY) {
    const some = ids.slice(start, start + MAILS_PER_QUERY);
    const smallRows = await rows.where("id", "in", some).where(bytes, "<=", SMALL_ROW_BYTES).execute();
    const small = new Map(smallRows.map((row) => [row.id, row]));
    const rest = some.filter((id) => !small.has(id));
    const largeRows = rest.length ? await inScope.select("id").where("id", "in", rest).execute() : [];
    const large = new Set(largeRows.map(({ id }) => id));
    for (const id of some) {
      const row = large.has(id) ? await rows.where("id", "=", id).executeTakeFirst() : small.get(id);
      if (row) yield messageFromRow(row);
      await pause();
    }
  }
}
