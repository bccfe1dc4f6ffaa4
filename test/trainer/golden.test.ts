import { afterAll, beforeAll, expect, test } from "vitest";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { connectModel } from "../../models/client.ts";
import { setConsent } from "../../trainer/consent.ts";
import { generateGolden } from "../../trainer/evaluation/golden/generate.ts";
import { importQuestionFile } from "../../trainer/evaluation/golden/import.ts";
import { importGolden, listGolden } from "../../trainer/evaluation/golden/store.ts";
import { parseQuestionFile } from "../../trainer/evaluation/questions.ts";
import { examplesOf } from "../../trainer/training-set.ts";
import { startScriptedModel } from "../stand-ins/model.ts";
import { archiveWith } from "../support/archive.ts";

const OVEN = {
  id: "<oven>",
  subject: "Oven",
  text: "The deposit for the deck oven is $4,200, and Colm Whitaker signed the purchase order.",
};
const filler = (count) =>
  Array.from({ length: count }, (_, at) => ({
    id: `<f${at}>`,
    subject: `Topic ${at}`,
    text: `${OVEN.text} Copy ${at}.`,
  }));
const lookup = (question, answer, source = 1) => ({ kind: "lookup", sources: [source], question, answer });
const NO_LIMIT = { questions: 1000, tokens: 1e9 };
const golden = (mailbox, source, id = `${mailbox}${source}`) => ({
  id,
  mailbox,
  question: `What of ${id}?`,
  answer: "x",
  sources: [[source]],
});

let model;
beforeAll(async () => {
  model = await startScriptedModel();
});
afterAll(() => model.stop());

const generate = async ({ archive }, budget = NO_LIMIT, contextTokens = 16_000) =>
  generateGolden(archive, { model: await connectModel({ url: model.url }), contextTokens }, budget, async () => {});

test("the teacher sees only opted-in mail, and each filter counts what it drops", async () => {
  const box = await archiveWith({ ours: [OVEN], theirs: [{ text: `${OVEN.text} This is confidential.` }] });
  await expect(generate(box)).rejects.toThrow(/opt-in/);
  await setConsent(box.db, "ours", true);
  const drafts = [
    ["How much did Ann tell me the deck oven deposit is?", "$4,200"],
    ["How much did Ann say the deposit on the deck oven is?", "$4,200"],
    ["Oven?", "$4,200"],
    ["Who signed the purchase order, was it Colm Whitaker?", "Colm Whitaker"],
    ["Who signed the deck oven purchase order?", "Dana Fox"],
    ["How much is the deposit for the deck oven?", "$4,200", 2],
    ["Who signed the deck oven purchase order?", "$4,200"],
    ["Who signed the purchase order for the deck oven?", "Colm Whitaker"],
  ];
  const questions = drafts.map((draft) => lookup(...draft));
  const [right, wrong] = [{ verdict: "right" }, { verdict: "wrong" }];
  model.script({ questions }, { answer: "4200 dollars" }, right, { answer: "Colm" }, wrong, { answer: "I don't know" });
  expect(await generate(box)).toMatchObject({
    mails: 1,
    tokens: 6 * 510,
    drafted: 8,
    kept: 1,
    dropped: { unnatural: 1, givenAway: 1, unsupported: 2, duplicate: 1, notAnsweredAgain: 2 },
  });
  expect(JSON.stringify(model.requests)).not.toContain("confidential");
  const [kept] = await listGolden(box.db);
  expect(kept).toMatchObject({ mailbox: "ours", question: drafts[0][0], answer: "$4,200", sources: [["<oven>"]] });
  expect(kept.query_date > "2024-03-05").toBe(true);
});

test("each unrelated mail has its own place in the teacher's reply, which may stay empty", async () => {
  const box = await archiveWith({ ours: filler(3) });
  await setConsent(box.db, "ours", true);
  model.script({ questions: { 1: lookup("", "", 1), 2: lookup("", "", 2), 3: lookup("Oven?", "$4,200", 3) } });
  expect(await generate(box)).toMatchObject({ mails: 3, drafted: 1, unreadableReplies: 0 });
  const { required, properties } = model.requests.at(-1).response_format.json_schema.schema.properties.questions;
  expect(required.map((place) => properties[place].properties.sources.items.const)).toEqual([1, 2, 3]);
});

