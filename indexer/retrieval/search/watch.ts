// A query as a test of new mail. It needs no index, and so works as soon as a mail is stored.
import type { Database } from "../../../core/database.ts";
import type { Asker } from "../../../core/scope.ts";
import { NEW_MAIL_MS } from "../../ingest/arrivals.ts";
import { type Test, testsOf } from "./conditions.ts";
import { checkExact, formatQuery, parseQuery } from "./syntax.ts";

/** Passes the mail that a search for the query, sorted by date, would list. */
export async function watchTestOf(db: Database, asker: Asker, query: string): Promise<Test> {
  const period = { start: Date.now() - NEW_MAIL_MS };
  return (await testsOf({ db, asker, matching: "stemmed", period, textTests: [] }, parseQuery(query))).all;
}

/** The query as it is understood. Throws if it cannot be watched, or would match all mail. */
export async function checkedWatchQuery(db: Database, asker: Asker, text: string): Promise<string> {
  const query = parseQuery(text);
  checkExact(query);
  const understood = formatQuery(query);
  await watchTestOf(db, asker, understood);
  return understood;
}
