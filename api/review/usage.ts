// How people's questions went, in figures.
import { sql } from "kysely";
import { DateTime } from "luxon";
import * as z from "zod";
import type { Database } from "../../core/database.ts";
import type { Settings } from "../../core/settings.ts";
import { DAY_MS } from "../../core/time.ts";

const HOUR_MS = 3_600_000;

export const Usage = z.object({
  days: z.array(z.object({ day: z.string(), questions: z.number(), unknown: z.number() })),
  questions: z.number(),
  votes: z.number(),
  upShare: z.number().nullable(),
  unknownShare: z.number().nullable(),
  medianMs: z.number().nullable(),
  p95Ms: z.number().nullable(),
  costPer1000: z.number().nullable().describe("Their time at POSTBAG_PRICE_PER_HOUR, if that is set."),
});
export type Usage = z.output<typeof Usage>;

const countOf = (column: string, value: string) =>
  sql<number>`sum(case when ${sql.ref(column)} = ${value} then 1 else 0 end)`;

export async function usageOf(db: Database, settings: Settings, days: number): Promise<Usage> {
  const first = DateTime.local({ zone: settings.POSTBAG_TIME_ZONE })
    .startOf("day")
    .minus({ days: days - 1 });
  const since = first.toMillis();
  const asked = db.selectFrom("episodes").where("created_at", ">=", since).where("user_id", "is not", null);
  // The numbers are literals, because SQLite takes a bound number for a fraction and would then not round the quotient.
  const day = sql<number>`(created_at - ${sql.lit(since)}) / ${sql.lit(DAY_MS)}`;
  const rows = await asked
    .select(({ fn }) => [
      day.as("day"),
      fn.countAll<number>().as("questions"),
      countOf("status", "unknown").as("unknown"),
      fn.sum<number | null>("ms").as("ms"),
    ])
    .groupBy(day)
    .execute();
  const total = (key: "questions" | "unknown" | "ms"): number => rows.reduce((sum, row) => sum + (row[key] ?? 0), 0);
  const questions = total("questions");
  async function quantile(share: number): Promise<number | null> {
    const place = Math.max(0, Math.ceil(share * questions) - 1);
    return (await asked.select("ms").orderBy("ms").limit(1).offset(place).executeTakeFirst())?.ms ?? null;
  }
  const { votes, up } = await db
    .selectFrom("votes")
    .select(({ fn }) => [fn.countAll<number>().as("votes"), countOf("vote", "up").as("up")])
    .where("created_at", ">=", since)
    .executeTakeFirstOrThrow();
  const price = settings.POSTBAG_PRICE_PER_HOUR;
  return {
    days: Array.from({ length: days }, (_, at) => {
      const { questions = 0, unknown = 0 } = rows.find((row) => row.day === at) ?? {};
      return { day: first.plus({ days: at }).toISODate() ?? "", questions, unknown };
    }),
    questions,
    votes,
    upShare: votes ? up / votes : null,
    unknownShare: questions ? total("unknown") / questions : null,
    medianMs: await quantile(0.5),
    p95Ms: await quantile(0.95),
    costPer1000: questions && price !== undefined ? (1000 * price * total("ms")) / questions / HOUR_MS : null,
  };
}
