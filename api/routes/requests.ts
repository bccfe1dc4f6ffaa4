// Work that the web app asks of the trainer: writing golden questions, and measuring the live model on them.
import * as z from "zod";
import type { Database } from "../../core/database.ts";
import { RunState } from "../../core/training-schemas.ts";
import { unseenQuestions } from "../../trainer/evaluation/checkups/requested.ts";
import { optedInMailboxes } from "../../trainer/evaluation/golden/generate.ts";
import { cancelRequest, latestRequest, queueRequest } from "../../trainer/requests.ts";
import { route } from "../route.ts";

const MAX_GENERATED = 10_000;

const requestOf = <Result extends z.ZodType>(result: Result) =>
  z.object({
    latest: z
      .object({
        state: RunState,
        askedAt: z.string(),
        stalled: z.boolean().describe("It is under way, but no trainer has worked on it for 30 seconds."),
        done: z.number(),
        total: z.number(),
        result: result.optional().describe("That of the last request that was carried out."),
        resultAt: z.string().optional().describe("When that request was made."),
        failure: z.string().optional(),
      })
      .nullable(),
  });
const share = z.number().nullable();

export const CheckupView = requestOf(
  z.object({ model: z.string(), questions: z.number(), accuracy: share, wrong: share, medianMs: z.number() }),
).extend({ hasQuestions: z.boolean().describe("Whether there is any golden question in use.") });
export type CheckupView = z.output<typeof CheckupView>;

export const GenerationView = requestOf(z.object({ mails: z.number(), written: z.number(), stoppedBy: z.string() }));
export type GenerationView = z.output<typeof GenerationView>;

async function checkupView(db: Database): Promise<CheckupView> {
  const golden = await db.selectFrom("golden_questions").select("id").where("rejected", "=", 0).limit(1).execute();
  return CheckupView.parse({ latest: (await latestRequest(db, "checkup")) ?? null, hasQuestions: golden.length > 0 });
}

async function generationView(db: Database): Promise<GenerationView> {
  const request = await latestRequest(db, "generation");
  const report = request?.result;
  const result = report && { ...report, written: report.kept + report.fromHeaders + report.unanswerable };
  return GenerationView.parse({ latest: request ? { ...request, result } : null });
}

export const REQUEST_ROUTES = [
  route("POST /v1/admin/generation", "admin", {
    summary: "Have the teacher write golden questions from the opted-in mailboxes",
    input: z.object({ questions: z.coerce.number().int().min(1).max(MAX_GENERATED).default(100) }),
    output: GenerationView,
    async handle({ db, input }) {
      await optedInMailboxes(db);
      await queueRequest(db, "generation", input.questions);
      return generationView(db);
    },
  }),
  route("GET /v1/admin/generation", "admin", {
    summary: "How far the teacher is with the golden questions that were last asked for",
    output: GenerationView,
    handle: ({ db }) => generationView(db),
  }),
  route("DELETE /v1/admin/generation", "admin", {
    summary: "Stop the teacher, and keep the golden questions that it has written",
    handle: ({ db }) => cancelRequest(db, "generation"),
  }),
  route("POST /v1/admin/checkup", "admin", {
    summary: "Measure the live model on golden questions that it was not trained on",
    output: CheckupView,
    async handle({ db, models, settings }) {
      const { trained = false } = await models.open();
      await queueRequest(db, "checkup", (await unseenQuestions(db, trained, settings.CHECKUP_QUESTIONS)).length);
      return checkupView(db);
    },
  }),
  route("GET /v1/admin/checkup", "admin", {
    summary: "The progress or the result of the checkup that was last asked for",
    output: CheckupView,
    handle: ({ db }) => checkupView(db),
  }),
  route("DELETE /v1/admin/checkup", "admin", {
    summary: "Cancel the checkup that was asked for",
    handle: ({ db }) => cancelRequest(db, "checkup"),
  }),
];
