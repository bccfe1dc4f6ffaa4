// The daily brief, and what else Postbag sends unasked.
import * as z from "zod";
import { briefOf, dismiss, undoDismissal } from "../../assistant/brief.ts";
import { briefScheduleOf, isLatestBrief, scheduleBrief, stopBrief } from "../../assistant/brief-schedule.ts";
import { summaryOf } from "../../assistant/summary.ts";
import { matchesOf } from "../../assistant/watches.ts";
import { Brief, BriefSchedule, BriefTime, Delivery, Destination } from "../../core/assistant-schemas.ts";
import { PostbagError, rootCause } from "../../core/errors.ts";
import { AskRequest } from "../../core/schemas.ts";
import { readerOf, subscriberOf } from "../asking.ts";
import { type Call, route } from "../route.ts";

const SUMMARY_MS = 20_000;
const MAX_DELIVERED_MAILS = 5;

const WithSummary = z.object({
  summary: z.stringbool("must be true or false").default(true).describe("Whether to ask the model for one."),
});
const BriefInput = WithSummary.extend(AskRequest.pick({ timeZone: true, asOf: true }).shape);

async function briefFor(call: Call, input: z.output<typeof BriefInput>): Promise<Brief> {
  const { archive, models, capacity, user, signal, log } = call;
  const timeZone = input.timeZone ?? (await briefScheduleOf(archive.db, user.id))?.timeZone;
  const asker = await readerOf(call, { ...input, timeZone });
  await call.auditRead("read a brief", asker.scope.mailboxIds);
  const brief = await capacity.admit(user.id, () => briefOf(archive, user.id, asker, signal));
  if (!input.summary) return brief;
  // Node 20 collects a timeout's signal that only `any` refers to, and it then never fires. The log line keeps it alive.
  const deadline = AbortSignal.timeout(SUMMARY_MS);
  const inTime = AbortSignal.any([signal, deadline]);
  const summary = await capacity
    .admit(user.id, async () => summaryOf(await models.open(), brief, inTime), "questions")
    .catch(
      (error) => void log.info({ cause: rootCause(error), timedOut: deadline.aborted }, "brief without a summary"),
    );
  return { ...brief, summary: summary ?? null };
}

export const BRIEF_ROUTES = [
  route("GET /v1/me/brief", "user", {
    summary: "Your brief, as it stands now",
    input: BriefInput,
    output: Brief,
    handle: (call) => briefFor(call, call.input),
  }),
  route("GET /v1/me/brief/schedule", "user", {
    summary: "When your brief is sent, if it is",
    output: z.object({ schedule: BriefSchedule.nullable() }),
    handle: async ({ db, user }) => ({ schedule: await briefScheduleOf(db, user.id) }),
  }),
  route("PUT /v1/me/brief/schedule", "user", {
    summary: "Have your brief sent to you in chat every day",
    input: BriefTime.extend(Destination.shape),
    output: BriefSchedule,
    handle: async (call) => scheduleBrief(call.db, await subscriberOf(call), call.input),
  }),
  route("DELETE /v1/me/brief/schedule", "user", {
    summary: "Stop your brief",
    handle: ({ db, user }) => stopBrief(db, user.id),
  }),
  route("PUT /v1/me/brief/hidden/{id}", "user", {
    summary: "Dismiss a mail from your brief, or snooze it",
    input: z.object({ days: z.number().int().min(1).max(365).optional().describe("Snooze it. 1 is until tomorrow.") }),
    async handle({ db, user, asker, params, input }) {
      const timeZone = (await briefScheduleOf(db, user.id))?.timeZone;
      await dismiss(db, user.id, await asker({ timeZone }), params.id, input.days);
    },
  }),
  route("DELETE /v1/me/brief/hidden/{id}", "user", {
    summary: "Bring a dismissed or snoozed mail back",
    handle: ({ db, user, params }) => undoDismissal(db, user.id, params.id),
  }),
  route("GET /v1/me/deliveries/{id}", "user", {
    summary: "A brief or a burst of matches that is due to you, with what you may read of it now",
    input: WithSummary,
    output: Delivery,
    async handle(call): Promise<Delivery> {
      const { db, user, params, input } = call;
      if (await isLatestBrief(db, user.id, params.id)) return { kind: "brief", ...(await briefFor(call, input)) };
      const { scope } = await call.asker();
      const matches = await matchesOf(db, user.id, scope, { limit: MAX_DELIVERED_MAILS, delivery: params.id });
      if (!matches.total) throw new PostbagError("not_found", "That message is out of date.");
      await call.auditRead("read matches", scope.mailboxIds);
      return { kind: "matches", ...matches };
    },
  }),
];
