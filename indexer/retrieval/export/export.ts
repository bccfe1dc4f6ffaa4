// Every mail that matches a query, for a legal request.
import type { Asker } from "../../../core/scope.ts";
import type { Originals } from "../../ingest/originals/packs.ts";
import type { Archive } from "../archive.ts";
import { countMatches } from "../search/exact.ts";
import { checkExact, parseQuery } from "../search/syntax.ts";
import { FORMATS } from "./formats.ts";
import { exportedMails } from "./mails.ts";
import { Manifest } from "./manifest.ts";

export interface ExportRequest {
  /** Null matches all mail. */
  query: string | null;
  format: keyof typeof FORMATS;
  signal?: AbortSignal | undefined;
}

export async function startExport(stores: Originals & Archive, asker: Asker, { query, format, signal }: ExportRequest) {
  const parsed = parseQuery(query ?? "");
  if (query !== null) checkExact(parsed);
  const { matches, notSearched } = await countMatches(stores, asker, parsed, { sort: "oldest", signal });
  const ids = matches.map(({ id }) => id);
  const manifest = new Manifest(notSearched);
  return {
    total: ids.length,
    /** The mailboxes that have a match or, if none has, those that were searched. */
    mailboxIds: ids.length ? [...new Set(matches.map(({ mailboxId }) => mailboxId))] : asker.scope.mailboxIds,
    /** The mails are read as this is consumed, oldest first. */
    bytes: FORMATS[format](exportedMails(stores, asker.scope, ids), manifest),
    /** Complete once `bytes` has ended. A zip holds it already. */
    manifest,
  };
}
