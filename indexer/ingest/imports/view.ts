// Imports as admins see them.
import { sql } from "kysely";
import * as z from "zod";
import type { Database } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import type { Work } from "../feeds/feeds.ts";
import { countFailures } from "./failures.ts";
import { onlyMailboxOf } from "./incomplete.ts";
import type { ImportOptions } from "./options.ts";
import { sumOf, Tally } from "./tally.ts";

export const ImportView = Tally.extend({
  id: z.number(),
  kind: z.enum(["files", "upload", "folder", "imap", "microsoft", "google"]),
  origin: z.string(),
  mailbox: z.string().nullable(),
  group: z.string().nullable().describe("The group of a tenant whose mailboxes are read. Null for all."),
  everySeconds: z.number().nullable().describe("Null unless it is a source, which is read again and again."),
  state: z.enum(["running", "done", "watching", "paused"]),
  failed: z.number().describe("Items that could not be read, and `failingMailboxes`."),
  failingMailboxes: z.number().describe("A tenant's mailboxes that cannot be read."),
  finishedAt: z.string().nullable().describe("For a source, its last complete sync."),
  error: z
    .string()
    .nullable()
    .describe("Why it has stopped. For a tenant: its directory fails, or every mailbox does."),
});
export type ImportView = z.output<typeof ImportView>;

export const isTenant = ({ kind }: Pick<ImportView, "kind">): boolean => kind === "microsoft" || kind === "google";

/** From the work of its first part. An import of an empty folder has none. */
function kindOf(json: string | null | undefined): ImportView["kind"] {
  const work: Work | undefined = json ? JSON.parse(json) : undefined;
  if (work?.kind === "directory") return work.vendor;
  if (work?.kind === "files" && work.uploadedAs) return "upload";
  return work?.kind === "imap" || work?.kind === "folder" ? work.kind : "files";
}

/**
 * The import with this id, or else the newest one. Some mailbox of a large tenant is always being read, so with `since`,
 * a part that has been read to its end after that moment does not count as running.
 */
export async function viewImport(db: Database, wanted?: number | string, since = Infinity): Promise<ImportView> {
  const all = db.selectFrom("imports").selectAll().orderBy("id", "desc").limit(1);
  const row = await (wanted === undefined ? all : all.where("id", "=", Number(wanted) || 0)).executeTakeFirst();
  if (!row) throw new PostbagError("not_found", "There is no such import. `postbag imports list` shows them.");
  const { id, origin, every_seconds: everySeconds, created_at } = row;
  const options: ImportOptions = JSON.parse(row.options);
  const parts = await db
    .selectFrom("import_parts")
    .select(["tally", "due_at", "holder", "attempts", "finished_at", "error", "mailbox_id"])
    // The work of an import of files lists thousands of them.
    .select(sql<string | null>`case when mailbox_id is null and octet_length(work) < 5000 then work end`.as("work"))
    .where("import_id", "=", id)
    .orderBy("id")
    .execute();
  const open = parts.filter(({ due_at }) => due_at !== null);
  const isRunning = open.some(
    ({ due_at, holder, attempts, finished_at }) =>
      !everySeconds || ((holder || attempts || Number(due_at) <= Date.now()) && (finished_at ?? 0) < since),
  );
  const mailboxes = open.filter(({ mailbox_id }) => mailbox_id);
  const failing = mailboxes.filter(({ error }) => error);
  const stopped =
    parts.find(({ error, mailbox_id }) => error && !mailbox_id) ??
    (failing.length === mailboxes.length ? failing[0] : undefined);
  const endsOf = (some: typeof parts): number[] => some.map(({ finished_at }) => finished_at ?? 0);
  const finished = everySeconds
    ? Math.min(...endsOf(open.filter(({ error, mailbox_id }) => !(error && mailbox_id))))
    : !isRunning && Math.max(created_at, ...endsOf(parts));
  return {
    ...sumOf(parts.map(({ tally }) => JSON.parse(tally))),
    id,
    kind: kindOf(parts[0]?.work),
    origin,
    mailbox: await onlyMailboxOf(db, id, options),
    group: options.group ?? null,
    everySeconds,
    failed: (await countFailures(db, id)) + failing.length,
    failingMailboxes: failing.length,
    state: row.paused ? "paused" : isRunning ? "running" : everySeconds ? "watching" : "done",
    finishedAt: finished && Number.isFinite(finished) ? new Date(finished).toISOString() : null,
    error: stopped?.error ?? null,
  };
}

/** Every source, the latest imports of files, and any earlier one that has not ended. */
export async function listImports(db: Database, latest = 20): Promise<ImportView[]> {
  const ids = db.selectFrom("imports").select("id").orderBy("id", "desc");
  const ofFiles = ids.where("every_seconds", "is", null);
  const unfinished = db.selectFrom("import_parts").select("import_id").where("finished_at", "is", null);
  const rows = [
    ...(await ids.where("every_seconds", "is not", null).execute()),
    ...(await ofFiles.limit(latest).execute()),
    ...(latest ? await ofFiles.where("id", "in", unfinished).execute() : []),
  ];
  return Promise.all([...new Set(rows.map(({ id }) => id))].map((id) => viewImport(db, id)));
}
