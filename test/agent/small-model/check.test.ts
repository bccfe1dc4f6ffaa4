// A small model's reading rules: by words alone, and with the real entailment and question-answering models.
import fc from "fast-check";
import { DateTime } from "luxon";
import { beforeAll, describe, expect, test } from "vitest";
import { RetrievedContext } from "../../../agent/retrieved-context.ts";
import { checkAnswer } from "../../../agent/small-model/reading/check.ts";
import { noProgress } from "../../../core/log.ts";
import { readSettings } from "../../../core/settings.ts";
import { loadEntailment, loadExtractor } from "../../../models/encoder/cross-encoder.ts";
import { modelStore } from "../../../models/store.ts";

const NOW = DateTime.fromISO("2024-04-09T12:00", { zone: "UTC", locale: "en-US" });

/** Each mail is its text, or `{text, subject, from, sent}`. */
function contextOf(question, mails, rest = {}) {
  const retrievedContext = new RetrievedContext("UTC", []);
  for (const [id, mail] of mails.entries()) {
    const {
      text,
      subject = "News",
      from = "Ann Lee",
      sent = "2024-03-05",
    } = mail.text === undefined ? { text: mail } : mail;
    const people = { from: { name: from, address: "" }, to: [], cc: [], bcc: [] };
    const message = { id: `${id}`, headerId: `<${id}>`, subject, date: Date.parse(sent), text, ...people };
    retrievedContext.add({ message: { ...message, attachments: [], attachmentTexts: [] }, text });
  }
  return { archive: {}, retrievedContext, question, history: [], now: NOW, ...rest };
}

/** "passes", or else the flaw. The answer cites every mail unless `cites` is given. */
async function verdictOf(question, answer, mails, { cites, ...options } = {}) {
  const context = contextOf(question, mails, options);
  const { passes, flaw } = await checkAnswer(context, answer, cites ?? context.retrievedContext.handles);
  return flaw ?? (passes && "passes");
}

const ROOF = "The roof costs $18,400 and the gutters cost $2,100. Work starts on March 18 and ends on April 2.";
const LEASE = "Tom did not sign the lease. He wants a lower rent first.";
const MOVED = "The audit meeting has been moved from March 12 to March 19.";
const PHONES = "My fax number is 555-0142. To reach me by phone, call 555-0177.";

describe("a figure that the answer worked out", () => {
  test.each([
    ["What do the roof and the gutters cost in total?", "$20,500", "$20,600"],
    ["How much more is the roof than the gutters?", "$16,300", "$16,400"],
    ["What does the roof cost?", "About $18,000", "About $17,000"],
    ["When did Ann write about the roof?", "Five weeks ago", "Seven weeks ago"],
    ["How many days does the work on the roof take?", "15 days", "16 days"],
  ])("%s %s, and not %s", async (question, right, wrong) => {
    expect(await verdictOf(question, right, [ROOF])).toBe("passes");
    expect(await verdictOf(question, wrong, [ROOF])).toBe("unsupported");
  });

  test("is no sum unless a sum was asked for", async () => {
    expect(await verdictOf("What does the roof cost?", "$20,500", [ROOF])).toBe("unsupported");
  });

  const question = "How many emails did Ann send about the roof?";
  const mails = [
    "The roof leaks.",
    "The roof is fixed.",
    { text: "We ordered 2 vans and 3 bikes.", sent: "2024-04-02" },
  ];

  test("a count keeps the mails that were counted, and no digit in a mail supports it", async () => {
    const { sources, flaw } = await checkAnswer(contextOf(question, mails), "2", [1, 2]);
    expect([flaw, sources.map(({ handle }) => handle)]).toEqual([null, [1, 2]]);
    expect(await verdictOf(question, "3", mails, { cites: [1, 2] })).toBe("unsupported");
    expect(await verdictOf(question, "2", mails, { cites: [3] })).toBe("unsupported");
  });

  test("a search's total supports a count, and a search that found nothing supports none", async () => {
    const after = (query, total) => ({ cites: [], searches: [{ query, total, handles: [] }] });
    expect(await verdictOf(question, "41 emails", mails, after("from:ann roof", 41))).toBe("passes");
    expect(await verdictOf(question, "42 emails", mails, after("from:ann roof", 41))).toBe("unsupported");
    expect(await verdictOf(question, "None.", [], after("from:ann roof", 0))).toBe("passes");
    expect(await verdictOf("Has Ann written?", "No.", [], after("from:ann", 0))).toBe("passes");
    expect(await verdictOf("Has Ann written?", "Yes.", [], after("from:ann", 0))).toBe("unsupported");
    expect(await verdictOf(question, "None.", [], after("from:ann roof", 41))).toBe("unsupported");
    expect(await verdictOf(question, "None.", [], after("from:omar", 0))).toBe("unsupported");
  });
});

test("an answer may add no point that has nothing to do with the mail", async () => {
  const answer = "Tom wants a lower rent first. The board will fire the director.";
  expect(await verdictOf("Why is the lease held up?", answer, [LEASE])).toBe("unsupported");
});

test.each([
  ["Was kostet das Dach?", "Das Dach kostet 18.400 $, und die Arbeit beginnt am 18. März.", "passes"],
  ["Was kostet das Dach?", "Das Dach kostet 19.400 $.", "unsupported"],
  ["Was kostet das Dach?", "Das Dach kostet 18.400 $, sagt Peter.", "unsupported"],
  ["Wann beginnt die Arbeit?", "Die Arbeit beginnt am 19. März.", "unsupported"],
  ["Quand commencent les travaux ?", "Les travaux commencent le 18 mars.", "passes"],
])("in another language, %s %s: %s", async (question, answer, verdict) => {
  expect(await verdictOf(question, answer, [ROOF])).toBe(verdict);
});

