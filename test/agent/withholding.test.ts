import { afterAll, beforeAll, expect, test } from "vitest";
import { saveCalibration } from "../../agent/confidence.ts";
import { findSupport } from "../../agent/correction.ts";
import { saveEpisode } from "../../agent/episodes.ts";
import { isSameAnswer, pastVotesOf } from "../../agent/past-votes.ts";
import { connectModel } from "../../models/client.ts";
import { startScriptedModel } from "../stand-ins/model.ts";
import { archiveWith } from "../support/archive.ts";
import { askWith, subjectsOf } from "./asking.ts";

const DEPOSIT = "How much is the oven deposit?";
const [RIGHT, WRONG] = ["$4,200", "$900"].map((answer) => `${answer} [1]`);

let box;
let model;
beforeAll(async () => {
  model = await startScriptedModel();
  box = await archiveWith({
    owen: [
      { subject: "Oven", text: "The oven deposit is $4,200. The old oven deposit was $900." },
      { subject: "Merger", text: "The merger is worth $75 million." },
    ],
  });
});
afterAll(() => model.stop());

const ask = (question, replies, options) => askWith(box, model, question, replies, options);

/** A model that gives this reply, each of its characters with this log-probability. */
const sureOf = (text, logprob, more = {}) => {
  const logprobs = [...text].map((token) => ({ token, logprob }));
  return { complete: async () => ({ text, logprobs, promptTokens: 1, cachedTokens: 0, completionTokens: 1, ...more }) };
};

test("an improbable answer is withheld only from a model that has been calibrated, and as far as the setting says", async () => {
  const askWithLogprob = (logprob, name, minConfidence = 0.5) =>
    ask(DEPOSIT, [], { limits: { minConfidence }, model: { ...sureOf(RIGHT, logprob), name } });
  const { promptVersion, delivered, turns } = await askWithLogprob(-5, "calibrated");
  expect(delivered.answer).toBe("$4,200");
  expect(turns[0]).not.toHaveProperty("logprobs");

  await saveCalibration(box.db, { model: "calibrated", promptVersion }, { bias: 2, slope: 2 });
  const unsure = await askWithLogprob(-1.1, "calibrated");
  expect(unsure).toMatchObject({ said: { text: RIGHT }, delivered: { status: "unknown", answer: "I don't know." } });
  expect(subjectsOf(unsure)).toEqual(["Oven"]);
  for (const kept of [
    [-0.9, "calibrated"],
    [-5, "calibrated", 0],
    [-5, "another"],
  ])
    expect((await askWithLogprob(...kept)).delivered.answer).toBe("$4,200");
});

test("a reply that was cut off is never delivered", async () => {
  const episode = await ask(DEPOSIT, [], { model: sureOf(RIGHT, 0, { cutOff: true }) });
  expect(episode).toMatchObject({ said: null, delivered: { status: "unknown" } });
  expect(episode.turns).toHaveLength(2);
});

test("a model that loops until it is cut off is not asked again", async () => {
  const looping = "The deposit is due. ".repeat(30);
  const episode = await ask(DEPOSIT, [], { model: sureOf(looping, 0, { cutOff: true }) });
  expect([episode.delivered.status, episode.turns.length]).toEqual(["unknown", 1]);
});

test.each([
  ["$900", "The deposit is 900 dollars.", true],
  ["$900", "$4,200", false],
  ["Ann and Bo [1]", "Ann, Bo and Kay", false],
  ["Yes, $900", "No, $900", false],
  ["On 5 May", "On 5 June", false],
  ["it was waived", "Waived.", true],
])("%j and %j are the same answer: %s", (first, second, same) => {
  expect(isSameAnswer(DEPOSIT, first, second)).toBe(same);
});

async function votedDown(email, correction = null) {
  const { id } = await box.db.insertInto("users").values({ email, admin: 0 }).returning("id").executeTakeFirst();
  const episode = await ask(DEPOSIT, [WRONG]);
  expect(episode.delivered.answer).toBe("$900");
  await saveEpisode(box.db, episode, id);
  await box.db
    .insertInto("votes")
    .values({ episode_id: episode.id, user_id: id, vote: "down", correction, created_at: Date.now() })
    .execute();
  return id;
}

test("whoever voted an answer down never gets it again, in any wording of the question", async () => {
  const userId = await votedDown("first@corp.example");
  const pastVotes = await pastVotesOf(box.db, userId, "how much was the deposit for the oven");
  expect((await ask(DEPOSIT, [WRONG, RIGHT], { pastVotes })).delivered.answer).toBe("$4,200");
  expect((await ask(DEPOSIT, [WRONG], { pastVotes })).delivered).toMatchObject({
    status: "unknown",
    answer: "I don't know.",
  });
  expect((await pastVotesOf(box.db, userId, "When is the oven deposit due?")).rejected).toEqual([]);
  expect((await pastVotesOf(box.db, userId + 100, DEPOSIT)).rejected).toEqual([]);
});

test("the model is told the asker's correction, and it counts as no evidence", async () => {
  const pastVotes = await pastVotesOf(box.db, await votedDown("second@corp.example", "$5,100"), DEPOSIT);
  expect((await ask(DEPOSIT, ["$5,100 [1]"], { pastVotes })).delivered.status).toBe("unknown");
  expect(model.requests[0].messages[1].content).toContain(
    'I have marked as wrong: "$900".\nI think that it is "$5,100"',
  );
});

test.each([
  ["$4,200", "Confirmed [1]", "The oven deposit is $4,200."],
  ["$4,200", "Confirmed.", undefined],
  ["$900", "No, it is $4,200 [1].", undefined],
  ["$5,100", "Confirmed [1]", undefined],
])("the correction %j, to which the model says %j, is supported by %j", async (correction, reply, passage) => {
  model.script(reply);
  const agent = {
    archive: box.archive,
    model: await connectModel({ url: model.url }),
    limits: { deadlineSeconds: 30 },
  };
  const source = await findSupport(agent, box.asker(), { question: DEPOSIT, follows: null }, correction);
  expect(source?.passage.slice(0, 27)).toBe(passage);
});
