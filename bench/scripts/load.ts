// 100 clients ask without a pause, and wait only when they are told to. Linux only.
// Usage: npm run bench -- load [SECONDS] [MODEL_MS]
import { setTimeout as sleep } from "node:timers/promises";
import { findEpisode } from "../../agent/episodes.ts";
import { runningServices } from "../../deploy/local/stack.ts";
import { startDeployment } from "../../test/support/deployment.ts";
import { residentMb } from "./timed-import.ts";

const [seconds = 300, modelMs = 2000] = process.argv.slice(2).map(Number);
const [CLIENTS, SAMPLED, QUIET_QUESTIONS, RAMP_MS] = [100, 500, 10, 10_000];
const QUESTION = { question: "Which is the spare for the timber run?" };
const median = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);

const deployment = await startDeployment({ modelMs, people: CLIENTS });
const { db, home, tokens, call } = deployment;

async function ask(token) {
  const start = performance.now();
  const response = await call(token, "POST", "/v1/ask", QUESTION);
  const { id } = await response.json();
  return {
    id,
    status: response.status,
    waitSeconds: Number(response.headers.get("retry-after")),
    ms: performance.now() - start,
  };
}

/** All that the client waited for, less the first search and the stand-in's own delay. */
async function ownShare(replies) {
  const shares = [];
  for (const { id, ms } of replies.filter((_, at) => at % Math.ceil(replies.length / SAMPLED) === 0))
    shares.push(ms - modelMs - (await findEpisode(db, id)).episode.searchMs);
  return median(shares);
}

try {
  const [replies, memoryMb, end] = [[], [], Date.now() + 1000 * seconds];
  const { pid } = runningServices(home).get("api").process;
  const watch = setInterval(() => memoryMb.push(residentMb(pid)), 200 * seconds - 10);
  await Promise.all(
    tokens.map(async (token, place) => {
      await sleep((place * RAMP_MS) / CLIENTS);
      while (Date.now() < end) {
        const reply = await ask(token).catch(() => ({ status: 0 }));
        replies.push(reply);
        await sleep(1000 * (reply.waitSeconds ?? 1));
      }
    }),
  );
  clearInterval(watch);
  const quiet = [];
  for (let count = 0; count < QUIET_QUESTIONS; count++) quiet.push(await ask(tokens[0]));

  const answered = replies.filter(({ status }) => status === 200);
  const refused = replies.filter(({ status, waitSeconds }) => [429, 503].includes(status) && waitSeconds > 0);
  console.log({
    answered: answered.length,
    refusedCleanly: refused.length,
    errors: replies.length - answered.length - refused.length,
    refusalMs: median(refused.map(({ ms }) => ms)),
    ownShareMs: await ownShare(answered),
    ownShareOfOneClientMs: await ownShare(quiet),
    memoryMb,
  });
} finally {
  await deployment.stop();
}
process.exit();