test.each([
  ["is made where the teacher finds no answer in earlier mail", { answer: "I don't know." }, 1],
  ["is not made where it finds one", { answer: "$4,000" }, 0],
  ["is not made where its reply cannot be read", "cut off", 0],
])("a question dated before its source %s", async (_, fromEarlierMail, unanswerable) => {
  const box = await archiveWith({
    ours: [OVEN, { subject: "Early", date: "2024-01-01", text: "Oven deposit: $4,000." }],
  });
  await setConsent(box.db, "ours", true);
  // One question in five gets an early twin, by a hash of its words. This is such a one.
  model.script(
    { questions: [lookup("How much is the deck oven deposit?", "$4,200")] },
    { answer: "$4,200" },
    fromEarlierMail,
  );
  expect(await generate(box)).toMatchObject({ kept: 1, unanswerable });
  expect(model.lastPrompt().match(/\$[\d,]+/g)).toEqual(["$4,000"]);
  expect((await listGolden(box.db)).filter(({ answer }) => !answer)).toMatchObject(
    Array(unanswerable).fill({ query_date: "2024-03-05", sources: [] }),
  );
});

test("a thread gives lists and changed facts, and the headers give counts, who wrote last, and a twin", async () => {
  const mail = (id, from, date, text) => ({
    id,
    from,
    date,
    text: `${text} That is all that I know about it so far.`,
    subject: "Roof",
    ...(id !== "<1>" && { subject: "Re: Roof", References: "<1>" }),
  });
  const [omar, ida] = ["Omar Reyes <omar@corp.example>", "Ida Moss <ida@corp.example>"];
  const box = await archiveWith({
    ours: [
      mail("<1>", omar, "2024-03-05", "Brandt has bid $18,400 for the roof."),
      mail("<2>", omar, "2024-03-06", "Kessler has bid for the roof too."),
      mail("<3>", ida, "2024-03-07", "Brandt now wants $17,000 for the roof."),
    ],
  });
  await setConsent(box.db, "ours", true);
  const questions = [
    { kind: "list", sources: [1, 2], question: "Which firms have bid for the roof?", answer: "Brandt and Kessler" },
    { kind: "latest", sources: [3], question: "What does Brandt want for the roof now?", answer: "$17,000" },
    { kind: "hop", sources: [3], question: "Who wants money for the roof now?", answer: "Brandt" },
  ];
  model.script({ questions: [] }, { questions }, { answer: "Brandt and Kessler" }, { answer: "$17,000" });
  expect(await generate(box)).toMatchObject({ drafted: 3, kept: 2, fromHeaders: 3, unanswerable: 1 });
  const made = await listGolden(box.db);
  expect(made.map(({ kind, question, answer, sources }) => [kind, question, answer, sources.flat()]).sort()).toEqual([
    ["about", "How many emails did I get from Omar Reyes last week?", "2", ["<1>", "<2>"]],
    ["about", "When did Omar Reyes last write to me?", "March 6, 2024", ["<2>"]],
    ["about", 'Who wrote last in the thread "roof"?', "Ida Moss", ["<3>"]],
    ["latest", "What does Brandt want for the roof now?", "$17,000", ["<3>"]],
    ["list", "Which firms have bid for the roof?", "Brandt and Kessler", ["<1>", "<2>"]],
    ["unanswerable", "When did Omar Reyes last write to me?", null, []],
  ]);
  const datesOf = (...kinds) => made.filter(({ kind }) => kinds.includes(kind)).map(({ query_date }) => query_date);
  expect([datesOf("about"), datesOf("unanswerable")]).toEqual([Array(3).fill("2024-03-11"), ["2024-03-05"]]);
  expect(datesOf("list", "latest").every((date) => date > "2024-03-07")).toBe(true);
});

test("a teacher whose drafts are all dropped leaves no questions from headers either", async () => {
  const senders = ["Omar Reyes", "Ida Moss", "Dana Fox", "Colm Whitaker", "Priya Nair", "Grace Whitlock"];
  const mails = filler(12).map((mail, at) => ({ ...mail, from: `${senders[at % 6]} <${at % 6}@corp.example>` }));
  const box = await archiveWith({ ours: mails });
  await setConsent(box.db, "ours", true);
  model.script({ questions: [lookup("Oven?", "$4,200")] });
  expect(await generate(box, NO_LIMIT, 1500)).toMatchObject({ mails: 12, drafted: 4, kept: 0, fromHeaders: 0 });
});

