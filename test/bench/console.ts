// Loads each page of the console in a fresh Chromium tab, with 100,000 stored episodes: half people's, half a run's.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { grant } from "../../accounts/grants.ts";
import { addUser } from "../../accounts/users.ts";
import { runImport } from "../../cli/commands/import.ts";
import { openContext, withServices } from "../../cli/context.ts";
import { inStatements, transact } from "../../core/database.ts";
import { noProgress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import { readSettings } from "../../core/settings.ts";
import { DAY_MS } from "../../core/time.ts";
import { stopStack } from "../../deploy/local/stack.ts";
import { planImport } from "../../indexer/ingest/imports/plan.ts";
import { metricsOf, summarise } from "../../trainer/evaluation/metrics.ts";
import { saveReward } from "../../trainer/rewards/store.ts";
import { saveRunEpisode } from "../../trainer/runs/episodes.ts";
import { saveStep } from "../../trainer/runs/steps.ts";
import { cancelRun, queueRun } from "../../trainer/runs/store.ts";
import { startScriptedModel } from "../stand-ins/model.ts";
import { launchBrowser, linkFor, openPage } from "../support/browser.ts";
import { episodeWith } from "../support/episodes.ts";

const [EPISODES, PER_STEP, GROUP_SIZE, LOADS] = [100_000, 32, 8, 3];
const [home, model] = [mkdtempSync(join(tmpdir(), "postbag-console-")), await startScriptedModel()];
const given = { POSTBAG_HOME: home, MODEL_URL: model.url, POSTBAG_RERANKER: "off" };
const context = await openContext(readSettings({ ...process.env, ...given }, home), noProgress);
const { db } = context;

/** Returns the id of one of the run's episodes. */
async function fill(db) {
  const transcript = [
    { role: "user", content: "Words of a mail. ".repeat(200) },
    { role: "assistant", content: "{}" },
  ];
  const rollouts = [];
  for (const numbers of inStatements([...Array(EPISODES).keys()])) {
    const rows = numbers.map((at) => {
      const episode = episodeWith({
        mailboxIds: [1],
        transcript,
        ms: 500 + ((at * 7919) % 3000),
        text: at % 5 ? "$4,200" : null,
      });
      if (at % 2) rollouts.push(episode);
      const { id, model, ms, delivered } = episode;
      const created_at = Date.now() - Math.round((29 * DAY_MS * at) / EPISODES);
      return {
        id,
        model,
        ms,
        created_at,
        user_id: at % 2 ? null : 1,
        status: delivered.status,
        record: JSON.stringify(episode),
      };
    });
    await db.insertInto("episodes").values(rows).execute();
    const votes = rows
      .filter((_, at) => at % 4 === 0)
      .map(({ id, created_at }) => ({ episode_id: id, user_id: 1, vote: "up", created_at }));
    await db.insertInto("votes").values(votes).execute();
  }
  const terms = Array.from({ length: 12 }, (_, at) => ({ term: `term-${at}`, value: 1, weight: 0.1 }));
  for (let step = 1; step * PER_STEP <= rollouts.length; step++) {
    const episodes = rollouts.slice((step - 1) * PER_STEP, step * PER_STEP).map((episode, at) => ({
      step,
      episodeId: episode.id,
      exampleId: `${Math.floor(at / GROUP_SIZE)}`,
      metrics: metricsOf(episode, {}, undefined, terms),
    }));
    for (const episode of episodes) {
      await saveRunEpisode(db, 1, "rollout", episode);
      await saveReward(db, episode.episodeId, terms);
    }
    await saveStep(db, 1, {
      step,
      method: "grpo",
      seconds: 1,
      rollouts: { ...summarise(episodes), groups: 4, flatShare: 0 },
    });
  }
  return rollouts[0].id;
}

const browser = await launchBrowser();
try {
  await runImport(context, await planImport(packagePath("test/support/bakery.mbox"), { mailbox: "sample" }));
  await addUser(db, { email: "admin@corp.example", admin: true });
  await grant(db, "admin@corp.example", "sample");
  await queueRun(db, { preset: "cpu" }, "a benchmark");
  await cancelRun(db);
  const episode = await transact(db, fill);

  const { settings } = await withServices(context, ["api"]);
  const url = settings.POSTBAG_API_URL;
  const { page } = await openPage(browser, url);
  await page.goto(await linkFor({ db, settings, url }, "admin"));
  await page.getByRole("navigation").first().waitFor();

  const rows = {};
  const pages = [
    "",
    "ask",
    "runs",
    "run/1",
    "episodes",
    `group/${episode}`,
    "golden",
    "votes",
    "unanswered",
    "mailboxes",
    "people",
    "audit",
  ];
  for (const name of pages) {
    const times = [];
    for (let load = 0; load < LOADS; load++) {
      await page.goto("about:blank");
      await page.goto(`${url}/console/#/${name}`, { waitUntil: "commit" });
      const isDone =
        'document.querySelector("nav") && !document.querySelector("[aria-busy=true]") && performance.now()';
      const ms = await page.evaluate(
        `new Promise((done) => setInterval(() => { const at = ${isDone}; if (at) done(at); }, 10))`,
      );
      if (await page.getByRole("alert").count()) throw new Error(`The page "${name}" shows an error.`);
      times.push(Math.round(ms));
    }
    rows[name.split("/")[0] || "overview"] = {
      medianMs: times.sort((a, b) => a - b)[LOADS >> 1],
      slowestMs: times.at(-1),
    };
  }
  console.table(rows);
} finally {
  await browser.close();
  await stopStack(home);
  rmSync(home, { recursive: true });
}
process.exit();