test("each point is held to the mail that it cites", async () => {
  const verdictWith = (audit, roof) =>
    verdictOf(
      "Any news?",
      `The audit meeting is on March 19 [${audit}]. The roof costs $18,400 [${roof}].`,
      [ROOF, MOVED],
      { cites: [] },
    );
  expect([await verdictWith(2, 1), await verdictWith(1, 2), await verdictWith(2, 9)]).toEqual([
    "passes",
    "miscited",
    "unshown-source",
  ]);
});

const models = {};
beforeAll(async () => {
  const settings = readSettings(process.env, process.cwd());
  const store = modelStore(settings, noProgress);
  models.entailment = await loadEntailment(store, settings.POSTBAG_VERIFIER, 1);
  models.extractor = await loadExtractor(store, settings.POSTBAG_EXTRACTOR, 1);
}, 600_000);

describe.each([
  ["words alone", {}],
  ["the models", models],
])("read with %s", (_, archive) => {
  test.each([
    ["Did Tom sign the lease?", LEASE, "No.", "Yes."],
    ["Did Tom sign the lease?", "Tom signed the lease this morning.", "Yes.", "No."],
    ["Where is the lease?", LEASE, "Tom has not signed the lease.", "Tom has signed the lease."],
    ["What is holding up the lease?", LEASE, "Tom wants a lower rent.", "Tom does not want a lower rent."],
    ["When is the audit meeting?", MOVED, "March 19", "March 12"],
    ["Who sent me the news of the lease?", LEASE, "Ann Lee", "Tom"],
    ["Who is to sign the lease?", `${LEASE} He has until March 8.`, "Tom", "March 8"],
    ["What's the phone number of the roofer?", `Bo Lind does the roof. ${PHONES}`, "555-0177", "Bo Lind"],
  ])("%s %s Right: %s Wrong: %s", async (question, mail, right, wrong) => {
    expect(await verdictOf(question, right, [mail], { archive })).toBe("passes");
    expect(await verdictOf(question, wrong, [mail], { archive })).toBe("contradicted");
  });

  test("an answer may name the old value after the one that holds", async () => {
    const mail = "The new note is for $950. The note for $700 has been cancelled.";
    const ask = (answer) => verdictOf("How much is the note for?", answer, [mail], { archive });
    expect([await ask("$950, replacing $700"), await ask("$700, replacing $950")]).toEqual(["passes", "contradicted"]);
  });

  test.each(["What date did Ann give last week for the start of work?", "When did the roofers first plan to start?"])(
    "%j is not about the day of a mail",
    async (question) => {
      expect(await verdictOf(question, "March 18", [ROOF], { archive })).toBe("passes");
    },
  );

  test("a yes needs a mail about the question", async () => {
    expect(await verdictOf("Did Tom sign the lease?", "Yes.", [ROOF], { archive })).toBe("unsupported");
  });

  test("a value is stale once a later mail of its thread has changed it, unless the old one was asked for", async () => {
    const mails = [
      { subject: "Audit", text: "The audit meeting is on March 12." },
      { subject: "Re: Audit", text: "Sorry, it is now on March 19.", sent: "2024-03-06" },
    ];
    const ask = (question, answer, cites) => verdictOf(question, answer, mails, { archive, cites });
    expect(await ask("When is the audit meeting?", "March 12", [1])).toBe("contradicted");
    expect(await ask("When is the audit meeting?", "March 19", [2])).toBe("passes");
    expect(await ask("When was the audit meeting originally?", "March 12", [1])).toBe("passes");
  });
});

test("a real figure given for the wrong thing has less support than the right one", async () => {
  const supportOf = async (answer) =>
    (await checkAnswer(contextOf("What is Ann's fax number?", [PHONES], { archive: models }), answer, [1])).support;
  expect(await supportOf("555-0142")).toBeGreaterThan(0.95);
  expect(await supportOf("555-0177")).toBeLessThan(0.6);
});

describe("fuzzing", () => {
  const pieces = [
    ..."[1],[2],[99999],[,],(,),$,1,2,12,1.5,3:30,4/5,-,.,;,:,?,\n, , , ,\u0000,\ud800,日本,é".split(","),
    ",",
  ];
  const words =
    "Yes No not n't March May Tom Ann how many emails total ago weeks from to and who when der die about".split(" ");
  const piece = fc.oneof(fc.constantFrom(...pieces), fc.constantFrom(...words.map((word) => `${word} `)), fc.string());
  /** Random pieces, or one short run of them repeated, which is what makes a pattern backtrack. */
  const textOf = (characters) =>
    fc.oneof(
      fc.array(piece, { maxLength: 60 }).map((all) => all.join("")),
      fc.array(piece, { minLength: 1, maxLength: 4 }).map((all) => "".padEnd(characters, all.join(""))),
    );
  const MAX_CPU_MS = 1500;

  test("an answer that copies its mail is checked in bounded time, however the text repeats", async () => {
    const property = fc.asyncProperty(textOf(200), textOf(12_000), async (question, mail) => {
      const start = process.cpuUsage();
      await checkAnswer(contextOf(question, [mail]), mail.slice(0, 900), [1]);
      expect(process.cpuUsage(start).user / 1000).toBeLessThan(MAX_CPU_MS);
    });
    await fc.assert(property, { seed: 2, numRuns: 20, endOnFailure: true });
  });
});
