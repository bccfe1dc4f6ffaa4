// What people have said of the judge's verdicts.
import type { Episode } from "../../../agent/episode.ts";
import { type Database, transact } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import { upsert } from "../../../core/statements.ts";
import type { Expectation } from "../../example.ts";
import { recordEvent } from "../../feedback/events.ts";
import { deriveRewards } from "../../rewards/store.ts";
import type { LabelledPair } from "./calibration.ts";
import type { Verdict } from "./judge.ts";

function pairOf(record: string, expected: string, right: boolean): LabelledPair | undefined {
  const [{ question, said }, { answer: golden }]: [Episode, Expectation] = [JSON.parse(record), JSON.parse(expected)];
  return golden && said?.text ? { question, golden, answer: said.text, right } : undefined;
}

const judged = (db: Database) => db.selectFrom("verdicts").innerJoin("episodes", "id", "verdicts.episode_id");

/** Null takes a label back, and a verdict that is left out keeps the label that it has. */
export type Labels = Partial<Record<keyof Verdict, boolean | null | undefined>>;

const asColumn = (label: boolean | null | undefined) => (typeof label === "boolean" ? Number(label) : label);

/** Confirms or overrules verdicts. The episode's stored reward follows; a step that has been taken stays as it was. */
export function labelEpisode(db: Database, episode_id: string, { correct, supported }: Labels): Promise<void> {
  return transact(db, async (db) => {
    const row = await judged(db).select(["record", "golden"]).where("id", "=", episode_id).executeTakeFirst();
    if (!row || !pairOf(row.record, row.golden, true))
      throw new PostbagError("conflict", "The judge has not compared this episode's answer with a golden one.");
    const label = { episode_id, correct: asColumn(correct), supported: asColumn(supported) };
    await upsert(db, "labels", ["episode_id"], label);
    // Here and not only by the stream, so that the reviewer sees the new reward even while no trainer runs.
    await deriveRewards(db, episode_id);
    await recordEvent(db, "verdict", episode_id);
  });
}

export async function labelledPairs(db: Database): Promise<LabelledPair[]> {
  const rows = await judged(db)
    .innerJoin("labels", "labels.episode_id", "id")
    .select(["record", "golden", "correct"])
    .where("correct", "is not", null)
    .orderBy("id")
    .execute();
  return rows.flatMap(({ record, golden, correct }) => pairOf(record, golden, Boolean(correct)) ?? []);
}
