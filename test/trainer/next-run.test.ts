import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { addUser, userByEmail } from "../../accounts/users.ts";
import { saveEpisode } from "../../agent/episodes.ts";
import { describeNextRun } from "../../core/next-run.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { setConsent } from "../../trainer/consent.ts";
import { listGolden } from "../../trainer/evaluation/golden/store.ts";
import { deriveTask } from "../../trainer/feedback/tasks.ts";
import { castVote } from "../../trainer/feedback/votes.ts";
import { nextRun, requireReady, voteUses } from "../../trainer/runs/next-run.ts";
import { takeUpRun } from "../../trainer/runs/run.ts";
import { loadRun, queueRun, viewOf } from "../../trainer/runs/store.ts";
import { dueTrigger, votesSinceLastRun } from "../../trainer/runs/triggers.ts";
import { quietLog } from "../support/api.ts";
import { DEPOTS } from "../support/depots.ts";
import { episodeWith } from "../support/episodes.ts";
import { folderWith } from "../support/files.ts";
import { trainingWith } from "../support/training.ts";

let world;
afterEach(() => world.vllm.stop());

/** The install, as if its base model had this many parameters. */
function withBase(parameters) {
  const bare = async () => ({ ...(await world.models.bare()), parameters });
  return { ...world, models: Object.assign(Object.create(world.models), { bare }) };
}

async function vote(split, feedback, email = "ann@corp.example") {
  const { db } = world;
  const mailbox = (await listMailboxes(db)).find((each) => each.split === split);
  const mails = await db.selectFrom("messages").select("id").where("mailbox_id", "=", mailbox.id).limit(1).execute();
  if (!(await userByEmail(db, email))) await addUser(db, { email });
  const [episode, { id: userId }] = [episodeWith({ mails, mailboxIds: [mailbox.id] }), await userByEmail(db, email)];
  await saveEpisode(db, episode, userId);
  await castVote(db, { episodeId: episode.id, userId }, feedback);
  await deriveTask(db, episode.id);
  return episode.id;
}

async function outcomeOf(request, parts) {
  await queueRun(world.db, request, "a test");
  const openParts = async () => ({ ...world.parts, ...parts });
  await takeUpRun({ db: world.db, openParts, log: quietLog, signal: new AbortController().signal });
  return viewOf(await loadRun(world.db)).outcome;
}

const withoutQuestions = () => world.db.deleteFrom("golden_questions").execute();

test("it says what a run has, and a longer run takes longer", async () => {
  world = await trainingWith();
  const [next, longer] = [await nextRun(withBase(3.5e8), { steps: 4 }), await nextRun(withBase(3.5e8), { steps: 400 })];
  expect(describeNextRun(next)).toEqual([
    "To train on: 24 golden questions and 0 votes, from 5 mailboxes.",
    "To measure with: 8 validation and 8 test questions.",
    expect.stringMatching(/^It takes about \d+ minutes with the cpu preset\.$/),
  ]);
  expect(longer.seconds).toBeGreaterThan(10 * next.seconds);
  const taught = await nextRun(withBase(7e9), { steps: 4 });
  expect(taught).toMatchObject({ toWrite: 20, judge: await world.models.baseModel(), lacks: [] });
});

test("it says what becomes of each vote, and a bare 👎 counts only with a judge that can rank", async () => {
  world = await trainingWith({ POSTBAG_MAX_PERSON_SHARE: "0.01", TRAIN_PRESET: "smoke" });
  const [up, down] = [{ vote: "up" }, { vote: "down" }];
  const ids = [
    await vote("train", down, "bo@corp.example"),
    await vote("train", { ...down, correction: "Van 3" }),
    await vote("validation", up),
    await vote("validation", down),
    await vote("test", up),
  ];
  const twins = [await vote("train", up), await vote("train", up)];
  for (const [parameters, bare, tasks] of [
    [3.5e8, "needsJudge", 1],
    [7e9, "train", 2],
  ]) {
    const uses = await voteUses(withBase(parameters));
    expect(ids.map((id) => uses.get(id))).toEqual([bare, "checking", "validation", "heldOut", "noTask"]);
    expect(twins.map((id) => uses.get(id)).sort()).toEqual(["personShare", "train"]);
    const next = await nextRun(withBase(parameters));
    expect([next.tasks, next.validation, next.unusedVotes.length]).toEqual([tasks, 4, 6 - tasks]);
  }
});

test.each([
  ["no consent", 7e9, {}, () => Promise.all(DEPOTS.map((name) => setConsent(world.db, name, false))), /No mailbox/],
  ["no teacher", 3.5e8, {}, withoutQuestions, /have 0, 0 and 0, .* at least 1, 1 and 5\. .*too small to write/],
  ["too little mail", 7e9, {}, withoutQuestions, /have 0, 0 and 0, .* The opted-in mail is too little/],
  ["a gate that it cannot pass", 3.5e8, { set: { gatePValue: 0.001 } }, () => {}, /and 8, .* at least 1, 1 and 10/],
  ["no GPU", 7e9, { preset: "qwen-14b" }, () => delete world.settings.TRAIN_PYTHON, /needs a GPU/],
  ["no such adapter", 7e9, { from: "run-9" }, () => {}, /no adapter "run-9"/],
])("a run with %s is refused before it is queued", async (_, parameters, request, arrange, reason) => {
  world = await trainingWith();
  await arrange();
  await expect(requireReady(withBase(parameters), request)).rejects.toThrow(reason);
  expect(describeNextRun(await nextRun(withBase(parameters), request))).toContain("A run cannot start yet.");
});

test("a run looks for its GPU before the teacher writes, and its failure neither uses votes up nor repeats", async () => {
  const python = join(folderWith(), "python");
  writeFileSync(python, "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  world = await trainingWith({ TRAIN_PYTHON: python, TRAIN_AFTER_VOTES: "1" });
  const { db, settings } = world;
  await vote("train", { vote: "up" });
  expect(await dueTrigger(db, settings, 0)).toBe("votes");
  const model = { complete: () => Promise.reject(new Error("The teacher was asked.")) };
  const connectTeacher = async () => ({ model, contextTokens: 8192 });
  expect(await outcomeOf({ preset: "qwen-14b" }, { connectTeacher })).toMatch(/needs a GPU/);
  expect([await votesSinceLastRun(db), await dueTrigger(db, settings, 0)]).toEqual([1, undefined]);
});

test("a teacher that writes too little for the run leaves no question behind, and uses no mail up", async () => {
  world = await trainingWith();
  await withoutQuestions();
  const draft = {
    kind: "lookup",
    sources: [1],
    question: "How long does loading take for the run?",
    answer: "2 hours",
  };
  const replies = [{ questions: [draft] }, { answer: "2 hours" }].map((reply) => JSON.stringify(reply));
  const complete = async () => ({ text: replies.shift() ?? "{}", promptTokens: 10, completionTokens: 10 });
  const connectTeacher = async () => ({ model: { name: "weak", complete }, contextTokens: 8192 });
  expect(await outcomeOf({ preset: "smoke", set: { minQuestions: 4 } }, { connectTeacher })).toMatch(
    /too few questions.*kept 1 of the teacher's 1 drafts.*TEACHER_URL/,
  );
  expect([await listGolden(world.db), await world.db.selectFrom("taught_messages").selectAll().execute()]).toEqual([
    [],
    [],
  ]);
});
