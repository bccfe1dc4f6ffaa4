import { expect, test } from "vitest";
import { annotate } from "../../indexer/ingest/annotations.ts";
import { analyse } from "../../indexer/retrieval/ranking/analysis.ts";
import { textOf } from "../../indexer/text/sentences.ts";
import { archiveWith } from "../support/archive.ts";
import { eml, folderWith } from "../support/files.ts";
import { messagesIn } from "../support/imported.ts";

const QUESTIONS = ["1. When can you deliver the shelving?", "2. Is it yes or no to the assembly?"];
const ASKED = { id: "<ask@x>", subject: "Shelves", date: "2024-03-04T10:00:00Z", text: QUESTIONS.join("\n\n") };
const replyWith = (text) => ({ from: "Bo Ek <bo@y.example>", subject: "Re: Shelves", "In-Reply-To": "<ask@x>", text });

/** Imports the mails in these batches, and gives the sentences of the one with this subject. */
async function sentencesIn(subject, ...batches) {
  const { db, store } = await archiveWith();
  const seen = new Set();
  for (const mails of batches) {
    await store(folderWith(Object.fromEntries(mails.map((mail, at) => [`${at}.eml`, eml(mail)]))));
    await annotate(
      db,
      (await messagesIn(db)).filter(({ id }) => !seen.has(id) && seen.add(id)),
    );
  }
  return analyse((await messagesIn(db)).find((message) => message.subject === subject)).sentences;
}

test.each([
  ["below marked questions", `Ann Lee wrote:\n> ${QUESTIONS[0]}\n\nOn Friday.\n\n> ${QUESTIONS[1]}\nYes.`],
  [
    "typed into the quoted mail",
    `From: Ann Lee\nSubject: Shelves\n\n${QUESTIONS[0]}\nOn Friday.\n\n${QUESTIONS[1]} Yes.\n\nScanned.`,
  ],
])("answers %s stand beside them, under their own writer", async (_, text) => {
  // The reply comes first, as it may in an archive.
  const sentences = await sentencesIn("Re: Shelves", [replyWith(text)], [ASKED]);
  expect(textOf(sentences).replace(/\s/g, " ")).toContain(
    `Ann Lee wrote: ${QUESTIONS[0]} Bo Ek replied: On Friday. Ann Lee wrote: ${QUESTIONS[1]} Bo Ek replied: Yes.`,
  );
  expect(textOf(sentences.filter(({ quoted, isHeading }) => !quoted && !isHeading))).toMatch(/^On Friday.\sYes.$/);
  expect(textOf(sentences.filter(({ isAsked }) => isAsked))).toBe(QUESTIONS.join("\n"));
});

test("a quotation without any mark is known by the mail that it repeats", async () => {
  const sentences = await sentencesIn("Re: Shelves", [ASKED, replyWith(`Ie, dydd Gwener.\n\n${ASKED.text}`)]);
  expect(textOf(sentences)).toBe(`Ie, dydd Gwener.\nAnn Lee wrote on 2024-03-04:\n${QUESTIONS.join("\n")}`);
});

const BANNER = "Diese Nachricht stammt von einem Absender außerhalb unseres Hauses.";
const ACCOUNT = "Please pay as always to our account with the number 4471 2209.";
const TOPICS = ["Clay", "Glaze", "Kiln", "Wheel", "Racks", "Slip", "Tools"];

test("what opens or closes mails of many threads is left out, also in quotations, but no fact is", async () => {
  const mails = TOPICS.map((subject, at) => [
    { subject, from: `s${at % 2}@y.example`, text: `${BANNER}\n\n${subject} is late.\n\n${ACCOUNT}` },
  ]);
  const quoting = { subject: "Fw", text: `Look.\n\n> ${BANNER.replace(" außer", "\n> außer")}\n>\n> Late.` };
  expect(textOf(await sentencesIn("Clay", ...mails))).toBe(`Clay is late.\n${ACCOUNT}`);
  expect(textOf(await sentencesIn("Fw", mails.flat(), [quoting]))).toBe("Look.\nSomeone wrote:\nLate.");
});

test("what a thread or a regular report repeats is no boilerplate", async () => {
  const mails = TOPICS.map((_, at) => ({
    subject: `Report ${at}`,
    from: `s${at}@y.example`,
    text: `${BANNER}\n\nFine.`,
  }));
  expect(textOf(await sentencesIn("Report 0", mails))).toContain(BANNER);
});

test("the news of a template is kept, and its footer is not", async () => {
  const [news, footer] = ["Your order has been packed and is on its way.", "This message was sent by a program."];
  const mails = TOPICS.map((subject) => ({
    subject,
    text: `Hello Owen,\n\n${news}\n\nIt has ${subject}.\n\n${footer}`,
  }));
  expect(textOf(await sentencesIn("Clay", mails))).toBe(`Hello Owen,\n${news}\nIt has Clay.`);
});
