import { sql } from "kysely";
import * as z from "zod";
import type { Database } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { parse } from "../core/parse.ts";
import { findRow, updateRows } from "../core/statements.ts";
import { Incompleteness, incompleteMailboxes } from "./ingest/imports/incomplete.ts";
import { holdsByMailbox } from "./keeping.ts";

export const MailboxName = z
  .string()
  .trim()
  .normalize()
  .regex(/^[^\p{Cc}]{1,200}$/u, "must have 1 to 200 characters, on one line");

export const MailboxSummary = z.object({
  id: z.number(),
  name: z.string(),
  owner: z.string().nullable(),
  messages: z.number(),
  waiting: z.number().describe("Mails that are not searchable yet."),
  newest: z.string().nullable().describe("The date of its newest mail."),
  importedAt: z.string().nullable().describe("When an import or a sync last reached it."),
  incomplete: Incompleteness.nullable().describe("Why it has only part of its mail, if that is known."),
  hold: z.string().nullable().describe("The names of its legal holds, joined."),
  holds: z.array(z.string()),
  retentionDays: z.number().nullable(),
  optedIn: z.boolean(),
  split: z.string().nullable(),
});
export type MailboxSummary = z.output<typeof MailboxSummary>;

/** The id of the mailbox of this name, which is made if it is new. It keeps an owner that it has been given. */
export async function ensureMailbox(db: Database, givenName: string, owner?: string): Promise<number> {
  const name = parse(MailboxName, givenName, "The mailbox's name");
  const { id } = await db
    .insertInto("mailboxes")
    .values({ name, given_owner: owner })
    .onConflict((conflict) =>
      conflict.column("name").doUpdateSet({ given_owner: sql`coalesce(mailboxes.given_owner, excluded.given_owner)` }),
    )
    .returning("id")
    .executeTakeFirstOrThrow();
  return id;
}

/** Says who "I" is in a mailbox. It grants and revokes nothing. */
export async function setOwner(db: Database, id: number, owner: string): Promise<void> {
  await updateRows(db, "mailboxes", { id }, { given_owner: owner, contacts_stale: 1 });
}

export async function mailboxIdOf(db: Database, name: string): Promise<number> {
  const row = await findRow(db, "mailboxes", { name: name.trim().normalize() });
  if (row) return row.id;
  const cure = "`postbag mailboxes list` shows the mailboxes, and `postbag import` adds one.";
  throw new PostbagError("not_found", `There is no mailbox named "${name}". ${cure}`);
}

/** All mailboxes, or only these. */
export async function listMailboxes(db: Database, ids?: readonly number[]): Promise<MailboxSummary[]> {
  const waiting = await db
    .selectFrom("unindexed")
    .innerJoin("messages", "id", "message_id")
    .select(["mailbox_id", db.fn.countAll<number>().as("count")])
    .where("id", "in", db.selectFrom("unindexed").select("message_id"))
    .groupBy("mailbox_id")
    .execute();
  const rows = await db
    .selectFrom("mailboxes")
    .leftJoin("messages", "messages.mailbox_id", "mailboxes.id")
    .leftJoin("training_mailboxes", "training_mailboxes.mailbox_id", "mailboxes.id")
    .select(({ fn }) => [
      "opted_in",
      "split",
      "imported_at",
      "retention_days as retentionDays",
      "mailboxes.id",
      "name",
      fn.coalesce("given_owner", "inferred_owner").as("owner"),
      fn.count<number>("messages.mailbox_id").as("messages"),
      fn.max<number | null>("messages.date").as("newest"),
    ])
    .$if(ids !== undefined, (query) => query.where("mailboxes.id", "in", [0, ...(ids ?? [])]))
    .groupBy(["mailboxes.id", "opted_in", "split"])
    .orderBy("name")
    .execute();
  const incomplete = await incompleteMailboxes(db);
  const holds = await holdsByMailbox(db);
  return rows.map(({ opted_in, newest, imported_at, ...row }) => ({
    ...row,
    incomplete: incomplete.get(row.name) ?? null,
    holds: holds.get(row.id) ?? [],
    hold: holds.get(row.id)?.join("; ") ?? null,
    optedIn: Boolean(opted_in),
    newest: newest === null ? null : new Date(newest).toISOString(),
    importedAt: imported_at === null ? null : new Date(imported_at).toISOString(),
    waiting: waiting.find(({ mailbox_id }) => mailbox_id === row.id)?.count ?? 0,
  }));
}

/** The query for these mailboxes. The id 0 is there because an empty list is not valid SQL everywhere. */
export const mailboxesWith = (db: Database, ids: readonly number[]) =>
  db
    .selectFrom("mailboxes")
    .selectAll()
    .where("id", "in", [0, ...ids]);
