// A run's stored outcome says where its adapter stood when the run ended. This view says where it stands now.
import type { Database } from "../../core/database.ts";
import type { Settings } from "../../core/settings.ts";
import { type AdapterView, isUnderWay, type RunView } from "../../core/training-schemas.ts";
import { BASE, readRegistry } from "../../models/registry.ts";
import { listRuns, type Run, viewOf, whyNotResumable } from "./store.ts";

/** Stored outcomes hold these words, so they must not change. */
export const PASSED = {
  live: "has passed the gate and is live",
  waiting: "has passed the gate, and waits for an admin to promote it",
};

function outcomeNow({ progress }: Run, { state, reason }: AdapterView, live: string): string | null {
  const { outcome, promoted, provenance } = progress;
  const stored = promoted ? PASSED.live : PASSED.waiting;
  if (!outcome?.includes(stored))
    return outcome && state === "live" ? `${outcome} An admin has made it live all the same.` : outcome;
  const replaced = (now: string): string => outcome.replace(stored, () => now);
  if (state === "live") return replaced(PASSED.live);
  if (state !== "passed") return replaced(`has passed the gate, but cannot be used: ${reason}`);
  if (!promoted && live === provenance?.live) return outcome;
  return replaced(`has passed the gate, but ${live === BASE ? "the base model" : live} is live now`);
}

/** Returns a function that gives a run's view, as of this moment. */
export async function currentViewer(db: Database, settings: Pick<Settings, "POSTBAG_MODEL">) {
  // This asks no model server, so an adapter's base model is checked only if the settings name one.
  const { live, adapters } = await readRegistry(db, settings.POSTBAG_MODEL);
  const [newest] = await listRuns(db, 1);
  return (run: Run): RunView => {
    const view = { ...viewOf(run), resumable: !isUnderWay(run) && !whyNotResumable(run, newest?.id) };
    const adapter = adapters.find(({ name }) => name === view.adapter);
    if (!adapter) return view;
    // A gate calls the base model by its repository.
    const rival = view.gate && (adapters.find(({ name }) => name === view.gate?.liveModel)?.name ?? BASE);
    const outcome = outcomeNow(run, adapter, live);
    return { ...view, adapterState: adapter.state, testedAgainstLive: rival === live, outcome };
  };
}
