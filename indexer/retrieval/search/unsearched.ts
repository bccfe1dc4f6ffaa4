// What a total cannot include, because Postbag has not read it.
import { counted } from "../../../core/counted.ts";
import type { Database } from "../../../core/database.ts";
import type { NotSearched } from "../../../core/mail-schemas.ts";
import { incompleteMailboxes } from "../../ingest/imports/incomplete.ts";
import { mailboxesWith } from "../../mailboxes.ts";
import { readMessages } from "../reading/rows.ts";
import type { Filter } from "./filter.ts";
import { idsWithUnreadFiles } from "./states.ts";

/** The mails that did not match, but whose headers do, and which have an attachment that might. */
async function countUnreadFiles(db: Database, filter: Filter, mailboxId: number, options: Options): Promise<number> {
  if (!filter.readsText) return 0;
  const { scope, period } = filter.restriction;
  const unread = await idsWithUnreadFiles(db, [mailboxId], period);
  const ids = [...unread].filter((id) => !options.matched.has(id));
  let count = 0;
  for await (const message of readMessages(db, scope, ids, options)) if (filter.acceptsHeaders(message)) count++;
  return count;
}

async function countFailures(db: Database, mailboxId: number): Promise<number> {
  const imports = db.selectFrom("import_mailboxes").select("import_id").where("mailbox_id", "=", mailboxId);
  const { count } = await db
    .selectFrom("import_failures")
    .innerJoin("import_parts", "import_parts.id", "part_id")
    .select(({ fn }) => fn.count<number>("name").distinct().as("count"))
    .where((eb) =>
      eb.or([eb("mailbox_id", "=", mailboxId), eb.and([eb("mailbox_id", "is", null), eb("import_id", "in", imports)])]),
    )
    .executeTakeFirstOrThrow();
  return count;
}

interface Options {
  matched: Set<string>;
  /** What `incompleteMailboxes` gave before the search began. */
  incomplete: Awaited<ReturnType<typeof incompleteMailboxes>>;
  signal?: AbortSignal | undefined;
}

export async function unsearchedBy(db: Database, filter: Filter, options: Options): Promise<NotSearched[]> {
  const mailboxes = await mailboxesWith(db, filter.restriction.scope.mailboxIds).orderBy("name").execute();
  const incomplete = new Map([...options.incomplete, ...(await incompleteMailboxes(db))]);
  const gaps: NotSearched[] = [];
  for (const { id, name: mailbox } of mailboxes) {
    const add = (reason: NotSearched["reason"], count: number | null, what: string): void => {
      if (count !== 0) gaps.push({ mailbox, reason, count, note: `Not searched in ${mailbox}: ${what}.` });
    };
    const state = incomplete.get(mailbox)?.state;
    if (state) add("import", null, `the mail that a ${state} import has not read`);
    const [failures, mails] = [await countFailures(db, id), await countUnreadFiles(db, filter, id, options)];
    add("failures", failures, `${counted(failures, "item")} that an import could not read`);
    const unread = `unread attachments of ${counted(mails, "mail")} that may match (see has:unreadable)`;
    add("attachments", mails, unread);
  }
  return gaps;
}
