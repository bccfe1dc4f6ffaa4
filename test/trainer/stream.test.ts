import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { saveEpisode } from "../../agent/episodes.ts";
import { jobsOf } from "../../cli/context.ts";
import { MIGRATIONS } from "../../core/database.ts";
import { setConsent } from "../../trainer/consent.ts";
import { rewardConsumer } from "../../trainer/feedback/consumer.ts";
import { eventsOf, publishEvents, streamKey } from "../../trainer/feedback/events.ts";
import { allPairs } from "../../trainer/feedback/preference/pairs.ts";
import { recordVerdict } from "../../trainer/rewards/store.ts";
import { TERMS } from "../../trainer/rewards/terms.ts";
import { startTrainer } from "../../trainer/service.ts";
import { examplesOf } from "../../trainer/training-set.ts";
import { quietLog, startApi } from "../support/api.ts";
import { chatWith } from "../support/chat.ts";
import { episodeWith } from "../support/episodes.ts";

const PATIENCE = { timeout: 30_000 };
const QUESTION = "How much is the oven deposit?";

let api;
let db;
let jobs;
let stopTrainer;
const runTrainer = async () => {
  stopTrainer = await startTrainer({
    archive: api.archive,
    jobs,
    settings: api.settings,
    models: api.models,
    log: quietLog,
  });
};
beforeAll(async () => {
  api = await startApi();
  db = api.db;
  jobs = await jobsOf(api);
  await api.call("admin", "PUT", "/v1/admin/mailboxes/owen/training", { optedIn: true });
  await setSplit("train");
  await runTrainer();
});
afterAll(async () => {
  await stopTrainer();
  jobs.redis.disconnect();
  api.stop();
});

const setSplit = (split) => db.updateTable("training_mailboxes").set({ split }).execute();
const streamed = async (episode) =>
  eventsOf(await jobs.redis.xrange(streamKey(jobs), "-", "+"))
    .filter((event) => event.episode === episode)
    .map(({ kind }) => kind);

/** The tasks, once the trainer has nothing left to do. */
async function tasks() {
  const waiting = db.selectFrom("reward_events").select("id").where("handled", "=", 0);
  const unchecked = db.selectFrom("tasks").select("episode_id").where("state", "=", "unchecked");
  await vi.waitUntil(
    async () => !(await waiting.executeTakeFirst()) && !(await unchecked.executeTakeFirst()),
    PATIENCE,
  );
  return db.selectFrom("tasks").select(["kind", "state", "answer"]).execute();
}

async function answered(who = "owen", reply = { answer: "$4,200", sources: [1] }) {
  api.model.script(reply);
  const { id } = (await api.call(who, "POST", "/v1/ask", { question: QUESTION })).body;
  // It confirms every correction, so only those count whose values are in the mail.
  api.model.script("Confirmed [1]");
  const path = `/v1/answers/${id}/feedback`;
  const takeBack = () => api.call(who, "DELETE", path);
  onTestFinished(takeBack);
  return { id, takeBack, vote: (vote, correction) => api.call(who, "PUT", path, { vote, correction }) };
}

test("a 👍 in Slack reaches the stream and makes a golden task, which goes with the thumb", async () => {
  const bot = await chatWith("slack", api);
  onTestFinished(bot.stop);
  api.model.script({ answer: "$4,200", sources: [1] });
  const reply = await bot.say("owen", QUESTION);

  await bot.chat.react("owen", reply, "👍");
  await expect.poll(tasks, PATIENCE).toEqual([{ kind: "golden", state: "ready", answer: "$4,200" }]);
  const [{ id, vote }] = await examplesOf(db, "train", 0.1);
  expect(vote.isCorrection).toBe(false);
  await bot.chat.react("owen", reply, "👍", false);
  await expect.poll(tasks, PATIENCE).toEqual([]);
  expect(await streamed(id)).toEqual(["vote", "unvote"]);
});

test("a 👎 makes a task that follows each change of the vote", async () => {
  const { id, vote, takeBack } = await answered("owen", { answer: "Colm Whitaker signed", sources: [1] });
  await vote("down");
  expect(await tasks()).toEqual([{ kind: "ranked", state: "ready", answer: null }]);

  await vote("down", "$7,777");
  expect(await tasks()).toEqual([{ kind: "hard", state: "review", answer: "$7,777" }]);
  expect(await examplesOf(db, "train", 0.1)).toEqual([]);

  await vote("down", "4200 dollars");
  await vote("down", "4200 dollars");
  expect(await tasks()).toEqual([{ kind: "hard", state: "ready", answer: "4200 dollars" }]);
  const [{ asker, expected, vote: voted }] = await examplesOf(db, "train", 0.1);
  expect(voted.isCorrection).toBe(true);
  expect([asker.scope.before, expected.answer]).toEqual([asker.now.toMillis(), "4200 dollars"]);
  expect(await allPairs(db)).toMatchObject([
    { better: { answer: "4200 dollars" }, worse: { answer: "Colm Whitaker signed" } },
  ]);

  await takeBack();
  expect([await tasks(), await allPairs(db)]).toEqual([[], []]);
  expect(await streamed(id)).toEqual(["vote", "correction", "correction", "unvote"]);
});

