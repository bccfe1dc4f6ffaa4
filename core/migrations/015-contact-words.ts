import type { Kysely } from "kysely";
import { required } from "./columns.ts";

const [MAX_WORDS, MAX_WORD_CHARACTERS, MAX_ADDRESS_CHARACTERS, ROWS_PER_STATEMENT] = [32, 48, 600, 2000];

interface Tables {
  mailboxes: { id: number };
  contacts: { mailbox_id: number; address: string; words: string };
  contact_words: { mailbox_id: number; word: string; address: string };
}

async function copyWords(db: Kysely<Tables>, mailboxId: number): Promise<void> {
  const contacts = await db.selectFrom("contacts").selectAll().where("mailbox_id", "=", mailboxId).execute();
  const rows = contacts
    .filter(({ address }) => address.length <= MAX_ADDRESS_CHARACTERS)
    .flatMap(({ mailbox_id, address, words }) => {
      const fitting = words.split(" ").filter(({ length }) => length && length <= MAX_WORD_CHARACTERS);
      return [...new Set(fitting)].slice(0, MAX_WORDS).map((word) => ({ mailbox_id, word, address }));
    });
  while (rows.length) await db.insertInto("contact_words").values(rows.splice(-ROWS_PER_STATEMENT)).execute();
}

export async function up(db: Kysely<Tables>): Promise<void> {
  await db.schema
    .createTable("contact_words")
    .addColumn("mailbox_id", "integer", required)
    .addColumn("word", "text", required)
    .addColumn("address", "text", required)
    .addPrimaryKeyConstraint("contact_words_key", ["mailbox_id", "word", "address"])
    .addForeignKeyConstraint(
      "contact_words_contact",
      ["mailbox_id", "address"],
      "contacts",
      ["mailbox_id", "address"],
      (key) => key.onDelete("cascade"),
    )
    .execute();
  await db.schema
    .createIndex("contact_words_by_contact")
    .on("contact_words")
    .columns(["mailbox_id", "address"])
    .execute();
  for (const { id } of await db.selectFrom("mailboxes").select("id").execute()) await copyWords(db, id);
  await db.schema.alterTable("contacts").dropColumn("words").execute();
}
