import { afterAll, beforeAll, expect, test } from "vitest";
import { promptFor } from "../../agent/prompt.ts";
import { formOf } from "../../indexer/retrieval/search/intent.ts";
import { startScriptedModel } from "../stand-ins/model.ts";
import { archiveWith } from "../support/archive.ts";
import { askWith, subjectsOf, UNKNOWN } from "./asking.ts";

const KAY = "Kay Moss <kay@corp.example>";
const OPENER = "We should move the bakery to Quay Street before the summer.";
const filler = (topic) => Array.from({ length: 60 }, (_, at) => `The ${topic} schedule has item ${at} too.`).join(" ");
const BOUNDARY = 'multipart/mixed; boundary="b"';
const withFile = (text, name, content) =>
  `--b\ncontent-type: text/plain\n\n${text}\n--b\ncontent-type: text/plain\ncontent-disposition: attachment; filename="${name}"\n\n${content}\n--b--`;

let box;
let model;
beforeAll(async () => {
  model = await startScriptedModel();
  box = await archiveWith({
    owen: [
      { from: KAY, subject: "Flour", date: "2024-02-01", text: "Kay will write the flour order. Kay did write it." },
      { from: KAY, subject: "Yeast", date: "2024-03-04", text: "The yeast is late." },
      { from: KAY, subject: "Lunch", date: "2024-03-11", text: "Soup at noon?" },
      { from: "Gus Orr <gus@corp.example>", subject: "Lease", date: "2024-01-20", text: "Here is the cellar lease." },
      {
        from: "Gus Orr <gus@corp.example>",
        subject: "Hello",
        date: "2024-01-21",
        text: "Welcome!\n\nGus\n555-010-4477",
      },
      { subject: "Parking", date: "2024-03-12T09:00:00Z", text: "The yard is closed." },
      { id: "<move>", subject: "Move", date: "2024-02-10", text: OPENER },
      {
        id: "<move2>",
        subject: "Re: Move",
        date: "2024-02-11",
        References: "<move>",
        from: "Bo Diaz <bo@corp.example>",
        text: `The rent there is $3,100.\n\nOn 10 Feb 2024 09:00, Ann Lee wrote:\n> ${OPENER}`,
      },
      { subject: "Re: Move", date: "2024-02-12", References: "<move> <move2>", text: "Agreed, sign on Friday." },
      {
        subject: "Picnic",
        date: "2024-01-08T15:30:00Z",
        cc: Array.from({ length: 30 }, (_, at) => `Guest ${at} <guest${at}@corp.example>`).join(", "),
        text: "Bring:\n- rugs\n- cups",
      },
      { subject: "Mixer", date: "2024-01-05", text: `The mixer warranty runs five years. ${filler("mixer")}` },
      { subject: "Fridge", date: "2024-01-06", text: `The fridge repair costs $640. ${filler("fridge")}` },
      {
        subject: "Menu",
        date: "2024-01-07",
        "content-type": BOUNDARY,
        text: withFile("See the menu.", "prices.txt", "Rye is $7."),
      },
    ],
  });
});
afterAll(() => model.stop());

const ask = (question, replies = [UNKNOWN], options = {}) => askWith(box, model, question, replies, options);
const subjectsShown = () =>
  [...model.lastPrompt().matchAll(/^\[\d+\].* 2024 \d\d:\d\d: (.*)$/gm)].map(([, subject]) => subject);

test("a thread is shown in order, each mail's own words once, under a line that counts them", async () => {
  await ask("Catch me up on the move to Quay Street");
  expect(model.lastPrompt().split(OPENER)).toHaveLength(2);
  expect(model.lastPrompt()).toMatch(
    /^--- Thread of 3 mails\n\[\d\] Ann Lee <.*: Move\n.*\n\n\[\d\] Bo Diaz <bo@corp.example> .*\nThe rent.*\n\n\[3\] .*\nAgreed, sign on Friday\./,
  );
});

test("the best mail is number 1, and leads the closest passages, wherever its thread puts it", async () => {
  const { delivered } = await ask("What is the rent there?");
  expect(model.lastPrompt()).toMatch(/: Move\n.*\[1\] Bo Diaz/s);
  expect(delivered.sources[0].passage).toContain("$3,100");
});

test.each([
  ["When did Kay last write?", "Lunch"],
  ["when did I last hear from kay", "Lunch"],
  ["When did Kay first write to me?", "Flour"],
  ["What came in yesterday?", "Parking"],
])("people and dates filter %j", async (question, subject) => {
  await ask(question);
  expect(subjectsShown()[0]).toBe(subject);
});

test("a count is shown with its true total and its mails", async () => {
  await ask("How many emails has Kay sent me this month?");
  expect(subjectsShown().slice(0, 2).sort()).toEqual(["Lunch", "Yeast"]);
  expect(model.lastPrompt()).toContain(
    "2 mails match (from:Kay after:2024-03-01 before:2024-04-01) exactly: [1], [2].",
  );
});

test("each part of a question brings its own mail", async () => {
  await ask("How long does the mixer warranty run, and what does the fridge repair cost?", [UNKNOWN], {
    limits: { evidenceTokens: 360 },
  });
  expect(model.lastPrompt()).toMatch(/five years.*\$640|\$640.*five years/s);
});

test("a question after a phone number is shown the signature of whoever wrote the best mail", async () => {
  await ask("What is the phone number of whoever sent the cellar lease?");
  expect(model.lastPrompt()).toContain("555-010-4477");
});

