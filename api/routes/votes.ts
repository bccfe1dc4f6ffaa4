// Votes and their tasks, as reviewers see and change them.
import { z } from "zod";
import { amendTask, setTaskRejected } from "../../trainer/feedback/reviews.ts";
import { voteUses } from "../../trainer/runs/next-run.ts";
import { Page, rowsOf } from "../review/access.ts";
import { RightAnswer, Version } from "../review/golden-edits.ts";
import { listUnanswered, listVotes, requireAccessToTask, UnansweredRow, VoteRow } from "../review/votes.ts";
import { type Call, route } from "../route.ts";

const access = "admin";

const requireAccess = ({ archive: { db }, params: { id }, withReviewAccess }: Call<"{id}", unknown, "admin">) =>
  withReviewAccess(id, (viewer) => requireAccessToTask(db, viewer, id));

export const VOTE_ROUTES = [
  route({
    method: "get",
    path: "/v1/admin/votes",
    summary: "List votes and their tasks, the newest first",
    access,
    input: Page,
    output: rowsOf(VoteRow),
    async handle({ archive: { db }, settings, models, presence, input, withReviewAccess }) {
      const hasTrainer = Boolean(await presence?.count("trainer"));
      const uses = await voteUses({ db, settings, models });
      return { rows: await withReviewAccess("votes", (viewer) => listVotes(db, viewer, input, { hasTrainer, uses })) };
    },
  }),
  route({
    method: "put",
    path: "/v1/admin/tasks/{id}",
    summary: "Give a vote's task its right answer, which counts once a mail supports it",
    access,
    holdsMail: true,
    input: z.object({ answer: RightAnswer, version: Version }),
    async handle(call) {
      await requireAccess(call);
      await amendTask(call.archive.db, call.params.id, { ...call.input, reviewerId: call.user.id });
    },
  }),
  route({
    method: "delete",
    path: "/v1/admin/tasks/{id}/correction",
    summary: "Take a reviewer's answer back, so that the vote counts as it was cast",
    access,
    input: z.object({ version: Version }),
    async handle(call) {
      await requireAccess(call);
      await amendTask(call.archive.db, call.params.id, { ...call.input, answer: null, reviewerId: call.user.id });
    },
  }),
  route({
    method: "delete",
    path: "/v1/admin/tasks/{id}",
    summary: "Keep a vote's task out of training",
    access,
    handle: (call) => requireAccess(call).then(() => setTaskRejected(call.archive.db, call.params.id, true)),
  }),
  route({
    method: "delete",
    path: "/v1/admin/tasks/{id}/rejection",
    summary: "Restore a rejected task",
    access,
    handle: (call) => requireAccess(call).then(() => setTaskRejected(call.archive.db, call.params.id, false)),
  }),
  route({
    method: "get",
    path: "/v1/admin/unanswered",
    summary: "What people asked and got no answer to, the newest first",
    access,
    input: Page,
    output: rowsOf(UnansweredRow),
    handle: async ({ archive: { db }, input, withReviewAccess }) => ({
      rows: await withReviewAccess("unanswered questions", (viewer) => listUnanswered(db, viewer, input)),
    }),
  }),
];
