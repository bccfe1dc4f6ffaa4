import { type Kysely, sql } from "kysely";
import { key, partOf, required } from "./columns.ts";

/** Each mailbox keeps the paths and addresses that have filled it, so that importing them again still reaches it. */
async function fillOrigins(db: Kysely<unknown>): Promise<void> {
  const { rows } = await sql<{ origin: string; options: string; tally: string }>`
    select origin, options, tally from imports join import_parts on import_id = imports.id
    where import_parts.mailbox_id is null and work not like '%"uploadedAs":%'`.execute(db);
  for (const { origin, options, tally } of rows)
    for (const name of new Set([JSON.parse(options).mailbox ?? [], JSON.parse(tally).mailboxes ?? []].flat()))
      await sql`insert into mailbox_origins (mailbox_id, name, origin)
        select id, name, ${origin} from mailboxes where name = ${name} on conflict do nothing`.execute(db);
}

export async function up(db: Kysely<unknown>): Promise<void> {
  const { schema } = db;
  const statements = [
    schema
      .createTable("mailbox_origins")
      .addColumn("mailbox_id", "integer", partOf("mailboxes"))
      .addColumn("name", "text", required)
      .addColumn("origin", "text", required)
      .addPrimaryKeyConstraint("mailbox_origins_key", ["name", "origin", "mailbox_id"]),
    schema
      .createTable("ocr_faults")
      .addColumn("languages", "text", key)
      .addColumn("cause", "text", required)
      .addColumn("tried_at", "bigint", required),
    schema.alterTable("imports").addColumn("directory_read_at", "bigint"),
    schema.alterTable("import_parts").addColumn("failing_since", "bigint"),
    schema.alterTable("tenant_members").addColumn("admitted", "integer", (column) => column.notNull().defaultTo(0)),
  ];
  for (const statement of statements) await statement.execute();
  await sql`update tenant_members set admitted = 1
    where active = 1 or offboarded = 1 or address in (select email from users)`.execute(db);
  await sql`update imports set directory_read_at = ${sql.lit(Date.now())}
    where origin in (select tenant from tenant_members)`.execute(db);
  await fillOrigins(db);
}