test("the budget grows with the model's window, and a setting overrules it", async () => {
  async function wordsShown(options) {
    await ask("What is on the mixer schedule?", [UNKNOWN], options);
    return model.lastPrompt().split(/\s+/).length;
  }
  const [small, large] = [
    await wordsShown({ model: { contextTokens: 2048 } }),
    await wordsShown({ model: { contextTokens: 32_768 } }),
  ];
  expect(small).toBeLessThan(450);
  expect(large).toBeGreaterThan(small);
  expect(await wordsShown({ model: { contextTokens: 32_768 }, limits: { evidenceTokens: 150 } })).toBeLessThan(130);
});

test("search takes filters alone, sorts by date and gives the total, also of more than it shows", async () => {
  await ask("gazebo", [{ search: "from:Kay", order: "oldest" }, UNKNOWN], { limits: { shownMails: 2 } });
  expect(subjectsShown()).toEqual(["Flour", "Yeast"]);
  expect(model.lastPrompt()).toContain("3 mails match (from:Kay) exactly, among them [1], [2]. Page 2 has more.");
  await ask("gazebo", [{ search: "from:Kay", order: "oldest", page: 2 }, UNKNOWN], { limits: { shownMails: 2 } });
  expect(subjectsShown()).toEqual(["Lunch"]);
  expect(model.lastPrompt()).not.toContain("has more");
});

test("search takes the query language, and a wrong query costs only a turn", async () => {
  const episode = await ask("gazebo", [
    { search: "after:soon" },
    { search: "from:kay -yeast after:2024-03-01" },
    UNKNOWN,
  ]);
  expect(episode.transcript.at(-4).content).toMatch(/^Error: after: needs a date/);
  expect(subjectsShown()).toEqual(["Lunch"]);
});

test("read opens one attachment", async () => {
  const episode = await ask("menu", [{ read: 1, attachment: "Prices" }, UNKNOWN]);
  expect(model.lastPrompt()).toContain("In prices.txt:\nRye is $7.");
  expect(episode.turns[0].tool).toBe("read");
});

test("a follow-up takes its subject from a history that has no episodes", async () => {
  const history = [{ question: "What does the fridge repair cost?", answer: "$640" }];
  await ask("and who sent it?", [UNKNOWN], { history });
  expect(subjectsShown()).toContain("Fridge");
});

test("search shows unseen matches first, and never says that nothing matches under mails that it shows", async () => {
  await ask("When is the yeast due?", [{ search: "yeast flour zeppelin" }, UNKNOWN], { limits: { shownMails: 1 } });
  expect(subjectsShown()).toEqual(["Flour"]);
  expect(model.lastPrompt()).not.toMatch(/No mail|0 mails/);
  await ask("gazebo", [{ search: "zeppelin" }, UNKNOWN]);
  expect(model.lastPrompt()).toBe("No mail matches.");
});

test("read gives a short thread whole and in order, without its repeated quotation", async () => {
  await ask("What is the rent there?", [{ read: 1 }, UNKNOWN]);
  expect(model.lastPrompt()).toMatch(/^--- Thread of 3 mails\n.*Quay Street.*\$3,100.*sign on Friday\.$/s);
  expect(model.lastPrompt().split(OPENER)).toHaveLength(2);
});

test("results name a few recipients, and read names them all with their addresses", async () => {
  await ask("Who is coming to the picnic?");
  expect(model.lastPrompt()).toContain(
    "to me, cc Guest 0, Guest 1, Guest 2 and 27 more, Mon 8 Jan 2024 15:30: Picnic\nBring:\n- rugs\n- cups",
  );
  await ask("Who is coming to the picnic?", [{ read: 1 }, UNKNOWN]);
  expect(model.lastPrompt()).toContain("Guest 29 <guest29@corp.example>");
});

test("a source names the attachment that bears its point out", async () => {
  const { delivered } = await ask("What is on the menu?", ["Rye, at $7 [1]."]);
  expect(delivered.sources).toMatchObject([{ passage: "Rye is $7.", attachment: "prices.txt" }]);
});

test("an adapter is served with the prompt that it was trained with", async () => {
  const today = promptFor({}, {});
  const prompt = {
    version: "its-own",
    system: "Be brief.",
    tools: today.tools.slice(0, 1),
    limits: { ...today.limits, shownMails: 1 },
  };
  const episode = await ask("What does the fridge repair cost?", ["$640 [1]"], { model: { trained: true, prompt } });
  expect(episode).toMatchObject({ promptVersion: "its-own", shown: [expect.anything()] });
  expect(model.requests[0]).toMatchObject({
    messages: { 0: { content: "Be brief." } },
    tools: [{ function: { name: "search" } }],
  });
  expect(subjectsOf(episode)).toEqual(["Fridge"]);
});

test.each([
  ["Recap the roof repair", "summary"],
  ["Could you give me a quick overview of the move?", "summary"],
  ["What's the summary of the lease thread?", "summary"],
  ["The lease: sum up what Kay wants", "summary"],
  ["roof repair summary", "summary"],
  ["I want a summary of the lease", "summary"],
  ["Write a summary of the roof thread", "summary"],
  ["hey summarise the lease thread", "summary"],
  ["What did I miss? Let's recap the move", "summary"],
  ["price in Kay's summary", "fact"],
  ["In the site summary that Bo sent, how much was the draw?", "fact"],
  ["What is the price in Kay's summary?", "fact"],
  ["In my recap for Bo, how long was the delay?", "fact"],
  ["Did I join the survey overview?", "fact"],
])("%j asks for a %s", (question, form) => {
  expect(formOf(question)).toBe(form);
});
