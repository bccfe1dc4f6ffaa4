// Which adapters there are, and which one is live. The database decides; model servers only follow it.
import type { Database } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { deleteRows, findRow, insertRow, upsert } from "../core/statements.ts";
import type { AdapterView, Registry } from "../core/training-schemas.ts";
import { STARTER } from "./starter.ts";

/** The name of the model without an adapter. */
export const BASE = "base";

/** The repository that a repository of GGUF files was converted from. The two hold the same model. */
export const originalOf = (model: string): string => model.replace(/-GGUF$/i, "");

const STARTER_VIEW: AdapterView = {
  name: STARTER.name,
  run: null,
  createdAt: STARTER.createdAt,
  baseModel: STARTER.baseModel,
  state: "passed",
  reason: null,
  needsRetraining: false,
};

/** The latest comes first. */
async function promotedNames(db: Database): Promise<string[]> {
  const rows = await db.selectFrom("promotions").select(["adapter", "starter"]).orderBy("id", "desc").execute();
  return rows.map(({ adapter, starter }) => adapter ?? (starter ? STARTER.name : BASE));
}

/** `baseModel` is undefined while neither a setting nor a model server names it. */
export async function readRegistry(db: Database, baseModel: string | undefined): Promise<Registry> {
  const rows = await db
    .selectFrom("adapters")
    .innerJoin("runs", "runs.id", "run_id")
    .leftJoin("prompts", "prompts.version", "prompt_version")
    .selectAll("adapters")
    .select(["withdrawn", "stale", "prompts.version as storedPrompt"])
    .orderBy("adapters.created_at")
    .execute();
  const adapters = rows.map((row): AdapterView => {
    const misfit =
      baseModel !== undefined && originalOf(row.base_model) !== originalOf(baseModel)
        ? `it was trained for ${row.base_model}, and the base model is ${baseModel}`
        : !row.storedPrompt
          ? "it was trained before Postbag used tool calls, and has to be retrained"
          : null;
    return {
      name: row.name,
      run: row.run_id,
      createdAt: new Date(row.created_at).toISOString(),
      baseModel: row.base_model,
      state: row.withdrawn ? "retired" : misfit ? "unfit" : row.objection ? "refused" : "passed",
      reason: row.withdrawn ?? misfit ?? row.objection,
      needsRetraining: Boolean(row.stale),
    };
  });
  const promotions = await promotedNames(db);
  const hasStarter = baseModel ? originalOf(baseModel) === STARTER.baseModel : promotions.includes(STARTER.name);
  if (hasStarter) adapters.unshift(STARTER_VIEW);
  // When the live adapter may no longer be served, the one before it takes over.
  const servable = [BASE, ...adapters.filter(canServe).map(({ name }) => name)];
  const live = promotions.find((name) => servable.includes(name)) ?? BASE;
  return {
    live,
    adapters: adapters.map((adapter) => (adapter.name === live ? { ...adapter, state: "live" } : adapter)),
  };
}

/** Undefined for a checkpoint of a run under way, which is not in the registry. */
export async function promptVersionOf(db: Database, adapter: string): Promise<string | undefined> {
  return (await findRow(db, "adapters", { name: adapter }))?.prompt_version;
}

const canServe = ({ state }: AdapterView): boolean => state !== "retired" && state !== "unfit";

export function servableAdapter({ adapters }: Registry, name: string): AdapterView {
  const adapter = adapters.find((each) => each.name === name);
  if (!adapter)
    throw new PostbagError("not_found", `There is no adapter "${name}". \`postbag models list\` shows them.`);
  if (!canServe(adapter))
    throw new PostbagError("conflict", `${name} cannot be used: ${adapter.reason}. Train a new one.`);
  return adapter;
}

export interface NewAdapter {
  name: string;
  run: number;
  fit: { baseModel: string; promptVersion: string };
  /** Why the adapter has not passed the gate, or null if it has. */
  rejectionReason: string | null;
}

export async function registerAdapter(db: Database, { name, run, fit, rejectionReason: objection }: NewAdapter) {
  const row = { name, run_id: run, base_model: fit.baseModel, prompt_version: fit.promptVersion, objection };
  await upsert(db, "adapters", ["name"], { ...row, created_at: Date.now() }, { objection });
}

export async function recordPromotion(db: Database, name: string): Promise<void> {
  const starter = name === STARTER.name;
  const adapter = name === BASE || starter ? null : name;
  await insertRow(db, "promotions", { adapter, starter: Number(starter), created_at: Date.now() });
}

/** Makes the starter live where it fits and the base model would answer only because nobody has chosen otherwise. */
export async function adoptStarter(db: Database, baseModel: string): Promise<void> {
  const { live, adapters } = await readRegistry(db, baseModel);
  const hasChosen = (await promotedNames(db)).includes(BASE);
  if (live === BASE && !hasChosen && adapters.includes(STARTER_VIEW)) await recordPromotion(db, STARTER.name);
}

/**
 * Deletes promotions until another model is live. Call it in a transaction: it throws if no other model can be, or if
 * the live model is not the `expected` one.
 */
export async function undoPromotion(db: Database, baseModel: string, expected?: string): Promise<string> {
  const { live } = await readRegistry(db, baseModel);
  if (expected !== undefined && expected !== live) {
    const name = live === BASE ? "the base model" : live;
    throw new PostbagError("conflict", `Nothing was rolled back: ${name} is live now, and not ${expected}.`);
  }
  for (const { id } of await db.selectFrom("promotions").select("id").orderBy("id", "desc").execute()) {
    await deleteRows(db, "promotions", { id });
    const now = (await readRegistry(db, baseModel)).live;
    if (now === live) continue;
    // Without this record, the next start would adopt the starter again.
    if (live === STARTER.name && now === BASE) await recordPromotion(db, BASE);
    return now;
  }
  throw new PostbagError("conflict", "There is nothing to roll back: the base model is live.");
}

/** Retires the adapters that trained on a mailbox, and so ends a run that is training on it. */
export async function retireTrainedOn(db: Database, mailboxId: number, reason: string): Promise<void> {
  await db
    .updateTable("runs")
    .set({ withdrawn: reason })
    .where("withdrawn", "is", null)
    .where("id", "in", db.selectFrom("run_mailboxes").select("run_id").where("mailbox_id", "=", mailboxId))
    .execute();
}
