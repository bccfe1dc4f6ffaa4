import type { Kysely } from "kysely";

const BATCH_EPISODES = 500;

type Episodes = { episodes: { id: string; user_id: number | null; record: string; conversation: string | null } };

/** The episode that each of people's episodes follows, by its id. */
async function readLinks(db: Kysely<Episodes>): Promise<Map<string, string | null>> {
  const asked = db.selectFrom("episodes").select(["id", "record"]).where("user_id", "is not", null).orderBy("id");
  const links = new Map<string, string | null>();
  for (let after = ""; ; ) {
    const rows = await asked.where("id", ">", after).limit(BATCH_EPISODES).execute();
    if (!rows.length) return links;
    for (const { id, record } of rows) {
      links.set(id, JSON.parse(record).follows ?? null);
      after = id;
    }
  }
}

/** Puts each stored answer in a conversation, which is named after the episode that began it. */
export async function up(db: Kysely<Episodes>): Promise<void> {
  await db.schema.alterTable("episodes").addColumn("conversation", "text").execute();
  const links = await readLinks(db);
  for (const id of links.keys()) {
    let conversation = id;
    for (let earlier = links.get(id); earlier; earlier = links.get(earlier)) conversation = earlier;
    await db.updateTable("episodes").set({ conversation }).where("id", "=", id).execute();
  }
  await db.schema
    .createIndex("episodes_by_conversation")
    .on("episodes")
    .columns(["user_id", "conversation", "created_at"])
    .execute();
}
