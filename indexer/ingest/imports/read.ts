// Reads one part's feed. Mail, counts and the cursor are stored together, so a kill loses and doubles nothing.
import { transact } from "../../../core/database.ts";
import type { Vault } from "../../../core/secrets.ts";
import { updateRows } from "../../../core/statements.ts";
import { type FeedWork, feedFor } from "../feeds/feeds.ts";
import type { Originals } from "../originals/packs.ts";
import type { Tenancy } from "../tenants/directory.ts";
import { Batch } from "./batch.ts";
import { heldTargets } from "./mailboxes.ts";
import { ImportOptions, isInExcludedFolder } from "./options.ts";
import { type Import, type Part, updatePart } from "./parts.ts";
import { sumOf, type Tally } from "./tally.ts";

export interface Importer extends Originals {
  vault: Vault;
  /** Without it, tenants cannot be read. */
  tenancy?: Tenancy | undefined;
  /** Fires when the worker shuts down, which leaves the part for another. */
  signal: AbortSignal;
}

export async function readFeed(importer: Importer, part: Part, imported: Import): Promise<void> {
  const { db, vault, tenancy, signal } = importer;
  const work: FeedWork = JSON.parse(part.work);
  const feed = feedFor(work);
  const options: ImportOptions = ImportOptions.parse(JSON.parse(imported.options));
  if (work.kind === "tenant-mailbox") options.mailbox = work.mailbox;
  options.held = await heldTargets(db, imported.id, work.kind === "tenant-mailbox" ? work : undefined);
  const cursor = part.cursor ? JSON.parse(part.cursor) : feed.start();
  const secret = {
    read: () => vault.open(imported.secret ?? ""),
    replace: (text: string) => updateRows(db, "imports", { id: imported.id }, { secret: vault.seal(text) }),
  };
  const newBatch = (): Batch => new Batch(importer, imported.id, options, part.mailbox_id);
  let [batch, tally]: [Batch, Tally] = [newBatch(), JSON.parse(part.tally)];
  async function commit(): Promise<void> {
    const position = JSON.stringify(cursor);
    await batch.upload();
    await transact(db, async (db) => {
      const progress = position === part.cursor ? {} : { cursor: position, attempts: 1 };
      await updatePart(db, part, progress);
      tally = sumOf([tally, await batch.store(db, part.id)]);
      await updatePart(db, part, { tally: JSON.stringify(tally) });
      Object.assign(part, progress);
    });
    batch = newBatch();
  }

  const items = feed.items(work, {
    cursor,
    secret,
    db,
    gateways: tenancy?.gateways ?? {},
    signal,
    withTrash: options.held.includes(options.mailbox ?? ""),
    dailyMb: options.dailyMb,
    wants: (trail) => !isInExcludedFolder(options, trail),
  });
  let feedFailure: unknown;
  // What a feed has given before it fails is stored too. A failure of ours stores nothing, as the cursor is then ahead.
  async function* untilFailure() {
    try {
      yield* items;
    } catch (error) {
      feedFailure = error;
    }
  }
  for await (const item of untilFailure()) {
    await batch.add(item);
    if (batch.isFull) await commit();
    signal.throwIfAborted();
  }
  await commit();
  if (feedFailure) throw feedFailure;
}
