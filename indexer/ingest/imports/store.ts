// What an admin does to imports. A part is due when `due_at` has passed, and a worker that holds one keeps moving that on.
import { type Database, inStatements, transact } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import { deleteRows, findRow, updateRows } from "../../../core/statements.ts";
import { feedFor, type Work } from "../feeds/feeds.ts";
import { incompleteMailboxes } from "./incomplete.ts";
import { importsWithDeletedMailbox, linkMailboxes } from "./mailboxes.ts";
import type { ImportPlan } from "./plan.ts";
import { sumOf } from "./tally.ts";
import { viewImport } from "./view.ts";

export { failuresOf } from "./failures.ts";
export { ImportView, listImports, viewImport } from "./view.ts";

export interface Recurrence {
  everySeconds: number;
  /** Deleting this mailbox ends the source. */
  mailboxId?: number | undefined;
  /** The source's credentials, encrypted. */
  secret?: string;
}

/** An import of files that is already under way is joined, and a source that is there gets the new settings. Both resume. */
export function queueImport(
  db: Database,
  { origin, options, parts, isNew }: ImportPlan,
  source?: Recurrence,
): Promise<number> {
  const row = {
    origin,
    options: JSON.stringify(options),
    every_seconds: source?.everySeconds,
    secret: source?.secret,
    mailbox_id: source?.mailboxId,
  };
  return transact(db, async (db) => {
    const sameOrigin = db.selectFrom("imports").select("id").where("origin", "=", origin);
    const unfinished = db.selectFrom("import_parts").select("import_id").where("due_at", "is not", null);
    const same = await (source
      ? sameOrigin
          .where("every_seconds", "is not", null)
          .where("mailbox_id", source.mailboxId ? "=" : "is", source.mailboxId ?? null)
      : sameOrigin
          .where("every_seconds", "is", null)
          .where("options", "=", row.options)
          .where("id", "in", unfinished)
          .where("id", "not in", importsWithDeletedMailbox(db))
    ).executeTakeFirst();
    if (same && !isNew) {
      await updateRows(db, "imports", { id: same.id }, { ...row, paused: 0 });
      if (!source) return same.id;
      // A source that is added again fills its deleted mailboxes again, so it reads from the start.
      await db
        .updateTable("import_parts")
        .set({ cursor: null, holder: null })
        .where("import_id", "=", same.id)
        .where("import_id", "in", importsWithDeletedMailbox(db))
        .execute();
      await linkMailboxes(db, same.id, origin, options);
      await makeDue(db, same.id);
      return same.id;
    }
    const { id } = await db
      .insertInto("imports")
      .values({ ...row, created_at: Date.now() })
      .returning("id")
      .executeTakeFirstOrThrow();
    await linkMailboxes(db, id, isNew ? undefined : origin, options);
    for (const work of parts) {
      const part = { import_id: id, work: JSON.stringify(work), tally: JSON.stringify(sumOf([])), due_at: 0 };
      await db.insertInto("import_parts").values(part).execute();
    }
    return id;
  });
}

async function requireUnpaused(db: Database, id: number): Promise<void> {
  if (await findRow(db, "imports", { id, paused: 1 }))
    throw new PostbagError("conflict", "It is paused. Resume it first.");
}

/** Makes a source due now, except where a worker is reading it. */
export async function makeDue(db: Database, id: number): Promise<void> {
  await requireUnpaused(db, id);
  await db
    .updateTable("import_parts")
    .set({ due_at: 0, attempts: 0 })
    .where("import_id", "=", id)
    .where("holder", "is", null)
    .where("due_at", "is not", null)
    .execute();
}

/** A paused import keeps its place, its settings and its credentials, and stores nothing from this moment on. */
export function setPaused(db: Database, id: number, paused: boolean): Promise<void> {
  return transact(db, async (db) => {
    if (paused && (await viewImport(db, id)).state === "done")
      throw new PostbagError("conflict", "It has ended already.");
    await updateRows(db, "imports", { id }, { paused: Number(paused) });
    if (!paused) return makeDue(db, id);
    await db
      .updateTable("import_parts")
      .set({ holder: null, due_at: 0, attempts: 0 })
      .where("import_id", "=", id)
      .where("holder", "is not", null)
      .execute();
  });
}

function retryOf(work: Work, cursor: string | null, places: string[]) {
  if (work.kind === "directory") return { work, cursor: {} };
  return feedFor(work).retry(work, cursor ? JSON.parse(cursor) : feedFor(work).start(), places);
}

/** Queues the items that failed to be read again. A part that a worker holds is left to it. */
export function retryImport(db: Database, id: number): Promise<void> {
  return transact(db, async (db) => {
    await requireUnpaused(db, id);
    const { kind, error } = await viewImport(db, id);
    if (kind === "upload" && !error)
      throw new PostbagError("conflict", "An uploaded file is not kept once it has been read. Upload it again.");
    const parts = await db
      .selectFrom("import_parts")
      .selectAll()
      .where("import_id", "=", id)
      .where("holder", "is", null)
      // A tenant's mailbox that is no longer wanted stays at rest.
      .where(({ eb, or }) => or([eb("mailbox_id", "is", null), eb("due_at", "is not", null)]))
      .execute();
    for (const part of parts) {
      const failures = await db
        .updateTable("import_failures")
        .set({ retrying: 1 })
        .where("part_id", "=", part.id)
        .returning("place")
        .execute();
      if (!failures.length && !part.error) continue;
      const places = failures.map(({ place }) => place);
      const { work, cursor } = retryOf(JSON.parse(part.work), part.cursor, places);
      const changes = { work: JSON.stringify(work), cursor: JSON.stringify(cursor) };
      await updateRows(db, "import_parts", { id: part.id }, { ...changes, due_at: 0, attempts: 0, error: null });
    }
  });
}

/** Stops an import or a source, and forgets it and its credentials. Its mail stays, and a half-filled mailbox says so. */
export function removeImport(db: Database, wanted: number | string): Promise<void> {
  return transact(db, async (db) => {
    const { id, origin } = await viewImport(db, wanted);
    for (const names of inStatements([...(await incompleteMailboxes(db, id)).keys()]))
      await db.updateTable("mailboxes").set({ cancelled_origin: origin }).where("name", "in", names).execute();
    await deleteRows(db, "imports", { id });
  });
}
