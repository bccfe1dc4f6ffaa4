// Times the worker's step on groups of 8 with the prompt encoded once, beside the plain pass.
// Usage: npm run bench -- shared-prompt [MODEL]

import { terminalProgress as progress } from "../../cli/output.ts";
import { launcherOf } from "../../cli/trainer-parts.ts";
import { readSettings } from "../../core/settings.ts";
import { locate, modelStore } from "../../models/store.ts";
import { SMALLEST_MODEL } from "../../test/support/smallest-model.ts";
import { PRESETS } from "../../trainer/config.ts";
import { startWorkerProcess } from "../../trainer/gradient-worker.ts";
import { sequencesOf } from "../../trainer/rollout/sequences.ts";

const [PROMPT_TOKENS, REPLY_TOKENS, GROUP_SIZE, ROUNDS] = [520, 16, 8, 2];

const settings = readSettings(process.env, process.cwd());
const model = await locate(modelStore(settings, progress), process.argv[2] ?? SMALLEST_MODEL);
const setup = { model, lora: PRESETS.cpu, seed: 1, maxTokens: 2048 };
const worker = await startWorkerProcess(await launcherOf({ settings, progress }), setup, new AbortController().signal);

// No two replies share even their first token, which is the worst case for sharing.
const ids = (length, start) => Array.from({ length }, (_, at) => start + at);
const group = ids(GROUP_SIZE, 1).flatMap((place) => {
  const tokens = ids(REPLY_TOKENS, 1000 * place);
  return sequencesOf([{ prompt: ids(PROMPT_TOKENS, 100), tokens, logprobs: tokens.map(() => null) }], place - 4);
});
const step = (sharePrompt) =>
  worker.step({ objective: "grpo", groups: [group], learningRate: 0, seed: 1, sharePrompt });

await step(true);
const rows = [];
for (let round = 0; round < ROUNDS; round++) {
  for (const sharePrompt of [false, true]) {
    const { seconds, encodedTokens, gradientNorm } = await step(sharePrompt);
    rows.push({ sharePrompt, seconds, encodedTokens, gradientNorm });
  }
}
worker.stop();
const total = (shared) => rows.reduce((sum, row) => sum + (row.sharePrompt === shared ? row.seconds : 0), 0);
console.table(rows);
console.log(`Sharing the prompt is ${(total(false) / total(true)).toFixed(1)} times as fast.`);
