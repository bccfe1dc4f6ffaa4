// What an admin has to mend, each with its cure. Commands and settings are in backticks.
import * as z from "zod";
import type { Database } from "../core/database.ts";
import type { Presence } from "../core/presence.ts";
import { PLATFORM_NAMES, PLATFORMS } from "../core/settings/chat.ts";
import { ocrFault } from "../indexer/ingest/attachments/ocr-faults.ts";
import { type ImportView, isTenant, listImports } from "../indexer/ingest/imports/view.ts";
import { DIRECTORY_GRACE_HOURS } from "../indexer/ingest/limits.ts";
import { unconfirmedRestore } from "../indexer/keeping.ts";
import { isSmall, parametersInName } from "../models/client.ts";
import { BASE } from "../models/registry.ts";
import type { Models } from "../models/serving.ts";
import { activeRun, viewOf } from "../trainer/runs/store.ts";
import { healthOf, PartHealth } from "./health.ts";
import type { ApiParts } from "./parts.ts";

export const Trouble = z.object({
  title: z.string(),
  effect: z.string(),
  cure: z.string(),
  page: z.object({ label: z.string(), path: z.string() }).optional().describe("Where in the web app to go on."),
});
export type Trouble = z.output<typeof Trouble>;

export const Condition = z.object({
  troubles: z.array(Trouble).describe("The gravest come first."),
  parts: z.array(PartHealth),
  model: z
    .object({ base: z.string(), adapter: z.object({ name: z.string(), run: z.number().nullable() }).nullable() })
    .nullable()
    .describe("The live model. Null if only the model server could name it, and that is down."),
});
export type Condition = z.output<typeof Condition>;

const START = "On the server, run `postbag up`, or restart its container.";
const startOrCheck = (what: string): string => `${START} If it stays down, check ${what}.`;

/** By the part's name in `healthOf`. Without the database, nobody gets as far as this. */
const WHEN_DOWN: Record<string, Trouble> = {
  "search engine": {
    title: "Search is down",
    effect: "Nobody can ask or search.",
    cure: startOrCheck("`MEILI_URL` and `MEILI_KEY`"),
  },
  "model server": {
    title: "The model is down",
    effect: "Questions get no answer, only the closest mails.",
    cure: startOrCheck("`MODEL_URL`, `MODEL_API_KEY` and `POSTBAG_MODEL`"),
  },
  "job queue": {
    title: "The job queue is down",
    effect: "Imports and training may wait, and the state of the worker, the trainer and the bots is unknown.",
    cure: startOrCheck("`REDIS_URL`"),
  },
  worker: {
    title: "The worker is not running",
    effect: "No mail is imported or synced, so answers miss new mail.",
    cure: startOrCheck("its log"),
  },
  trainer: {
    title: "The trainer is not running",
    effect: "Votes are kept but not checked, and no run or checkup can start.",
    cure: startOrCheck("its log"),
  },
};

async function botTroubles(presence: Presence | undefined, parts: PartHealth[]): Promise<Trouble[]> {
  const troubles: Trouble[] = [];
  for (const name of PLATFORM_NAMES) {
    const { title } = PLATFORMS[name];
    const report = await presence?.reportOf(name);
    const effect = `Questions in ${title} get no reply.`;
    if (report?.failure)
      troubles.push({ title: `The ${title} bot cannot connect`, effect, cure: `${report.failure} ${START}` });
    else if (report && parts.some(({ part, state }) => part === name && state === "absent"))
      troubles.push({ title: `The ${title} bot has stopped`, effect, cure: startOrCheck("its log") });
  }
  return troubles;
}

function sourceTrouble({ kind, origin, state, error, failingMailboxes }: ImportView): Trouble | [] {
  const page = { label: "Go to Mailboxes", path: "mailboxes" };
  // A paused tenant's directory is still read.
  if (state === "paused" ? !(error && isTenant({ kind })) : !(error || failingMailboxes)) return [];
  const lockOut = ` If its directory cannot be read for ${DIRECTORY_GRACE_HOURS} hours, its people lose their access until it can.`;
  if (error)
    return {
      title: `The source ${origin} fails`,
      effect: `Its new mail does not arrive. ${error}${isTenant({ kind }) ? lockOut : ""}`,
      cure:
        kind === "folder"
          ? "See that the folder is there and that the worker can read it. Then retry it."
          : "Mend that, and retry it. If its password or key has changed, connect it again with the new one.",
      page,
    };
  return {
    title: `${failingMailboxes === 1 ? "A mailbox" : `${failingMailboxes} mailboxes`} of ${origin} cannot be read`,
    effect: "New mail arrives only in the other mailboxes.",
    cure: "The source's failures name each with its cause. Mend that, and retry it.",
    page,
  };
}

