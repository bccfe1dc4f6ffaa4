import { Kysely, Migrator } from "kysely";
import { expect, test } from "vitest";
import { takeJobs } from "../../accounts/chat-jobs.ts";
import { MIGRATIONS, openDatabase } from "../../core/database.ts";
import { postgresDialect } from "../../core/engines/postgres.ts";
import { sqliteDialect } from "../../core/engines/sqlite.ts";
import { LeaseLost } from "../../core/leases.ts";
import { cancelRequest, latestRequest, queueRequest, takeUpRequest } from "../../trainer/requests.ts";
import { acquireRun, cancelRun, loadRun, queueRun, reopenRun, updateRun, viewOf } from "../../trainer/runs/store.ts";
import { databaseUrl } from "../support/archive.ts";
import { episodeWith } from "../support/episodes.ts";
import { folderWith } from "../support/files.ts";

const newDatabase = async () => openDatabase(folderWith(), await databaseUrl());
const { signal: never } = new AbortController();

test("one of many takes the work, and loses it to another once its lease has run out", async () => {
  const db = await newDatabase();
  await queueRun(db, { preset: "smoke" }, "Ann");
  const taken = (await Promise.all([1, 2, 3, 4].map(() => acquireRun(db)))).filter(Boolean);
  expect(taken).toHaveLength(1);
  await db.updateTable("runs").set({ due_at: 1 }).execute();
  expect(viewOf(await loadRun(db)).stalled).toBe(true);
  const next = await acquireRun(db);
  await expect(updateRun(db, taken[0].holder)).rejects.toThrow(LeaseLost);
  await updateRun(db, next.holder);
  expect(viewOf(await loadRun(db)).stalled).toBe(false);
});

test("an old run that is resumed is not stalled, and promises no time from before", async () => {
  const db = await newDatabase();
  await queueRun(db, { preset: "smoke" }, "Ann");
  const { run, holder } = await acquireRun(db);
  await updateRun(db, holder, { ...run.progress, endsAt: Date.now() + 600_000 });
  await db.updateTable("runs").set({ created_at: 1, due_at: 1 }).execute();
  await cancelRun(db);
  expect(await acquireRun(db)).toBeUndefined();
  expect(viewOf(await reopenRun(db, run.id))).toMatchObject({ state: "queued", stalled: false });
  await acquireRun(db);
  expect(viewOf(await loadRun(db))).toMatchObject({ state: "running", secondsLeft: null });
});

test("cancelled work is told to stop, keeps the last result, and cannot write over the request after it", async () => {
  const db = await newDatabase();
  await queueRequest(db, "checkup", 5);
  await takeUpRequest(db, "checkup", never, async () => ({ questions: 5 }));
  const { askedAt } = await latestRequest(db, "checkup");
  await expect(cancelRequest(db, "checkup")).rejects.toThrow("no longer under way");

  await queueRequest(db, "checkup", 6);
  await takeUpRequest(db, "checkup", never, async (_total, _report, signal) => {
    await cancelRequest(db, "checkup");
    await queueRequest(db, "checkup", 7);
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    return { questions: 6 };
  });
  const kept = { result: { questions: 5 }, resultAt: askedAt };
  expect(await latestRequest(db, "checkup")).toMatchObject({ state: "queued", total: 7, ...kept });
});

/** A database from before the leases became one, as today's code opens it. */
async function upgraded(rows) {
  const [home, url] = [folderWith(), await databaseUrl()];
  const old = new Kysely({ dialect: url ? await postgresDialect(url) : sqliteDialect(`${home}/postbag.db`) });
  await new Migrator({ db: old, provider: { getMigrations: async () => MIGRATIONS } }).migrateTo("023-training-names");
  for (const [table, values] of Object.entries(rows)) await old.insertInto(table).values(values).execute();
  await old.destroy();
  return openDatabase(home, url);
}

const plan = JSON.stringify({ preset: "smoke" });

test("work that was held, abandoned or waiting before an upgrade still is", async () => {
  const [now, record] = [Date.now(), JSON.stringify({ done: 1, total: 5 })];
  const job = { platform: "slack", payload: "{}", attempts: 1, created_at: now };
  const db = await upgraded({
    runs: { state: "running", active: 1, holder: "a trainer", seen_at: now + 1e6, created_at: 1, plan, standing: "{}" },
    trainer_requests: [
      { kind: "checkup", state: "running", created_at: 1, seen_at: 1, record },
      { kind: "generation", state: "queued", created_at: now, seen_at: 0, record },
    ],
    chat_jobs: [
      { ...job, key: "held", held_until: now + 1e6 },
      { ...job, key: "abandoned", held_until: 1 },
      { ...job, key: "finished", payload: null, held_until: null },
    ],
  });
  expect(await acquireRun(db)).toBeUndefined();
  await updateRun(db, "a trainer");
  expect(await takeJobs(db, "slack", [], { leaseMs: 1000 })).toEqual([{ key: "abandoned", attempts: 2, payload: {} }]);
  for (const kind of ["checkup", "generation"]) {
    await takeUpRequest(db, kind, never, async (total) => ({ total }));
    expect(await latestRequest(db, kind)).toMatchObject({ state: "done", result: { total: 5 } });
  }
});

test("a stored gate's newly wrong answers are counted again", async () => {
  const grades = { a: ["right", "wrong"], b: ["unknown", "wrong"], c: ["unknown", "wrong"], d: ["wrong", "wrong"] };
  const marks = Object.entries(grades).flatMap(([exercise_id, pair]) =>
    ["gate-live", "gate-candidate"].map((purpose, at) => ({
      ...{ run_id: 1, step: 0, purpose, exercise_id, episode_id: exercise_id + at },
      mark: JSON.stringify({ grade: pair[at] }),
    })),
  );
  const objection = "it shows no real gain (0 of 4 questions newly right, 1 newly wrong)";
  const standing = JSON.stringify({ gate: { questions: 4, newlyWrong: 1 }, outcome: `It was refused: ${objection}.` });
  const db = await upgraded({
    runs: { state: "done", seen_at: 1, created_at: 1, plan, standing },
    adapters: { name: "run-1", run_id: 1, base_model: "m", prompt_version: "p", objection, created_at: 1 },
    episodes: marks.map(({ episode_id: id }) => ({
      ...{ id, created_at: 1, status: "answered", ms: 1, model: "m" },
      record: JSON.stringify(episodeWith({ id })),
    })),
    run_episodes: marks,
  });
  const recounted = expect.stringContaining("3 newly wrong");
  expect((await loadRun(db)).progress).toMatchObject({ gate: { newlyWrong: 3 }, outcome: recounted });
  expect(await db.selectFrom("adapters").select("objection").execute()).toEqual([{ objection: recounted }]);
});
