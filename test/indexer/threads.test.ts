import { randomUUID } from "node:crypto";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { messageFromRow } from "../../indexer/message.ts";
import { pagesOf } from "../../indexer/retrieval/reading/pages.ts";
import { threadOf } from "../../indexer/retrieval/reading/threads.ts";
import { findMessage } from "../../indexer/retrieval/reading/view.ts";
import { sentencesOf } from "../../indexer/text/sentences.ts";
import { archiveWith } from "../support/archive.ts";

const FIRST = "The inspection is on March 11 in the main hall.";
let box;
beforeAll(async () => {
  box = await archiveWith({
    owen: [
      { id: "<a1>", subject: "Inspection", date: "2024-03-01", text: FIRST },
      {
        id: "<a2>",
        subject: "New title",
        date: "2024-03-02",
        "In-Reply-To": "<a1>",
        text: `Who will attend it?\n\n> ${FIRST}`,
      },
      {
        id: "<a3>",
        subject: "Re: New title",
        date: "2024-03-03",
        References: "<a2>",
        text: "Correction: it is on March 18.",
      },
      { id: "<b1>", subject: "Lunch", date: "2024-03-01" },
      { id: "<b2>", subject: "RE: Fwd: lunch", date: "2024-03-04" },
      { id: "<strangers>", subject: "Re: Lunch", date: "2024-03-02", from: "bo@corp.example" },
      { id: "<much-later>", subject: "Re: Lunch", date: "2024-05-01" },
      { id: "<no-reply>", subject: "Lunch", date: "2024-03-08" },
    ],
    zoe: [{ id: "<z>", subject: "Re: Inspection", date: "2024-03-02", References: "<a1>" }],
  });
});

async function thread(headerId, options = {}) {
  const row = await box.db.selectFrom("messages").selectAll().where("header_id", "=", headerId).executeTakeFirst();
  const message = messageFromRow(row);
  return [await threadOf(box.db, box.asker(options).scope, message), message];
}
const idsOf = async (...args) => (await thread(...args))[0].map(({ headerId }) => headerId);

test("headers join a thread from any of its mails, within the scope", async () => {
  expect(await idsOf("<a1>")).toEqual(["<a1>", "<a2>", "<a3>"]);
  expect(await idsOf("<a3>")).toEqual(["<a1>", "<a2>", "<a3>"]);
  expect(await idsOf("<a1>", { asOf: "2024-03-03" })).toEqual(["<a1>", "<a2>"]);
});

test("without headers, a thread is replies on one subject, soon after, among the same people", async () => {
  expect(await idsOf("<b1>")).toEqual(["<b1>", "<b2>"]);
});

test("replies to thousands of people make one thread, in which a recipient's private reply belongs", async () => {
  const crowd = (name) => Array.from({ length: 2000 }, (_, at) => `${name}${at}@corp.example`).join(", ");
  const mail = (id, more = {}) => ({ id, subject: "Re: Party", to: crowd("a"), date: `2024-03-0${id[1]}`, ...more });
  const { db, asker } = await archiveWith({
    box: [
      mail("<1>", { subject: "Party" }),
      mail("<2>"),
      mail("<3>", { from: "a1999@corp.example", to: "ann@corp.example" }),
      mail("<4>", { to: crowd("b") }),
    ],
  });
  const first = await findMessage(db, asker().scope, "<1>");
  expect((await threadOf(db, asker().scope, first)).map(({ headerId }) => headerId)).toEqual(["<1>", "<2>", "<3>"]);
});

test("a page shows quoted text once", async () => {
  const [page] = pagesOf(...(await thread("<a1>")), 220);
  expect(page.map(({ text }) => text)).toEqual([FIRST, "Who will attend it?", "Correction: it is on March 18."]);
});

test("paging drops no word of a long mail", () => {
  const gaps = fc.array(fc.constantFrom(" ", " ", ". ", "\n", "\n\n", "? "), {
    minLength: 1,
    maxLength: 1500,
    size: "max",
  });
  fc.assert(
    fc.property(gaps, (gaps) => {
      const message = {
        id: randomUUID(),
        ...{ subject: "", from: { name: "", address: "" }, to: [], cc: [], bcc: [] },
        attachments: [],
        attachmentTexts: [],
        text: gaps.map((gap, at) => `Word${at}${gap}`).join(""),
      };
      const pages = pagesOf([message], message, 220).map((page) => page.map(({ text }) => text).join(" "));
      expect(pages.join(" ").match(/Word\d+/g)).toEqual(message.text.match(/Word\d+/g));
      expect(Math.max(...pages.map((page) => page.split(" ").length))).toBeLessThanOrEqual(220);
    }),
  );
});

test("a quoted mail's recipient list is left out, but a line that only starts with To: is not", () => {
  const text = (source) =>
    sentencesOf(source)
      .map(({ text }) => text)
      .join(" ");
  expect(text("From: Ann\nTo: a@x.example, b@x.example,\nc@x.example\ncc: d@x.example\nSubject: Plan\n\nGo.")).toBe(
    "From: Ann Subject: Plan Go.",
  );
  expect(text("Your flight\nTo: Denver")).toBe("Your flight To: Denver");
});
