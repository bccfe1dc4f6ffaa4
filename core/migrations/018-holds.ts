import { createHash, randomUUID } from "node:crypto";
import { type Kysely, PostgresAdapter, sql } from "kysely";
import { key, partOf, required } from "./columns.ts";

/** Rows that give a right, with the columns that identify one. A right of the first kind can be given again. */
const RENEWABLE_ROWS = {
  grants: ["user_id", "mailbox_id"],
  group_grants: ["group_id", "mailbox_id"],
  group_members: ["group_id", "user_id"],
  reviewers: ["user_id", "mailbox_id"],
  chat_accounts: ["platform", "id", "user_id"],
};
const UNIQUE_ROWS = { users: ["id"], groups: ["id"], tokens: ["hash"], console_keys: ["hash"], link_codes: ["hash"] };
/** Columns that give a right: its name, the table, the row's key, the column, and the value that gives it. */
const FLAGS = [
  ["admin", "users", "id", "admin", 1],
  ["active", "users", "id", "deactivated", 0],
  ["training", "training_mailboxes", "mailbox_id", "opted_in", 1],
] as const;

interface Trigger {
  right: string;
  table: string;
  event: "insert" | "update" | "delete";
  columns: readonly string[];
  /** SQL conditions: for which rows it fires, and whether the right stands afterwards. */
  when?: string;
  stands: string;
}

/** Triggers see every way in which a right ends, cascades included, and queue it in the same transaction. */
async function queueInLedger(db: Kysely<unknown>, trigger: Trigger): Promise<void> {
  const { right, table, event, columns, when = "true", stands } = trigger;
  const isPostgres = db.getExecutor().adapter instanceof PostgresAdapter;
  const [name, object] = [`ledger_${right}_${event}`, isPostgres ? "json_build_object" : "json_object"];
  const row = columns.map((column) => `'${column}', ${event === "delete" ? "old" : "new"}.${column}`);
  const fields = `'kind', 'right', 'right', '${right}', 'row', ${object}(${row}), 'stands', cast(${stands} as integer)`;
  const insert = `insert into ledger_queue (entry) values (cast(${object}(${fields}) as text));`;
  const create = `create trigger ${name} after ${event} on ${table} for each row when (${when})`;
  const statements = isPostgres
    ? [
        `create function ${name}() returns trigger language plpgsql as $$ begin ${insert} return null; end $$`,
        `${create} execute function ${name}()`,
      ]
    : [`${create} begin ${insert} end`];
  for (const statement of statements) await sql.raw(statement).execute(db);
}

async function watchRights(db: Kysely<unknown>): Promise<void> {
  for (const [table, columns] of Object.entries({ ...RENEWABLE_ROWS, ...UNIQUE_ROWS })) {
    await queueInLedger(db, { right: table, table, columns, event: "delete", stands: "false" });
    if (table in RENEWABLE_ROWS)
      await queueInLedger(db, { right: table, table, columns, event: "insert", stands: "true" });
  }
  for (const [right, table, id, column, value] of FLAGS) {
    const [when, stands] = [`old.${column} <> new.${column}`, `new.${column} = ${value}`];
    await queueInLedger(db, { right, table, columns: [id], event: "update", when, stands });
  }
  const revoked = { table: "users", columns: ["id"], when: "old.revoked_at is distinct from new.revoked_at" };
  await queueInLedger(db, { ...revoked, right: "provider_tokens", event: "update", stands: "false" });
  const source = { table: "imports", columns: ["id"], when: "old.every_seconds is not null" };
  await queueInLedger(db, { ...source, right: "imports", event: "delete", stands: "false" });
}

/** Only the audit log knows whom earlier releases have erased. */
async function rememberErasedPeople(db: Kysely<unknown>): Promise<void> {
  const done = sql<{ created_at: number; details: string }>`
    select created_at, details from audit
    where outcome = 'done' and action in ('delete person', 'command') order by id desc`;
  for (const { created_at, details } of (await done.execute(db)).rows) {
    const { email, text = "" } = JSON.parse(details);
    const address: string | undefined = email ?? text.match(/^delete person (?:--yes )?(\S+@\S+)/)?.[1];
    if (!address) continue;
    const digest = createHash("sha256").update(address.trim().toLowerCase()).digest("hex");
    await sql`insert into erased_senders values (${digest}, ${created_at}) on conflict do nothing`.execute(db);
  }
}

export async function up(db: Kysely<unknown>): Promise<void> {
  const table = (name: string) => db.schema.createTable(name);
  for (const step of [
    table("holds")
      .addColumn("mailbox_id", "integer", partOf("mailboxes"))
      .addColumn("name", "text", required)
      .addPrimaryKeyConstraint("holds_key", ["mailbox_id", "name"]),
    table("erased_mail").addColumn("identity", "text", key),
    table("erased_senders").addColumn("digest", "text", key).addColumn("erased_at", "bigint", required),
    table("ledger_queue")
      .addColumn("id", "integer", (column) => column.primaryKey().autoIncrement())
      .addColumn("entry", "text", required),
    table("archive")
      .addColumn("id", "text", key)
      .addColumn("unconfirmed_restore", "text")
      .addColumn("purge_at", "bigint"),
  ])
    await step.execute();
  await sql`insert into holds (mailbox_id, name) select id, hold from mailboxes where hold is not null`.execute(db);
  await db.schema.alterTable("mailboxes").dropColumn("hold").execute();
  // The files of an install that has had mail may still hold what an earlier release deleted.
  await sql`insert into archive (id, purge_at) values (${randomUUID()}, (select min(0) from audit))`.execute(db);
  await rememberErasedPeople(db);
  await watchRights(db);
}
