// Works on one part of an import, and decides when it is next due.
import { raiseAlert } from "../../../core/alerts.ts";
import { type Database, transact } from "../../../core/database.ts";
import { rootCause } from "../../../core/errors.ts";
import { LeaseLost, released, whileHeld } from "../../../core/leases.ts";
import type { JobKind } from "../../../core/queues.ts";
import { Pause, TurnOver } from "../feeds/feed.ts";
import { feedFor, type Work } from "../feeds/feeds.ts";
import { syncDirectory } from "../tenants/directory.ts";
import { openTenant } from "../tenants/open.ts";
import { alertOfItems, alertOfStop, countNews } from "./alerts.ts";
import { claimPart, type Import, type Part, updatePart } from "./parts.ts";
import { type Importer, readFeed } from "./read.ts";

/** After this many tries in a row that stored nothing, a source waits for its next turn and an import gives up. */
const MAX_ATTEMPTS = 3;
const RETRY_MS = 2000;
/** A pause up to this long is part of reading, and no failure, unless the tries between pauses bring nothing. */
const BRIEF_PAUSE_MS = 120_000;
const GOES_ON = "It goes on by itself at";
const FATAL = "Its worker stopped each time at the same place. A file there may be damaged, or need more memory.";

export const IMPORTS: JobKind<null, void> = { queue: "imports", cure: "Run the import again to go on from there." };

/** Why a part was not read to its end, and when its server may be asked again. */
interface Stop {
  failure?: string;
  pausedUntil?: number;
  /** It has more to read, and gives way to other parts. */
  isTurnOver?: boolean;
}

function stopFor(error: unknown): Stop {
  if (error instanceof TurnOver) return { isTurnOver: true };
  if (!(error instanceof Pause)) return { failure: rootCause(error) };
  const failure = `${error.message} ${GOES_ON} ${new Date(error.until).toISOString()}.`;
  return { failure, pausedUntil: error.until };
}

/** Exponential back-off: a failing source waits half as long as it has been failing. */
function backoffMs(part: Part, { created_at }: Import): number {
  const work: Work = JSON.parse(part.work);
  const failingMs = Date.now() - (part.finished_at ?? created_at);
  return work.kind === "directory" ? 0 : Math.min(Math.round(failingMs / 2), feedFor(work).maxBackoffMs ?? 0);
}

const isDirectory = ({ work }: Part): boolean => (JSON.parse(work) as Work).kind === "directory";

async function workOn(importer: Importer, part: Part, imported: Import): Promise<Stop> {
  const { db, vault, tenancy, signal } = importer;
  if (part.attempts > MAX_ATTEMPTS) return { failure: FATAL };
  if (isDirectory(part)) {
    if (!tenancy) return { failure: "This worker cannot read tenants." };
    const tenant = await openTenant(JSON.parse(vault.open(imported.secret ?? "")), tenancy.gateways, signal);
    await syncDirectory(db, imported, tenant, tenancy.people);
    return {};
  }
  await readFeed(importer, part, imported);
  // An empty cursor means that there was no mailbox to read, which says nothing about its mail.
  if (part.mailbox_id && part.cursor !== "{}") await tenancy?.onSynced(part.mailbox_id);
  return {};
}

async function markComplete(db: Database, part: Part, { id, origin, mailbox_id }: Import): Promise<void> {
  await db.deleteFrom("import_failures").where("part_id", "=", part.id).where("retrying", "=", 1).execute();
  const mailboxes = db.updateTable("mailboxes");
  const synced = part.mailbox_id ?? mailbox_id;
  if (synced) await mailboxes.set({ imported_at: Date.now() }).where("id", "=", synced).execute();
  if (isDirectory(part)) return;
  // This import has taken the place of a cancelled one, and its own parts say from here on what is missing.
  const linked = db.selectFrom("import_mailboxes").select("mailbox_id").where("import_id", "=", id);
  await mailboxes
    .set({ cancelled_origin: null })
    .where("cancelled_origin", "=", origin)
    .where("id", "in", part.mailbox_id ? [part.mailbox_id] : linked)
    .execute();
}

function finishPart(db: Database, part: Part, imported: Import, knownFailures: number, stop: Stop): Promise<void> {
  const { failure, pausedUntil, isTurnOver } = stop;
  const { every_seconds } = imported;
  return transact(db, async (db) => {
    const now = Date.now();
    const retryAt = pausedUntil ?? now + RETRY_MS;
    if (failure && retryAt <= now + BRIEF_PAUSE_MS && part.attempts < MAX_ATTEMPTS)
      return void (await updatePart(db, part, { holder: null, due_at: retryAt }));
    const wait = every_seconds && Math.max(1000 * every_seconds, failure ? backoffMs(part, imported) : 0);
    // A pause must not hide the failure that follows it.
    const isNewFailure = failure && (!part.error || (!pausedUntil && part.error.includes(GOES_ON)));
    const isComplete = !failure && !isTurnOver;
    await updatePart(db, part, {
      holder: null,
      attempts: 0,
      due_at: isTurnOver ? now : wait ? (pausedUntil ?? now + wait) : null,
      error: failure ?? null,
      failing_since: failure ? (isNewFailure ? now : undefined) : null,
      finished_at: isComplete ? now : undefined,
    });
    if (isComplete) await markComplete(db, part, imported);
    const alert = await (isNewFailure
      ? alertOfStop(db, part, imported, failure)
      : alertOfItems(db, part, imported, knownFailures));
    if (alert) await raiseAlert(db, alert);
  });
}

/** Works on the part that is due first. Returns whether there was one. */
export async function takeUpPart(importer: Importer): Promise<boolean> {
  const { db } = importer;
  const part = await transact(db, claimPart);
  if (!part) return false;
  const id = part.import_id;
  try {
    const imported = await db.selectFrom("imports").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
    const knownFailures = imported.every_seconds ? await countNews(db, part) : 0;
    const work = (signal: AbortSignal) => workOn({ ...importer, signal }, part, imported);
    const stop = await whileHeld(() => updatePart(db, part), importer.signal, work).catch(stopFor);
    if (importer.signal.aborted) await updatePart(db, part, { ...released(), attempts: 0 });
    else await finishPart(db, part, imported, knownFailures, stop);
  } catch (error) {
    if (!(error instanceof LeaseLost)) throw error;
  }
  return true;
}
