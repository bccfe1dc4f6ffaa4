import * as z from "zod";
import { describeNextRun, NextRun } from "../../core/next-run.ts";
import { Registry, RunRequest, RunView } from "../../core/training-schemas.ts";
import { currentViewer } from "../../trainer/runs/current-view.ts";
import { nextRun, requireReady } from "../../trainer/runs/next-run.ts";
import { stepsOf } from "../../trainer/runs/steps.ts";
import { cancelRun, listRuns, loadRun, queueRun, reopenRun, viewOf } from "../../trainer/runs/store.ts";
import { route } from "../route.ts";

export const NextRunView = NextRun.extend({ lines: z.array(z.string()).describe("The same in sentences.") });
export type NextRunView = z.output<typeof NextRunView>;

export const TRAINING_ROUTES = [
  route("POST /v1/admin/runs", "operator", {
    summary: "Start a training run",
    input: RunRequest,
    output: RunView,
    async handle({ db, settings, models, user, input }) {
      const { preset } = await requireReady({ db, settings, models }, input);
      return viewOf(await queueRun(db, { ...input, preset }, user.email));
    },
  }),
  route("GET /v1/admin/runs", "operator", {
    summary: "List the latest runs, the newest first",
    output: z.object({ runs: z.array(RunView) }),
    handle: async ({ db, settings }) => ({ runs: (await listRuns(db)).map(await currentViewer(db, settings)) }),
  }),
  route("GET /v1/admin/runs/next", "operator", {
    summary: "What a run would have and lack if it started now, and how long it would take",
    input: RunRequest.pick({ preset: true, steps: true }),
    output: NextRunView,
    async handle({ db, settings, models, input }) {
      const next = await nextRun({ db, settings, models }, input);
      return { ...next, lines: describeNextRun(next) };
    },
  }),
  route("GET /v1/admin/runs/{id}", "operator", {
    summary: "A run's progress and result",
    output: RunView,
    handle: async ({ db, settings, params }) => (await currentViewer(db, settings))(await loadRun(db, params.id)),
  }),
  route("GET /v1/admin/runs/{id}/steps", "operator", {
    summary: "The figures of each step of a run",
    output: z.object({ steps: z.array(z.unknown()) }),
    handle: async ({ db, params }) => ({ steps: await stepsOf(db, (await loadRun(db, params.id)).id) }),
  }),
  route("POST /v1/admin/runs/{id}/cancel", "operator", {
    summary: 'Cancel a run, or with the id "active" the one that is under way',
    output: RunView,
    handle: async ({ db, params }) => viewOf(await cancelRun(db, params.id === "active" ? undefined : params.id)),
  }),
  route("POST /v1/admin/runs/{id}/resume", "operator", {
    summary: "Let the newest run go on from its last step, after it has failed or was cancelled",
    output: RunView,
    handle: async ({ db, params }) => viewOf(await reopenRun(db, params.id)),
  }),
  route("GET /v1/admin/models", "operator", {
    summary: "List the adapters, and the live model",
    output: Registry.extend({ baseModel: z.string() }),
    handle: async ({ models }) => ({ ...(await models.registry()), baseModel: await models.baseModel() }),
  }),
  route("POST /v1/admin/models/{name}/promote", "operator", {
    summary: 'Make an adapter that has passed the gate live, or "base"',
    output: Registry,
    handle: ({ models, params }) => models.promote(params.name).then(() => models.registry()),
  }),
  route("POST /v1/admin/models/rollback", "operator", {
    summary: "Go back to the model that was live before",
    input: z.object({
      live: z.string().optional().describe("The model to take out. If another is live, that is a conflict."),
    }),
    output: Registry,
    handle: ({ models, input }) => models.rollBack(input.live).then(() => models.registry()),
  }),
];
