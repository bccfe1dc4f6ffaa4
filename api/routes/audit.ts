import { setImmediate as letOthersRun } from "node:timers/promises";
import * as z from "zod";
import { AuditEntry, AuditPage, listAudit } from "../../accounts/audit.ts";
import type { Database } from "../../core/database.ts";
import { route } from "../route.ts";

const SCANNED_AT_ONCE = 1000;

const AuditQuery = AuditPage.extend({
  q: z.string().max(200).default("").describe("Only entries whose sentence has all of these words."),
});

/** Sentences are not stored, so a search reads back from the newest entry until its page is full. */
async function search(db: Database, { q, limit, offset, ...page }: z.output<typeof AuditQuery>, signal: AbortSignal) {
  const words = q.toLowerCase().split(/\s+/);
  const found: AuditEntry[] = [];
  for (let { before } = page; found.length < offset + limit && !signal.aborted; await letOthersRun()) {
    const entries = await listAudit(db, { ...page, before, limit: SCANNED_AT_ONCE, offset: 0 });
    found.push(...entries.filter(({ sentence }) => words.every((word) => sentence.toLowerCase().includes(word))));
    if (entries.length < SCANNED_AT_ONCE) break;
    before = entries.at(-1)?.id;
  }
  return found.slice(offset, offset + limit);
}

export const AUDIT_ROUTE = route("GET /v1/admin/audit", "admin", {
  summary: "The audit log, the newest entry first",
  input: AuditQuery,
  output: z.object({ entries: z.array(AuditEntry) }),
  handle: async ({ db, input, signal }) => ({
    entries: await (input.q.trim() ? search(db, input, signal) : listAudit(db, input)),
  }),
});
