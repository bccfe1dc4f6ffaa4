// What Prometheus scrapes. The other services have no HTTP port, so their state is read from the database and Redis here.
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Episode } from "../agent/episode.ts";
import { silentSince } from "../core/leases.ts";
import { countRows } from "../core/statements.ts";
import { countUnindexed } from "../indexer/ingest/indexing.ts";
import { latestCheckups } from "../trainer/evaluation/checkups/store.ts";
import { activeRun } from "../trainer/runs/store.ts";
import type { Capacity } from "./capacity.ts";
import { healthOf } from "./health.ts";
import type { ApiParts } from "./parts.ts";

const SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120];

export type Metrics = ReturnType<typeof createMetrics>;

export function createMetrics(parts: ApiParts, capacity: Capacity) {
  const { db } = parts.archive;
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const named = <Label extends string>(name: string, help: string, ...labelNames: Label[]) => ({
    name: `postbag_${name}`,
    help,
    labelNames,
    registers: [registry],
  });

  /** A gauge that cannot be read is left out, so that the scrape still says which part is down. */
  function gauge(name: string, help: string, label: string, read: () => Promise<[string, number | null][]>): void {
    const own = new Gauge({
      ...named(name, help, label),
      async collect() {
        const values = await read().catch(() => []);
        own.reset();
        for (const [key, value] of values) if (value !== null) own.set({ [label]: key }, value);
      },
    });
  }
  gauge("up", "Whether a part answers.", "part", async () =>
    (await healthOf(parts)).map(({ part, state }) => [part, state === "up" ? 1 : state === "down" ? 0 : null]),
  );
  gauge("waiting", "Work that is under way or waits.", "work", async () => [
    ["requests", capacity.underWay],
    ["unindexed", await countUnindexed(db)],
    ["reward_events", await countRows(db, "reward_events", { handled: 0 })],
  ]);
  gauge("run", "The run that is under way.", "measure", async () => {
    const run = await activeRun(db);
    if (!run) return [];
    return [
      ["step", run.progress.step],
      ["steps", run.progress.schedule?.steps ?? null],
      ["silent_seconds", (Date.now() - silentSince(run.lease)) / 1000],
    ];
  });
  gauge("checkup_accuracy", "Accuracy in the latest checkup.", "model", async () => {
    const [last] = await latestCheckups(db, 1);
    return (["live", "reference"] as const).map((model) => [model, last?.[model]?.accuracy ?? null]);
  });
  gauge("checkup_worse", "Whether the latest checkup found the live model worse than before.", "model", async () =>
    (await latestCheckups(db, 1)).map(({ alerts }) => ["live", Number(alerts.length > 0)]),
  );

  const requests = new Histogram({
    ...named("request_seconds", "The time of HTTP requests.", "method", "route", "status"),
    buckets: SECONDS,
  });
  const answers = new Histogram({
    ...named("answer_seconds", "The time of answers, and of their first search and their model calls.", "part"),
    buckets: SECONDS,
  });
  const outcomes = new Counter(named("answers_total", "Questions that the model has replied to.", "status", "model"));
  return {
    registry,
    countRequest: (labels: { method: string; route: string; status: number }, ms: number) =>
      requests.observe(labels, ms / 1000),
    countAnswer({ ms, searchMs, turns, delivered, model }: Episode) {
      const times = { all: ms, search: searchMs, model: turns.reduce((sum, turn) => sum + turn.ms, 0) };
      for (const [part, time] of Object.entries(times)) answers.observe({ part }, time / 1000);
      outcomes.inc({ status: delivered.status, model });
    },
  };
}
