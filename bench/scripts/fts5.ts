import Sqlite from "better-sqlite3";
import { loadMessages } from "../../indexer/message.ts";

const quoted = (word) => `"${word.replaceAll('"', '""')}"`;

/** An in-memory SQLite FTS5 index of these mailboxes, with Porter stems. */
export async function fts5Index(db, mailboxIds) {
  const index = new Sqlite(":memory:");
  index.exec(
    "create virtual table mail using fts5(subject, text, people, id unindexed, mailbox unindexed, date unindexed, tokenize = porter)",
  );
  const insert = index.prepare("insert into mail values (:subject, :text, :people, :id, :mailbox_id, :date)");
  const rows = db
    .selectFrom("messages")
    .select(["subject", "text", "correspondents", "id", "mailbox_id", "date"])
    .where("mailbox_id", "in", mailboxIds);
  for await (const row of rows.stream()) insert.run({ ...row, people: row.correspondents.replace(/"\w+":/g, "") });

  async function find(scope, words, operator, order) {
    if (!words.length) return [];
    const hits = index
      .prepare(
        `select id, snippet(mail, 1, '', '', '…', 15) as snippet from mail
         where mail match ? and mailbox = ? and date < ? order by ${order} limit 10`,
      )
      .all(words.map(quoted).join(` ${operator} `), scope.mailboxIds[0], scope.before ?? Number.MAX_SAFE_INTEGER);
    const messages = await loadMessages(
      db,
      scope,
      hits.map(({ id }) => id),
    );
    return messages.map((message, place) => ({ message, text: hits[place].snippet }));
  }
  return {
    anyKeyword: (scope, words) => find(scope, words, "OR", "bm25(mail, 2, 1)"),
    allKeywordsNewestFirst: (scope, words) => find(scope, words, "AND", "date desc"),
  };
}

export const wordsOf = (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [];

export const fts5Predictor = (index) => ({
  run: "SQLite FTS5 with BM25",
  async predict(question, { scope }) {
    const start = performance.now();
    const hits = await index.anyKeyword(scope, wordsOf(question));
    return { retrieved: hits.map(({ message }) => message.headerId), ms: Math.round(performance.now() - start) };
  },
});
