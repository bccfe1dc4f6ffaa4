import { type Kysely, sql } from "kysely";
import { entryOf } from "./017-worded-audit.ts";

const ENTRIES_AT_ONCE = 1000;

interface Stored {
  audit: { id: number; via: string; action: string; details: string };
  groups: { id: number; title: string };
  scim_groups: { group_id: number; attributes: string };
}

async function splitAuditEntries(db: Kysely<Stored>): Promise<void> {
  const entries = db.selectFrom("audit").select(["id", "via", "action"]).orderBy("id").limit(ENTRIES_AT_ONCE);
  for (
    let page = await entries.execute();
    page.length;
    page = await entries.where("id", ">", page.at(-1)?.id ?? 0).execute()
  )
    for (const { id, via, action: text } of page) {
      const { action, values } = entryOf(text, via);
      await db
        .updateTable("audit")
        .set({ action, details: JSON.stringify(values) })
        .where("id", "=", id)
        .execute();
    }
}

export async function up(db: Kysely<Stored>): Promise<void> {
  const statements = [
    "alter table audit add column details text not null default '{}'",
    "alter table users add column claimed_at bigint",
    "alter table users add column revoked_at bigint",
    "alter table groups add column title text",
    "create unique index groups_by_title on groups (title)",
    // Every request looks up its user's groups.
    "create index group_members_by_user on group_members (user_id)",
    `update users set claimed_at = signed_in.latest from (
      select actor, max(created_at) as latest from audit
      where action = 'sign in with the company''s provider' and outcome = 'done' group by actor
    ) as signed_in where signed_in.actor = users.email`,
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
  for (const { group_id, attributes } of await db.selectFrom("scim_groups").selectAll().execute()) {
    const title = `${JSON.parse(attributes).displayName}`.trim().normalize().toLowerCase().replace(/\s+/g, " ");
    await db.updateTable("groups").set({ title }).where("id", "=", group_id).execute();
  }
  await splitAuditEntries(db);
}
