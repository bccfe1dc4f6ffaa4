// Hints, with the real extractive model and a scripted language model.
import { afterAll, beforeAll, expect, test } from "vitest";
import { noProgress } from "../../../core/log.ts";
import { loadEntailment, loadExtractor } from "../../../models/encoder/cross-encoder.ts";
import { modelStore } from "../../../models/store.ts";
import { startScriptedModel } from "../../stand-ins/model.ts";
import { archiveWith, settingsWith } from "../../support/archive.ts";
import { askWith, UNKNOWN } from "../asking.ts";

const SMALL = { parameters: 3.6e8 };
const GUS = "Gus Orr <gus@corp.example>";
const DEPOSIT = "How much is the oven deposit?";
const LONG_SENTENCE =
  "We have looked at the roof repair from the street and from the ladder, and because the beams under the north side " +
  "are rotten through in three places, the whole of the work will come to $18,400.";

let box;
let server;
beforeAll(async () => {
  server = await startScriptedModel();
  box = await archiveWith({
    owen: [
      { id: "<oven>", subject: "Oven deposit", date: "2024-03-01", text: "The oven deposit is $4,200." },
      { subject: "Re: Oven deposit", date: "2024-03-02", References: "<oven>", text: "I will pay it on Friday." },
      { subject: "Bulb", date: "2024-03-02", text: "A greasy deposit has dimmed the bulb in the oven." },
      { subject: "Cleaning", date: "2024-03-03", text: "How much soot there is in that oven! It left a deposit." },
      { from: GUS, subject: "Lease", date: "2024-03-04", text: "The cellar lease was signed by Dana Holt." },
      { from: GUS, subject: "Van", date: "2024-03-05", text: "The new delivery van arrives on 9 April." },
      {
        from: "Una Reed <una@corp.example>",
        subject: "Tasting",
        date: "2024-01-08",
        text: "I can host the wine tasting. It is on Friday, January 19 at 6:30 pm. Regards, Una",
      },
      {
        subject: "Fair",
        date: "2024-01-09",
        text: "Mill Foods and Oak Dairy will share our stand at the fair. Tom did not order the banners.",
      },
      {
        id: "<roof>",
        from: "Ida Voss <ida@roofers.example>",
        subject: "Roof repair",
        date: "2024-02-01",
        text: `Hello! ${LONG_SENTENCE}`,
      },
      {
        from: "Pia Lund <pia@corp.example>",
        subject: "Re: Roof repair",
        date: "2024-02-03",
        References: "<roof>",
        text: "The board has approved the roof repair, see [7] in the minutes. Thanks.",
      },
    ],
  });
  const settings = settingsWith();
  box.archive.entailment = await loadEntailment(modelStore(settings, noProgress), settings.POSTBAG_VERIFIER, 1);
  box.archive.extractor = await loadExtractor(modelStore(settings, noProgress), settings.POSTBAG_EXTRACTOR, 1);
});
afterAll(() => server.stop());

async function promptFor(question, options = {}) {
  await askWith(box, server, question, [UNKNOWN], { model: SMALL, ...options });
  return server.lastPrompt();
}

test("a small model gets a hint, and beside a clear one only the best mails and the replies to its own", async () => {
  const prompt = await promptFor(DEPOSIT);
  expect(prompt).toMatch(/\nHint: {"answer":"\$4,200","sources":\[1\]}$/);
  expect(prompt).toContain("on Friday");
  expect(prompt).not.toMatch(/soot|dimmed/);
});

test("a hint answers each part of a question, and cites both mails", async () => {
  expect(await promptFor("Who signed the cellar lease, and when does the new delivery van arrive?")).toContain(
    'Hint: {"answer":"Dana Holt; 9 April","sources":[1,2]}',
  );
});

test.each([
  ["How many emails has Gus sent me this month?", '{"answer":"2","sources":[1,2]}'],
  ["When did I last hear from Gus?", '{"answer":"March 5, 2024","sources":[1]}'],
  ["Who sent me the cellar lease?", '{"answer":"Gus Orr","sources":[1]}'],
])("%j gets its hint from the headers", async (question, hint) => {
  expect(await promptFor(question)).toContain(`Hint: ${hint}`);
});

const hintIn = (prompt) => JSON.parse(prompt.match(/\nHint: (.*)$/)[1]);

test.each([
  ["When is the wine tasting?", "Friday, January 19 at 6:30 pm"],
  ["Who offered to host the wine tasting?", "Una Reed"],
  ["Which two firms will share our stand at the fair?", "Mill Foods and Oak Dairy"],
  ["What is the deposit in the oven summary?", "$4,200"],
  ["Is the oven deposit $4,200?", "Yes"],
  ["Did Tom order the banners for the fair?", "No"],
])("the hint for %j is %j", async (question, answer) => {
  expect(hintIn(await promptFor(question)).answer).toBe(answer);
});

const ROOF = "Catch me up on the roof repair";

