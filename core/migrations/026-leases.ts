import { type Kysely, sql } from "kysely";

const LEASE_MS = 30_000;

interface Tables {
  runs: { id: number; standing: string };
  run_episodes: { run_id: number; purpose: string; exercise_id: string; mark: string };
  adapters: { run_id: number; objection: string | null };
}

/** Gives every kind of leased work the columns `holder` and `due_at`. A heartbeat's time becomes the end of its lease. */
async function unifyLeases(db: Kysely<Tables>): Promise<void> {
  const statements = [
    "alter table chat_jobs rename column held_until to due_at",
    "alter table chat_jobs add column holder text",
    "alter table trainer_requests add column holder text",
    "update trainer_requests set holder = kind where state = 'running'",
    ...["runs", "trainer_requests"].flatMap((table) => [
      `alter table ${table} rename column seen_at to due_at`,
      `update ${table} set due_at = case when holder is null then created_at else due_at + ${LEASE_MS} end`,
    ]),
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}

/** A gate's `newlyWrong` counted the answers that were no longer right. A gate that has lost episodes stays as it is. */
async function recountNewlyWrong(db: Kysely<Tables>, id: number, standing: string): Promise<void> {
  const progress = JSON.parse(standing);
  async function gradesOf(purpose: string): Promise<Map<string, string | null>> {
    const episodes = db.selectFrom("run_episodes").selectAll().where("run_id", "=", id).where("purpose", "=", purpose);
    return new Map((await episodes.execute()).map(({ exercise_id, mark }) => [exercise_id, JSON.parse(mark).grade]));
  }
  const [live, candidate] = [await gradesOf("gate-live"), await gradesOf("gate-candidate")];
  const pairs = [...live].map(([question, grade]) => [grade, candidate.get(question)]).filter(([a, b]) => a && b);
  if (pairs.length !== progress.gate?.questions) return;
  const newlyWrong = pairs.filter(([before, after]) => before !== "wrong" && after === "wrong").length;
  const [was, now] = [`, ${progress.gate.newlyWrong} newly wrong`, `, ${newlyWrong} newly wrong`];
  const recounted = { gate: { ...progress.gate, newlyWrong }, outcome: progress.outcome?.replace(was, now) ?? null };
  await db
    .updateTable("runs")
    .set({ standing: JSON.stringify({ ...progress, ...recounted }) })
    .where("id", "=", id)
    .execute();
  await db
    .updateTable("adapters")
    .set({ objection: sql`replace(objection, ${was}, ${now})` })
    .where("run_id", "=", id)
    .execute();
}

export async function up(db: Kysely<Tables>): Promise<void> {
  await unifyLeases(db);
  for (const { id, standing } of await db.selectFrom("runs").select(["id", "standing"]).execute())
    await recountNewlyWrong(db, id, standing);
}
