import fc from "fast-check";
import { DateTime } from "luxon";
import { expect, test } from "vitest";
import { checkAgainstMail } from "../../../agent/small-model/reading/whole-mail.ts";

const MAIL = `Colm Whitaker agreed to pay $1.2 million for twenty-five trucks, plus 4,200 in fees and 7.5% interest.
He signs on 4/18/24 at 9:00, and the fleet arrives Sept. 3. Call him tomorrow. The sale slipped because the bank was slow.`;
const SENT = DateTime.fromISO("2024-03-05", { zone: "UTC", locale: "en-US" });

async function isSupported(question, answer, text = MAIL) {
  const people = { from: { name: "", address: "" }, to: [], cc: [], bcc: [] };
  const mail = { id: "1", subject: "", date: +SENT, text, ...people, attachments: [], attachmentTexts: [] };
  const context = { archive: {}, question, history: [], now: SENT };
  return (await checkAgainstMail(context, answer, [mail])).passes;
}
const QUESTION = "What did Ann say about the Fenwick deal?";

test.each([
  "$1,200,000",
  "1.2M for 25 trucks",
  "$4200.00",
  "7.5 percent interest",
  "April 18, 2024",
  "18 April at 9 am",
  "2024-04-18",
  "September 3rd",
  "In April",
  "March 6",
  "Whitaker's trucks",
  "Ann said that Colm signs the Fenwick deal.",
  "Because the bank was sluggish.",
])("%s is supported", async (answer) => {
  expect(await isSupported(QUESTION, answer)).toBe(true);
});

test.each([
  "$1.2 billion",
  "$4,300",
  "twenty-six trucks",
  "75% interest",
  "April 3",
  "April 18, 2023",
  "In June",
  "Colm Baker",
  "Dana signs for the trucks.",
  "the weather was dreadful",
  "The Fenwick deal",
  "Yes",
  "",
])("%j is not", async (answer) => {
  expect(await isSupported(QUESTION, answer)).toBe(false);
});

test.each([
  ["Income was $78.8 mil.", "$78.8 million", "$78.8 billion"],
  ["We lost 2 bln.", "$2,000,000,000", "$2 million"],
  ["They owe $300+ K.", "$300,000", "$3,000"],
  ["It costs half a million.", "$500,000", "$1 million"],
  ["We start at 10.30am.", "10:30", "10:15"],
  ["It goes out by 12.30 London time.", "12:30", "12:03"],
  ["He comes on September 15,2024.", "September 15, 2024", "September 16, 2024"],
  ["Access was put off to July 1, 02 for mills.", "July 1, 2002", "July 2"],
  ["Access was put off to July 1, '25.", "July 1, 2025", "July 1, 2026"],
  ["9/4-6 Hearing", "September 4-6", "September 4-7"],
  ["Dallas, February 12-13th: bring a pen.", "February 13", "February 14"],
])("%s supports %s, and not %s", async (mail, right, wrong) => {
  expect(await isSupported(QUESTION, right, mail)).toBe(true);
  expect(await isSupported(QUESTION, wrong, mail)).toBe(false);
});

test("a yes, or a choice, must rest on the mail and not on the question", async () => {
  expect(await isSupported("Were the fees 4,200?", "Yes.")).toBe(true);
  expect(await isSupported("Were the fees 9,900?", "Yes.")).toBe(false);
  expect(await isSupported("Were the fees 9,900?", "No, 4,200.")).toBe(true);
  expect(await isSupported("Does Colm or Dana sign?", "Colm")).toBe(true);
  expect(await isSupported("Does Colm or Dana sign?", "Dana")).toBe(false);
});

test("a figure planted in the question is not passed off as the mail's", async () => {
  expect(await isSupported("Who agreed to pay $9 million?", "Colm Whitaker agreed to pay $9 million.")).toBe(false);
});

test("any whole number is supported by its own spellings and by no other number", async () => {
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 0, max: 1e9 }), fc.integer({ min: 1, max: 1000 }), async (number, offset) => {
      const mail = `We owe $${number.toLocaleString("en-US")}.`;
      expect(await isSupported("How much?", `${number}`, mail)).toBe(true);
      expect(await isSupported("How much?", `${number + offset}`, mail)).toBe(false);
    }),
  );
});