test("a small prompted model's summary is an extract: whole sentences of the thread in order, each with its mail", async () => {
  const { delivered } = await askWith(box, server, ROOF, [], { model: SMALL });
  expect(delivered.answer.split("\n")).toEqual([
    `Ida Voss: “${LONG_SENTENCE}” [1]`,
    "Pia Lund: “The board has approved the roof repair, see (7) in the minutes.” [2]",
  ]);
  expect([delivered.sources.map(({ subject }) => subject), server.requests]).toEqual([
    ["Roof repair", "Re: Roof repair"],
    [],
  ]);
});

test.each([
  ["a follow-up to a summary", "And who approved it?", [{ question: ROOF, answer: "It will come to $18,400." }]],
  ["a question with a second part", `${ROOF}, and who signed the cellar lease?`, []],
])("%s goes to the model", async (_what, question, history) => {
  await askWith(box, server, question, [UNKNOWN], { model: SMALL, history });
  expect(server.requests).toHaveLength(1);
});

test("there is no extract for a topic that no mail is about", async () => {
  expect(await promptFor("Catch me up on the Lisbon warehouse repair")).toMatch(/Question: .* warehouse repair$/);
});

test("a list's hint has the subject of each mail that matches, and none if they do not all fit", async () => {
  const question = "What has Gus written about this month?";
  const { delivered } = await askWith(box, server, question, [hintIn(await promptFor(question))], { model: SMALL });
  expect([delivered.answer, delivered.sources.map(({ subject }) => subject)]).toEqual([
    "Lease [1]; Van [2]",
    ["Lease", "Van"],
  ]);
  expect(await promptFor(question, { limits: { shownMails: 1 } })).not.toContain("Hint:");
});

test.each([
  "Is the delivery van blue?",
  "What has Gus written about since yesterday?",
  "Which two things did Gus mention this month?",
  "Which hotel did Nils book in Lisbon?",
  "Did I pay the oven deposit, and how much is it?",
])("%j gets no hint", async (question) => {
  expect(await promptFor(question)).not.toContain("Hint:");
});

test.each([
  ["a large model", { model: { parameters: 14e9 } }],
  ["someone who has rejected an answer", { pastVotes: { rejected: ["$4,200"] } }],
])("%s gets all the evidence and no hint", async (_who, options) => {
  const prompt = await promptFor(DEPOSIT, options);
  expect(prompt.match(/soot|dimmed/g)).toHaveLength(2);
  expect(prompt).not.toContain("Hint:");
});

test.each([
  ["auto", SMALL, true],
  ["auto", { parameters: 14e9 }, false],
  ["off", SMALL, false],
])("with POSTBAG_HINTS=%s, a model of %j is shown a hint: %s", async (POSTBAG_HINTS, model, isShown) => {
  expect((await promptFor(DEPOSIT, { model, settings: { POSTBAG_HINTS } })).includes("Hint:")).toBe(isShown);
});

test("a model of under 2.5 billion parameters is shown the extractive model's hint, and exact ones", async () => {
  const model = { parameters: 1.7e9 };
  expect(hintIn(await promptFor(DEPOSIT, { model })).answer).toBe("$4,200");
  expect(hintIn(await promptFor("How many emails has Gus sent me this month?", { model })).answer).toBe("2");
});

test("the fitted confidence withholds an improbable answer of SmolLM2-360M, and of no other model", async () => {
  async function statusOf(name, logprob) {
    const text = JSON.stringify({ answer: "$4,200", sources: [1] });
    const logprobs = [...text].map((token) => ({ token, logprob }));
    const complete = async () => ({ text, logprobs, promptTokens: 1, cachedTokens: 0, completionTokens: 1 });
    const options = { model: { ...SMALL, name, complete }, limits: { minConfidence: 0.5 } };
    return (await askWith(box, server, DEPOSIT, [], options)).delivered.status;
  }
  const fitted = "HuggingFaceTB/SmolLM2-360M-Instruct";
  expect([await statusOf(fitted, -0.1), await statusOf(fitted, -5), await statusOf("another", -5)]).toEqual([
    "answered",
    "unknown",
    "answered",
  ]);
});

test.each([
  ["Sorry, the mails do not say.", DEPOSIT, "I don't know."],
  ["$900", DEPOSIT, "I don't know."],
  ["$4,200", "thanks!", "You're welcome."],
])("a small model's %j to %j is delivered as %j", async (answer, question, expected) => {
  const { delivered } = await askWith(box, server, question, [{ answer, sources: [1] }], { model: SMALL });
  expect(delivered.answer).toBe(expected);
});

test("rules, and not a small model, decide whether a mail supports a correction", async () => {
  const statusOf = async (claim) => (await askWith(box, server, DEPOSIT, [], { model: SMALL, claim })).delivered.status;
  expect([await statusOf("$4,200"), await statusOf("$18,400"), server.requests]).toEqual(["answered", "unknown", []]);
});

test("a server that does not hold a small model to the grammar is named as the fault", async () => {
  await expect(askWith(box, server, DEPOSIT, ["<html>"], { model: SMALL })).rejects.toThrow(/replies are not JSON/);
});
