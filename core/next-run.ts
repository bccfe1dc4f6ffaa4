// What a run would have and lack if it started now, as the command prints it, the API returns it and the bots read it.
import * as z from "zod";
import { counted } from "./counted.ts";
import { PresetName } from "./training-schemas.ts";

/** What a run does with a vote. */
export const VOTE_USES = {
  train: "trained on",
  validation: "used to choose the best checkpoint",
  checking: "the correction has yet to be checked",
  review: "the correction waits for review",
  rejected: "rejected by a reviewer",
  needsJudge: "a 👎 without a correction needs GRPO and a chat model as the judge",
  heldOut: "a 👎 without a correction, on mail that is held out",
  personShare: "beyond the share that one person may have",
  noTask: "its mail is not opted in or is held out for the test, or it teaches nothing",
};
export type VoteUse = keyof typeof VOTE_USES;

export const NextRun = z.object({
  preset: PresetName,
  mailboxes: z.number().describe("Those that are opted in."),
  golden: z.number().describe("Golden questions to train on."),
  tasks: z.number().describe("Votes to train on."),
  validation: z.number(),
  test: z.number(),
  toWrite: z.number().describe("Golden questions that the teacher writes first."),
  judge: z.string().nullable().describe("Null where `must` grades every answer."),
  unusedVotes: z.array(z.object({ reason: z.string(), votes: z.number() })),
  seconds: z.number().describe("A rough estimate, for the machine that the preset is meant for."),
  lacks: z.array(z.string()).describe("Why the run would be refused, in sentences. Empty if it can start."),
});
export type NextRun = z.output<typeof NextRun>;

function duration(seconds: number): string {
  const minutes = Math.max(1, Math.round(seconds / 60));
  return minutes < 90 ? counted(minutes, "minute") : counted(Math.round(minutes / 60), "hour");
}

/** Plain sentences that suit any interface. They hold no mail. */
export function describeNextRun(next: NextRun): string[] {
  const { preset, mailboxes, golden, tasks, validation, test, toWrite, judge, unusedVotes, seconds, lacks } = next;
  const plan = [
    toWrite > 0 && `The teacher first writes about ${counted(toWrite, "more question")}.`,
    judge !== null && `The judge is ${judge}.`,
    `It takes about ${duration(seconds)} with the ${preset} preset.`,
  ];
  return [
    `To train on: ${counted(golden, "golden question")} and ${counted(tasks, "vote")}, from ${counted(mailboxes, "mailbox", "mailboxes")}.`,
    `To measure with: ${validation} validation and ${counted(test, "test question")}.`,
    ...unusedVotes.map(({ reason, votes }) => `${counted(votes, "vote")} left out: ${reason}.`),
    ...(lacks.length ? ["A run cannot start yet.", ...lacks] : plan.filter((line) => line !== false)),
  ];
}
