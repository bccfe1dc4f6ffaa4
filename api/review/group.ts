// The episodes of one question, side by side.
import * as z from "zod";
import type { Database } from "../../core/database.ts";
import { TERMS } from "../../trainer/rewards/terms.ts";
import { type Purpose, type RunEpisode, runEpisodesOf } from "../../trainer/runs/episodes.ts";
import type { ReviewAccess } from "./access.ts";
import { ConversationTurn, conversationOf, ownMessages } from "./conversation.ts";
import { episodeOf, goldenAnswerOf, judgementOf, noSuchEpisode, textSourceOf } from "./episodes.ts";

export const RolloutView = z.object({
  id: z.string(),
  model: z.string(),
  grade: z.string().nullable().describe("Of what the model said, by the verdict or a person's label."),
  verdict: z.object({ correct: z.boolean(), supported: z.boolean() }).nullable(),
  label: z.boolean().nullable().describe("Whether a person has found it right."),
  supportLabel: z.boolean().nullable().describe("Whether a person has found it supported."),
  beats: z.array(z.string()).describe("The episodes that a person has preferred it to."),
  reward: z.number().nullable(),
  advantage: z.number().nullable(),
  terms: z.record(z.string(), z.number()),
  tools: z.array(z.string().nullable()),
  canBeLabelled: z.boolean(),
  text: z
    .object({
      turns: z.array(ConversationTurn),
      delivered: z.string().describe("What the asker would get, after verification."),
    })
    .nullable(),
});
export type RolloutView = z.output<typeof RolloutView>;

export const GroupView = z.object({
  run: z.number(),
  step: z.number(),
  purpose: z.string(),
  text: z
    .object({
      question: z.string(),
      golden: z.string().nullable(),
      mails: z.string().describe("What the first search showed."),
    })
    .nullable(),
  hasGolden: z.boolean().describe("False after a 👎 without a correction, where no right answer is known."),
  episodes: z.array(RolloutView),
  meanings: z.record(z.string(), z.string()).describe("What each of today's reward terms is for."),
});
export type GroupView = z.output<typeof GroupView>;

async function viewRollout(db: Database, viewer: ReviewAccess, rollout: RunEpisode): Promise<RolloutView> {
  const { episodeId: id, metrics } = rollout;
  const episode = await episodeOf(db, id);
  const beaten = await db.selectFrom("choices").select("worse_id").where("better_id", "=", id).execute();
  return {
    id,
    model: episode.model,
    ...(await judgementOf(db, rollout)),
    reward: metrics.reward,
    advantage: metrics.advantage ?? null,
    terms: metrics.terms,
    beats: beaten.map(({ worse_id }) => worse_id),
    tools: episode.turns.map(({ tool }) => tool),
    canBeLabelled: Boolean(episode.said?.text && (await goldenAnswerOf(db, id))),
    text: await viewer.text(textSourceOf(episode), () => ({
      turns: conversationOf(episode),
      delivered: episode.delivered.answer,
    })),
  };
}

/** The episode with the others of its group or, at the gate, with the other model's. */
export async function viewGroup(db: Database, viewer: ReviewAccess, id: string): Promise<GroupView> {
  const own = await db.selectFrom("run_episodes").selectAll().where("episode_id", "=", id).executeTakeFirst();
  if (!own) throw noSuchEpisode();
  const { run_id: run, step, purpose } = own;
  const purposes: Purpose[] = purpose.startsWith("gate") ? ["gate-live", "gate-candidate"] : [purpose];
  const episodes: RolloutView[] = [];
  for (const each of purposes)
    for (const rollout of await runEpisodesOf(db, run, each, { step, exampleId: own.exercise_id }))
      episodes.push(await viewRollout(db, viewer, rollout));
  // Not by reward, which changes when a verdict is overruled, and would renumber the rollouts under the reviewer's hand.
  if (purpose === "rollout") episodes.sort((a, b) => (b.advantage ?? -Infinity) - (a.advantage ?? -Infinity));

  const first = await episodeOf(db, id);
  const judged = episodes.find(({ verdict }) => verdict);
  const text = await viewer.text(textSourceOf(first), async () => {
    const mails = ownMessages(first)[0]?.content ?? "";
    const golden = await goldenAnswerOf(db, judged?.id ?? id);
    return { question: first.question, golden, mails };
  });
  const meanings = Object.fromEntries(TERMS.map(({ name, meaning }) => [name, meaning]));
  return { run, step, purpose, episodes, meanings, text, hasGolden: judged !== undefined };
}