test("batches hold 20 mails or what the context allows, and a run stops at its budget and goes on from there", async () => {
  const box = await archiveWith({ ours: filler(30) });
  await setConsent(box.db, "ours", true);
  model.script("cut off");
  expect(await generate(box, { ...NO_LIMIT, tokens: 1 })).toMatchObject({
    mails: 20,
    unreadableReplies: 1,
    stoppedBy: "tokens",
  });
  expect(await generate(box, NO_LIMIT, 1500)).toMatchObject({ mails: 10, stoppedBy: "no more mail" });
  const shown = model.requests.map(({ messages }) => messages.at(-1).content.match(/Copy \d+/g));
  expect(shown.map(({ length }) => length)).toEqual([20, 3, 3, 3, 1]);
  expect(new Set(shown.flat()).size).toBe(30);
});

test("questions come back out as they went in, and a bad file imports nothing", async () => {
  const { db } = await archiveWith({ ours: [OVEN] });
  const questions = [
    { ...golden("ours", "<oven>", "a"), kind: "lookup", query_date: "2024-04-01", must: [["x"]] },
    { id: "b", mailbox: "ours", question: "Why?", answer: null, sources: [] },
  ];
  await expect(importGolden(db, [...questions, golden("ours", "<absent>")])).rejects.toThrow(
    /cites a mail that is not in ours/,
  );
  expect(await listGolden(db)).toEqual([]);
  expect(await importGolden(db, questions)).toEqual({ imported: 2, updated: 0 });
  expect(await importGolden(db, questions)).toEqual({ imported: 0, updated: 2 });
  expect(await listGolden(db)).toEqual(questions);
});

test("a dry run changes nothing, a file's bad rows are listed together, and unsupported answers are named", async () => {
  const { db } = await archiveWith({ ours: [OVEN] });
  const fileOf = (...rows) =>
    parseQuestionFile("q.csv", Buffer.from(["id,mailbox,question,answer,sources", ...rows].join("\n")));
  const good = ["a,ours,Who signed the order?,Colm Whitaker,<oven>", "b,ours,How much is the deposit?,$5000,<oven>"];
  const bad = ["c,theirs,Who?,Colm,<oven>", "d,ours,Who?,Colm,<absent>", "e,ours,Who?,Colm,"];
  await expect(importQuestionFile(db, await fileOf(...good, ...bad), {})).rejects.toThrow(
    /3 bad rows.*\nrow 4: .*theirs.*\nrow 5: .*not in ours.*\nrow 6: .*both an answer and sources/,
  );
  const report = { imported: 2, updated: 0, unsupported: ["row 3"] };
  expect(await importQuestionFile(db, await fileOf(...good), { dryRun: true })).toEqual(report);
  expect([await listGolden(db), (await listMailboxes(db))[0].split]).toEqual([[], null]);
  expect(await importQuestionFile(db, await fileOf(...good), {})).toEqual(report);
  expect(await listGolden(db)).toHaveLength(2);
});

test("enough mailboxes are split whole, for good, and only opted-in ones are trained on", async () => {
  const names = [..."abcdefg"];
  const { db } = await archiveWith(Object.fromEntries(names.map((name) => [name, [OVEN]])));
  const splits = async () => (await listMailboxes(db)).map(({ split }) => split);
  await importGolden(
    db,
    names.slice(0, 6).map((name) => golden(name, "<oven>")),
  );
  const first = (await splits()).slice(0, 6);
  expect(first.toSorted()).toEqual(["test", "train", "train", "train", "train", "validation"]);
  expect(await examplesOf(db, "train", 0.1)).toEqual([]);

  for (const optedIn of [true, false, true]) for (const name of names) await setConsent(db, name, optedIn);
  await importGolden(db, [golden("g", "<oven>")]);
  expect(await splits()).toEqual([...first, "train"]);
  expect(await examplesOf(db, "train", 0.1)).toHaveLength(5);
});

test("a lone mailbox is split by thread", async () => {
  const mails = filler(30);
  const replies = mails.map(({ id }, at) => ({
    id: `<r${at}>`,
    subject: `Renamed ${at}`,
    date: "2024-03-06",
    References: id,
  }));
  const { db } = await archiveWith({ ours: [...mails, ...replies] });
  await importGolden(
    db,
    [...replies, ...mails].map(({ id }) => golden("ours", id)),
  );
  const splits = new Map(
    (await db.selectFrom("golden_questions").selectAll().execute()).map(({ id, split }) => [id, split]),
  );
  expect(new Set(splits.values())).toEqual(new Set(["train", "validation", "test"]));
  for (const at of mails.keys()) expect(splits.get(`ours<r${at}>`)).toBe(splits.get(`ours<f${at}>`));
});
