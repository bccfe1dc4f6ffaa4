// What the web app shows, beyond what commands and bots need.
import * as z from "zod";
import { labelEpisode } from "../../trainer/evaluation/judge/labels.ts";
import { recordChoice, takeChoiceBack } from "../../trainer/feedback/preference/pairs.ts";
import { curvesOf, promptedBaseline } from "../../trainer/runs/report.ts";
import { stepsOf } from "../../trainer/runs/steps.ts";
import { loadRun } from "../../trainer/runs/store.ts";
import { Page, rowsOf } from "../review/access.ts";
import * as episodes from "../review/episodes.ts";
import { GroupView, viewGroup } from "../review/group.ts";
import { Usage, usageOf } from "../review/usage.ts";
import { type Call, route } from "../route.ts";
import { GOLDEN_ROUTES } from "./golden.ts";
import { REQUEST_ROUTES } from "./requests.ts";
import { VOTE_ROUTES } from "./votes.ts";

const Label = z.boolean().nullish().describe("Null takes the label back.");
const Curve = z.object({
  name: z.string(),
  points: z.array(z.tuple([z.number(), z.number()])),
});
export const Curves = z.object({
  measures: z.array(Curve),
  terms: z.array(Curve),
  prompted: z.record(z.string(), z.number()).describe("The base model on the validation questions, by measure."),
});
export type Curves = z.output<typeof Curves>;

const Choice = z.object({ better: z.string(), worse: z.string() });

async function changeChoice(
  { db, input: { better, worse }, withReviewAccess }: Call<string, z.output<typeof Choice>, "admin">,
  change: typeof recordChoice,
): Promise<void> {
  await withReviewAccess("two answers", async (viewer) => {
    for (const id of [better, worse]) viewer.require(episodes.textSourceOf(await episodes.episodeOf(db, id)));
  });
  await change(db, better, worse);
}

export const REVIEW_ROUTES = [
  route("GET /v1/admin/usage", "admin", {
    summary: "Questions a day, votes, time and cost",
    input: z.object({ days: z.coerce.number("must be a number").int().min(1).max(366).default(30) }),
    output: Usage,
    handle: ({ db, settings, input }) => usageOf(db, settings, input.days),
  }),
  route("GET /v1/admin/alerts", "admin", {
    summary: "The latest alerts",
    input: Page,
    output: rowsOf(z.object({ at: z.string(), text: z.string() })),
    async handle({ db, input: { limit, offset } }) {
      const rows = await db
        .selectFrom("alerts")
        .selectAll()
        .orderBy("id", "desc")
        .limit(limit)
        .offset(offset)
        .execute();
      return { rows: rows.map(({ created_at, text }) => ({ at: new Date(created_at).toISOString(), text })) };
    },
  }),
  route("GET /v1/admin/runs/{id}/curves", "admin", {
    summary: "A run's measures and reward terms, step by step",
    output: Curves,
    async handle({ db, params }) {
      const run = await loadRun(db, params.id);
      const { measures, terms } = curvesOf(await stepsOf(db, run.id));
      return { measures, terms, prompted: await promptedBaseline(db, run) };
    },
  }),
  route("GET /v1/admin/runs/{id}/groups", "admin", {
    summary: "A run's groups of rollouts, the newest first",
    input: Page,
    output: rowsOf(episodes.GroupRow),
    async handle({ db, params, input, withReviewAccess }) {
      const { id } = await loadRun(db, params.id);
      return {
        rows: await withReviewAccess(`questions of run ${id}`, (viewer) => episodes.listGroups(db, viewer, id, input)),
      };
    },
  }),
  route("GET /v1/admin/runs/{id}/changes", "admin", {
    summary: "The gate's questions on which a run's candidate does better or worse",
    input: episodes.ChangesWanted,
    output: rowsOf(episodes.ChangeRow),
    async handle({ db, params, input, withReviewAccess }) {
      const { id } = await loadRun(db, params.id);
      return {
        rows: await withReviewAccess(`the gate of run ${id}`, (viewer) =>
          episodes.listChanges(db, viewer, id, input.each),
        ),
      };
    },
  }),
  route("GET /v1/admin/episodes/{id}", "admin", {
    summary: "An episode of a run, with the others of its group",
    output: GroupView,
    handle: ({ db, params: { id }, withReviewAccess }) =>
      withReviewAccess(`the group of episode ${id}`, (viewer) => viewGroup(db, viewer, id)),
  }),
  route("PUT /v1/admin/episodes/{id}/label", "admin", {
    summary: "Confirm or overrule the verdict that an answer is right, or that it is supported",
    input: z
      .object({ correct: Label, supported: Label })
      .refine((labels) => Object.keys(labels).length > 0, "Give correct or supported."),
    async handle({ db, params: { id }, input, withReviewAccess }) {
      await withReviewAccess(id, (viewer) => episodes.requireAccessToEpisode(db, viewer, id));
      await labelEpisode(db, id, input);
    },
  }),
  route("POST /v1/admin/preferences", "admin", {
    summary: "Choose the better of two answers to one question",
    input: Choice,
    handle: (call) => changeChoice(call, recordChoice),
  }),
  route("DELETE /v1/admin/preferences", "admin", {
    summary: "Take back a choice between two answers",
    input: Choice,
    handle: (call) => changeChoice(call, takeChoiceBack),
  }),
  ...GOLDEN_ROUTES,
  ...REQUEST_ROUTES,
  ...VOTE_ROUTES,
];
