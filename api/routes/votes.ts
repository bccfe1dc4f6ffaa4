// Votes and their tasks, as reviewers see and change them.
import * as z from "zod";
import { amendTask, setTaskRejected } from "../../trainer/feedback/reviews.ts";
import { voteUses } from "../../trainer/runs/next-run.ts";
import { Page, rowsOf } from "../review/access.ts";
import { RightAnswer, Version } from "../review/golden-edits.ts";
import { listUnanswered, listVotes, requireAccessToTask, UnansweredRow, VoteRow } from "../review/votes.ts";
import { type Call, route } from "../route.ts";

const requireAccess = ({ db, params: { id }, withReviewAccess }: Call<"{id}", unknown, "admin">) =>
  withReviewAccess(id, (viewer) => requireAccessToTask(db, viewer, id));

async function amend(call: Call<"{id}", { version?: string | undefined }, "admin">, answer: string | null) {
  await requireAccess(call);
  await amendTask(call.db, call.params.id, { version: call.input.version, answer, reviewerId: call.user.id });
}

export const VOTE_ROUTES = [
  route("GET /v1/admin/votes", "admin", {
    summary: "List votes and their tasks, the newest first",
    input: Page,
    output: rowsOf(VoteRow),
    async handle({ db, settings, models, presence, input, withReviewAccess }) {
      const hasTrainer = Boolean(await presence?.count("trainer"));
      const uses = await voteUses({ db, settings, models });
      return { rows: await withReviewAccess("votes", (viewer) => listVotes(db, viewer, input, { hasTrainer, uses })) };
    },
  }),
  route("PUT /v1/admin/tasks/{id}", "admin", {
    summary: "Give a vote's task its right answer, which counts once a mail supports it",
    holdsMail: true,
    input: z.object({ answer: RightAnswer, version: Version }),
    handle: (call) => amend(call, call.input.answer),
  }),
  route("DELETE /v1/admin/tasks/{id}/correction", "admin", {
    summary: "Take a reviewer's answer back, so that the vote counts as it was cast",
    input: z.object({ version: Version }),
    handle: (call) => amend(call, null),
  }),
  route("DELETE /v1/admin/tasks/{id}", "admin", {
    summary: "Keep a vote's task out of training",
    handle: (call) => requireAccess(call).then(() => setTaskRejected(call.db, call.params.id, true)),
  }),
  route("DELETE /v1/admin/tasks/{id}/rejection", "admin", {
    summary: "Restore a rejected task",
    handle: (call) => requireAccess(call).then(() => setTaskRejected(call.db, call.params.id, false)),
  }),
  route("GET /v1/admin/unanswered", "admin", {
    summary: "What people asked and got no answer to, the newest first",
    input: Page,
    output: rowsOf(UnansweredRow),
    handle: async ({ db, input, withReviewAccess }) => ({
      rows: await withReviewAccess("unanswered questions", (viewer) => listUnanswered(db, viewer, input)),
    }),
  }),
];