test("a correction that only another person's mail supports does not count", async () => {
  await (await answered()).vote("down", "$91,000");
  expect(await tasks()).toMatchObject([{ state: "review" }]);
});

test("a 👍 on a refusal makes a task that expects no answer, and no preference pair", async () => {
  await (await answered("owen", { answer: "$1", sources: [1] })).vote("up");
  expect(await tasks()).toEqual([{ kind: "golden", state: "ready", answer: null }]);
  expect(await examplesOf(db, "train", 0.1)).toMatchObject([{ expected: { answer: null, sources: [] } }]);
  await (await answered()).vote("down");
  expect([(await tasks()).length, await allPairs(db)]).toEqual([2, []]);
});

test("an upgrade makes the tasks of the refusals that were upvoted before it, and of no other vote", async () => {
  await (await answered("owen", { answer: "$1", sources: [1] })).vote("up");
  await (await answered("owen", { answer: "$1", sources: [1] })).vote("down");
  await (await answered()).vote("up");
  await tasks();
  await db.deleteFrom("tasks").execute();
  await MIGRATIONS["016-upvoted-refusals"].up(db);
  expect(await tasks()).toEqual([{ kind: "golden", state: "ready", answer: null }]);
});

test("no task comes of a 👍 on a greeting, of a mailbox that is not opted in, or of the test split", async () => {
  api.model.script("Hello!");
  const greeting = (await api.call("owen", "POST", "/v1/ask", { question: "Hello" })).body;
  const path = `/v1/answers/${greeting.id}/feedback`;
  expect((await api.call("owen", "PUT", path, { vote: "up" })).status).toBeLessThan(300);
  onTestFinished(() => api.call("owen", "DELETE", path));
  await (await answered("zoe")).vote("down");
  expect(await tasks()).toEqual([]);
  await setSplit("test");
  onTestFinished(() => setSplit("train"));
  await (await answered()).vote("up");
  expect(await tasks()).toEqual([]);
});

test("opting out takes tasks away at once, and opting in brings them back", async () => {
  await (await answered()).vote("up");
  expect(await tasks()).toHaveLength(1);
  await setConsent(db, "owen", false);
  expect(await db.selectFrom("tasks").selectAll().execute()).toEqual([]);
  await setConsent(db, "owen", true);
  expect(await tasks()).toHaveLength(1);
});

test("a verdict goes by the stream, and leaves each reward term stored", async () => {
  const mail = await db.selectFrom("messages").selectAll().where("subject", "=", "Oven deposit").executeTakeFirst();
  const episode = episodeWith({ mails: [mail], mailboxIds: [mail.mailbox_id] });
  await saveEpisode(db, episode, null);
  await recordVerdict({ db, reader: { name: "unused" } }, episode, { answer: "$4,200", sources: [[mail.id]] });
  await tasks();
  const rewards = await db.selectFrom("rewards").select(["term", "value"]).execute();
  expect(rewards).toHaveLength(TERMS.length);
  expect(rewards).toEqual(
    expect.arrayContaining([
      { term: "correctness", value: 1 },
      { term: "source-cited", value: 1 },
    ]),
  );
  expect(await streamed(episode.id)).toEqual(["verdict"]);
});

test("an event survives a lost Redis and a consumer that dies with it, and takes effect once", async () => {
  await tasks();
  await stopTrainer();
  await (await answered()).vote("up");
  await publishEvents(db, jobs);
  await jobs.redis.del(streamKey(jobs));

  expect(await Promise.all([publishEvents(db, jobs), publishEvents(db, jobs)])).toEqual([1, 1]);
  expect(await jobs.redis.xlen(streamKey(jobs))).toBe(1);
  await jobs.redis.xgroup("CREATE", streamKey(jobs), "trainer", "0");
  await jobs.redis.xreadgroup("GROUP", "trainer", "one that dies", "STREAMS", streamKey(jobs), ">");
  await runTrainer();
  expect(await tasks()).toHaveLength(1);

  await stopTrainer();
  await db.deleteFrom("tasks").execute();
  await jobs.redis.xgroup("SETID", streamKey(jobs), "trainer", "0");
  expect(await rewardConsumer(db, jobs)()).toBe(1);
  expect(await tasks()).toEqual([]);
  await runTrainer();
});

test("an admin's choice between two answers is a pair, but only on opted-in mail", async () => {
  const [better, worse, other] = [
    await answered(),
    await answered("owen", { answer: "$1", sources: [1] }),
    await answered("zoe"),
  ];
  for (const mailbox of ["owen", "zoe"])
    await api.call("admin", "PUT", `/v1/admin/users/admin@corp.example/grants/${mailbox}`);
  const choose = async (a, b) =>
    (await api.call("admin", "POST", "/v1/admin/preferences", { better: a.id, worse: b.id })).status;
  expect([await choose(worse, better), await choose(better, worse), await choose(better, other)]).toEqual([
    204, 204, 404,
  ]);
  expect(await allPairs(db)).toMatchObject([
    { question: QUESTION, better: { answer: "$4,200" }, worse: { answer: "$1" } },
  ]);
});
