// Samplers are processes that sample groups of rollouts for a trainer. With none running, the trainer samples by itself.
import type { Logger } from "../../core/log.ts";
import { type JobKind, type Jobs, openQueue, startWorker } from "../../core/queues.ts";
import type { Scope } from "../../core/scope.ts";
import { momentOf } from "../../core/time.ts";
import type { TrainingExample } from "../example.ts";
import { type Delegate, type GroupRequest, groupSampler, type Rollout } from "./rollouts.ts";
import { type RolloutParts, RolloutRunner } from "./runner.ts";

/** A group request as JSON. */
interface GroupJob extends Omit<GroupRequest, "example"> {
  example: Omit<TrainingExample, "asker">;
  asker: { scope: Scope; now: string; timeZone: string };
}

const GROUPS: JobKind<GroupJob, Rollout[]> = {
  queue: "rollouts",
  cure: "The step is sampled again.",
  atOnce: 4,
  holdsMail: true,
};

export async function delegateThrough(jobs: Jobs): Promise<Delegate> {
  const queue = await openQueue(GROUPS, jobs);
  return ({ example: { asker, ...example }, ...request }, signal) => {
    const plainAsker = { scope: asker.scope, now: asker.now.toISO() ?? "", timeZone: asker.now.zone.name };
    return queue.run({ ...request, example, asker: plainAsker }, () => signal.throwIfAborted());
  };
}

/** Returns the function that stops the sampler, once the groups in hand are done. */
export function startSampler(parts: RolloutParts, jobs: Jobs, log: Logger): Promise<() => Promise<void>> {
  const { models } = parts;
  return startWorker(GROUPS, jobs, log, async (job) => {
    const { checkpoint: name, promptVersion, groupSize, seed, example, asker } = job;
    const checkpoint = { host: models.host, name, servedName: await models.servedName(name) };
    const runner = new RolloutRunner(parts, new AbortController().signal, promptVersion);
    const sampleGroup = groupSampler({ runner, checkpoint, seed }, groupSize);
    return sampleGroup({ ...example, asker: { scope: asker.scope, now: momentOf(asker.now, asker.timeZone) } });
  });
}
