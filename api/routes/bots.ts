// What a bot does in its own name.
import * as z from "zod";
import { admitJob, finishJob, type JobLimits, noteProgress, takeJobs } from "../../accounts/chat-jobs.ts";
import { followChatMembers } from "../../accounts/leavers.ts";
import { Admission, ChatJob, NewChatJob, PlatformName } from "../../core/chat-schemas.ts";
import { PLATFORMS } from "../../core/settings/chat.ts";
import type { Settings } from "../../core/settings.ts";
import { route } from "../route.ts";

const limitsOf = ({ POSTBAG_CHAT_LEASE_SECONDS, POSTBAG_CHAT_PER_MINUTE }: Settings): JobLimits => ({
  leaseMs: 1000 * POSTBAG_CHAT_LEASE_SECONDS,
  perMinute: POSTBAG_CHAT_PER_MINUTE,
});

export const BOT_ROUTES = [
  route("POST /v1/bot/jobs", "service", {
    summary: "Queue a job, and hold it unless it is a repeat or over its account's rate limit",
    input: NewChatJob,
    output: Admission,
    handle: async ({ db, settings, input }) => ({ admission: await admitJob(db, input, limitsOf(settings)) }),
  }),
  route("POST /v1/bot/jobs/take", "service", {
    summary: "Go on holding the jobs that you are working on, and take those that nobody holds",
    input: z.object({ platform: PlatformName, working: z.array(z.string()) }),
    output: z.object({ jobs: z.array(ChatJob) }),
    async handle({ db, settings, presence, input: { platform, working } }) {
      void presence?.mark(platform, "bot");
      return { jobs: await takeJobs(db, platform, working, limitsOf(settings)) };
    },
  }),
  route("PUT /v1/bot/jobs/{key}", "service", {
    summary: "Note how far a job has come, for whoever may have to take it over",
    input: ChatJob.pick({ payload: true }),
    handle: ({ db, params, input }) => noteProgress(db, params.key, input.payload),
  }),
  route("DELETE /v1/bot/jobs/{key}", "service", {
    summary: "Finish a job",
    handle: ({ db, params }) => finishJob(db, params.key),
  }),
  route("PUT /v1/bot/members", "service", {
    summary: "Say whose chat account is deactivated, which offboards them",
    input: z.object({ platform: PlatformName, members: z.array(z.object({ email: z.string(), left: z.boolean() })) }),
    handle: ({ db, input: { platform, members } }) =>
      followChatMembers(db, members, { actor: PLATFORMS[platform].title, via: "directory" }),
  }),
];