async function archiveTroubles({ archive: { db }, settings }: ApiParts): Promise<Trouble[]> {
  const [unknown, ocr] = [await unconfirmedRestore(db), await ocrFault(db, settings.POSTBAG_OCR)];
  const troubles: Trouble[] = [];
  if (unknown)
    troubles.push({
      title: "A restore is not confirmed",
      effect: `${unknown} Until then no mail expires.`,
      cure: "Do those again. Then confirm the restore under Mailboxes, or run `postbag confirm-restore` on the server.",
      page: { label: "Go to Mailboxes", path: "mailboxes" },
    });
  if (ocr)
    troubles.push({
      title: "OCR cannot start",
      effect: `Pictures and scans wait, and their text is not found. ${ocr.cause}`,
      cure: "Correct `POSTBAG_OCR`, and run `postbag up` on the server.",
    });
  return troubles;
}

async function runTroubles(db: Database): Promise<Trouble[]> {
  const run = await activeRun(db);
  if (!run || !viewOf(run).stalled) return [];
  return [
    {
      title: `Run ${run.id} stands still`,
      effect: "No trainer is working on it.",
      cure: "On the server, run `postbag up`, or restart the trainer's container. The run then goes on from its last step.",
      page: { label: `Go to run ${run.id}`, path: `run/${run.id}` },
    },
  ];
}

/** The live model, and whether it only stands in for a better one. */
async function modelOf(db: Database, models: Models): Promise<{ model: Condition["model"]; troubles: Trouble[] }> {
  const [base, { live, adapters }] = await Promise.all([models.baseModel(), models.registry()]);
  const troubles: Trouble[] = [];
  const promoted = await db
    .selectFrom("promotions")
    .select("adapter")
    .orderBy("id", "desc")
    .limit(1)
    .executeTakeFirst();
  const unfit = adapters.find(({ name, state }) => name === promoted?.adapter && state === "unfit");
  if (unfit)
    troubles.push({
      title: `${live === BASE ? "The base model" : live} answers in place of ${unfit.name}`,
      effect: `${unfit.name} cannot be used: ${unfit.reason}.`,
      cure: "Train a new one.",
      page: { label: "Go to Runs", path: "runs" },
    });
  if (live === BASE && base && isSmall({ parameters: parametersInName(base) }))
    troubles.push({
      title: "A small model answers untrained",
      effect: `Without an adapter, ${base} is wrong more often.`,
      cure: "Promote or train an adapter, or set `POSTBAG_MODEL` to a larger model and run `postbag up` on the server.",
      page: { label: "Go to Runs", path: "runs" },
    });
  const adapter = adapters.find(({ name }) => name === live);
  return { model: { base, adapter: adapter ? { name: adapter.name, run: adapter.run } : null }, troubles };
}

export async function conditionOf(api: ApiParts): Promise<Condition> {
  const { db } = api.archive;
  const [parts, sources, runs, live] = await Promise.all([
    healthOf(api),
    listImports(db, 0).then((sources) => sources.flatMap(sourceTrouble)),
    runTroubles(db),
    modelOf(db, api.models).catch(() => ({ model: null, troubles: [] })),
  ]);
  // A run that stands still already says that the trainer is gone.
  const down = parts.flatMap(({ part, state }) =>
    state === "down" && !(part === "trainer" && runs.length) ? (WHEN_DOWN[part] ?? []) : [],
  );
  const troubles = [
    ...down,
    ...(await archiveTroubles(api)),
    ...(await botTroubles(api.presence, parts)),
    ...sources,
    ...runs,
    ...live.troubles,
  ];
  return { troubles, parts, model: live.model };
}
