import * as z from "zod";
import { PostbagError } from "../../core/errors.ts";
import { NotSearched } from "../../core/mail-schemas.ts";
import { originalsOf } from "../../indexer/ingest/originals/store.ts";
import { startExport } from "../../indexer/retrieval/export/export.ts";
import { type Call, downloadRoute, route } from "../route.ts";
import { SearchInput, SearchText } from "./mail.ts";

const ExportInput = SearchInput.pick({ mailbox: true, timeZone: true }).extend({
  // A forgotten query must not export everything.
  q: SearchText.unwrap().describe("A query, as for a search. An empty one matches all mail."),
  format: z.enum(["zip", "mbox"]).default("zip").describe("Only a zip holds the manifest."),
});

export const ExportCount = z.object({ total: z.number(), notSearched: z.array(NotSearched) });
export type ExportCount = z.output<typeof ExportCount>;

async function exportFor(call: Call<string, z.output<typeof ExportInput>, "admin">) {
  const { archive, settings, capacity, user, input, signal } = call;
  const asker = await call.asker(input);
  if (!asker.scope.mailboxIds.length)
    throw new PostbagError("forbidden", "You have no mailbox to export from. An admin needs a grant for each.");
  const stores = { ...archive, originals: originalsOf(settings) };
  const request = { query: input.q || null, format: input.format, signal };
  return { asker, ...(await capacity.admit(user.id, () => startExport(stores, asker, request))) };
}

export const EXPORT_ROUTES = [
  route("GET /v1/admin/export/count", "admin", {
    summary: "How many mails an export would hold, and what its query could not search",
    input: ExportInput,
    output: ExportCount,
    async handle(call) {
      const { asker, total, manifest } = await exportFor(call);
      await call.auditRead("search", asker.scope.mailboxIds);
      return { total, notSearched: manifest.notSearched };
    },
  }),
  downloadRoute("GET /v1/admin/export", "admin", {
    summary: "Download every mail that matches a query, from the mailboxes that you have been granted",
    input: ExportInput,
    async handle(call) {
      const { q, format } = call.input;
      const { total, mailboxIds, bytes } = await exportFor(call);
      await call.auditCopy(["export", { query: q || "everything", total }], mailboxIds);
      return { name: `${call.input.mailbox ?? "export"}.${format}`, type: `application/${format}`, body: bytes };
    },
  }),
];
