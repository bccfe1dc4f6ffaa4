import { randomUUID } from "node:crypto";
import { type Database, transact } from "../../core/database.ts";
import type { Jobs } from "../../core/queues.ts";
import { deriveRewards } from "../rewards/store.ts";
import { eventsOf, type RewardEvent, streamKey } from "./events.ts";
import { deriveTask } from "./tasks.ts";

const GROUP = "trainer";
const BATCH_EVENTS = 200;
/** After this long, another consumer's events are taken over. Doing that too early only wastes work. */
const ABANDONED_MS = 5000;

type Entries = Parameters<typeof eventsOf>[0];

/** An event is flagged as handled in the transaction that applies it, so it takes effect once however often it comes. */
function handle(db: Database, events: RewardEvent[]): Promise<void> {
  return transact(db, async (db) => {
    const ids = events.map(({ id }) => id);
    const fresh = await db
      .updateTable("reward_events")
      .set({ handled: 1 })
      .where("id", "in", ids)
      .where("handled", "=", 0)
      .returningAll()
      .execute();
    for (const { kind, episode_id } of fresh) await (kind === "verdict" ? deriveRewards : deriveTask)(db, episode_id);
  });
}

/** Returns a function that handles the next events of the consumer group, and tells how many there were. */
export function rewardConsumer(db: Database, jobs: Jobs): () => Promise<number> {
  const { redis } = jobs;
  const [key, name] = [streamKey(jobs), randomUUID()];

  async function next(): Promise<Entries> {
    const claimed = await redis.xautoclaim(key, GROUP, name, ABANDONED_MS, "0", "COUNT", BATCH_EVENTS);
    const abandoned = claimed[1] as Entries;
    if (abandoned.length) return abandoned;
    const reply = await redis.xreadgroup("GROUP", GROUP, name, "COUNT", BATCH_EVENTS, "STREAMS", key, ">");
    return (reply as [string, Entries][] | null)?.[0]?.[1] ?? [];
  }

  return async () => {
    const entries = await next().catch(async (error) => {
      if (!/^NOGROUP/.test(error.message)) throw error;
      await redis.xgroup("CREATE", key, GROUP, "0", "MKSTREAM");
      return next();
    });
    if (!entries.length) return 0;
    await handle(db, eventsOf(entries));
    await redis.xack(key, GROUP, ...entries.map(([id]) => id));
    return entries.length;
  };
}
