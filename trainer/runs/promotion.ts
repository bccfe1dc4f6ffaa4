// The end of a run: its best checkpoint meets the gate, is registered as an adapter, and goes live if it has passed.
import type { Gate } from "../../core/training-schemas.ts";
import type { ChatModel } from "../../models/client.ts";
import { registerAdapter } from "../../models/registry.ts";
import type { TrainingExample } from "../example.ts";
import type { Questions } from "../training-set.ts";
import type { RunContext } from "./context.ts";
import { PASSED } from "./current-view.ts";
import { type Comparison, gateOf, rejectionReasonOf, type TestEpisodes } from "./gate.ts";
import { phaseAt } from "./schedule.ts";
import { bestStep, phaseResults, phaseSentence, validationScore } from "./selection.ts";
import type { StepRecord } from "./steps.ts";
import type { RunProgress, RunProvenance } from "./store.ts";
import { keepCheckpoint } from "./validation.ts";

/** At the gate the two models alternate, so that a busy spell on the machine slows both. */
const QUESTIONS_PER_ROUND = 4;

/** `candidate` is served as it would be when live, with its calibrated confidence. */
async function compareWithLive(
  context: RunContext,
  candidate: ChatModel,
  examples: TrainingExample[],
  validation: Comparison["validation"],
): Promise<Gate> {
  const { run, parts } = context;
  const live = await context.withRetry(() => parts.models.open());
  const roundSize = QUESTIONS_PER_ROUND * parts.models.host.parallel;
  const episodes: TestEpisodes = { live: [], candidate: [] };
  const startedAt = Date.now();
  for (let start = 0; start < examples.length; start += roundSize) {
    const round = examples.slice(start, start + roundSize);
    const pace = start && { endsAt: startedAt + ((Date.now() - startedAt) * examples.length) / start };
    await context.record({ doing: `comparing with the live model, ${start} of ${examples.length} questions`, ...pace });
    episodes.live = await context.evaluate(live, round, "gate-live", 0);
    episodes.candidate = await context.evaluate(candidate, round, "gate-candidate", 0);
  }
  return gateOf({ ...episodes, liveModel: live.name, validation }, run.plan.config);
}

interface Trained {
  steps: StepRecord[];
  questions: Questions;
  provenance: RunProvenance;
}

/** Returns how the run has ended. */
export async function promoteBest(
  context: RunContext,
  { steps, questions, provenance }: Trained,
): Promise<Partial<RunProgress>> {
  const { run, parts } = context;
  const { schedule, alerts } = run.progress;
  // An alert rules out the checkpoints of the phase that raised it, and leaves those of earlier phases.
  const alerted = alerts.length && schedule ? phaseAt(schedule, steps.length - 1) : undefined;
  const eligible = bestStep(alerted ? steps.slice(0, alerted.start + 1) : steps);
  const best = eligible ?? bestStep(steps);
  if (!best || !schedule) return { outcome: `There is no adapter: ${alerts.join("; ") || "the run had no steps"}.` };

  const [adapter, phases] = [`run-${run.id}`, phaseResults(steps, schedule)];
  await keepCheckpoint(context, best.step, adapter);
  let { gate } = run.progress;
  if (!gate && eligible) {
    const candidate = { ...(await context.openCheckpoint(best.step)), name: adapter };
    const validation = { live: validationScore(steps[0]), candidate: validationScore(best) };
    gate = await compareWithLive(context, candidate, questions.test, validation);
  }
  const rejectionReason = gate ? rejectionReasonOf(gate) : alerts.join("; ");
  await context.record({ gate, adapter, phases }, (db) =>
    registerAdapter(db, { name: adapter, run: run.id, fit: provenance, rejectionReason }),
  );

  const promoted = !rejectionReason && parts.settings.TRAIN_PROMOTION === "auto";
  if (promoted) await context.withRetry(() => parts.models.promote(adapter));
  const fate = rejectionReason ? `was refused: ${rejectionReason}` : promoted ? PASSED.live : PASSED.waiting;
  const gains = phaseSentence(phases, best.validation?.episodes ?? 0);
  return { promoted, outcome: `${adapter}, from step ${best.step}, ${fate}. ${gains}` };
}
