import { beforeAll, expect, test } from "vitest";
import { askerOf } from "../../core/scope.ts";
import { peopleNamed } from "../../indexer/directory/people.ts";
import { exactSearch } from "../../indexer/retrieval/search/exact.ts";
import { archiveWith } from "../support/archive.ts";

const [OWEN, ANN, RAJ] = [
  "Owen Hart <owen@corp.example>",
  "Ann Lee <ann@corp.example>",
  "Raj Patel <raj@corp.example>",
];
const mine = { from: OWEN, to: ANN };
const AUTOMATIC = { "auto-submitted": "auto-generated" };
const on = (day, subject, more = {}) => ({ subject, date: `2024-03-${day}T10:00:00Z`, ...more });
const INVITATION = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nDTSTART:20240401T100000Z\nEND:VEVENT\nEND:VCALENDAR";

let box;
beforeAll(async () => {
  box = await archiveWith({
    owen: [
      on("01", "Keys", { id: "<keys@x>" }),
      on("02", "About those", { ...mine, "in-reply-to": "<keys@x>" }),
      on("03", "Rota"),
      on("04", "AW: Rota", mine),
      on("05", "Re: Rota", { text: "And Sunday?" }),
      on("06", "Budget", { id: "<budget@x>" }),
      on("07", "Fwd: Budget", { from: OWEN, to: RAJ, references: "<budget@x>" }),
      on("08", "Permit", { ...mine, id: "<permit@x>" }),
      on("09", "Away", { "auto-submitted": "auto-replied", "in-reply-to": "<permit@x>" }),
      on("10", "Copy", { to: RAJ, cc: OWEN }),
      on("11", "Party", { "content-type": "text/calendar", text: INVITATION }),
      on("12", "Memo", { from: OWEN, to: OWEN }),
      on("13", "Printer", { from: RAJ, text: "The label printer is mended." }),
      on("14", "Ticket", { from: '"Raj Patel (Jira)" <jira@tracker.example>', text: "Label printer.", ...AUTOMATIC }),
      on("15", "Shared", { from: "Raj Patel via Docs <share@docs.example>", ...AUTOMATIC }),
    ],
    ann: [on("16", "Lunch", mine), on("17", "Re: Budget", mine), on("18", "Re: Lunch"), on("19", "Hi", { to: RAJ })],
  });
});

async function found(text, asker = box.asker({ mailbox: "owen" }), options = {}) {
  const { messages } = await exactSearch(box.archive, asker, text, { limit: 50, sort: "oldest", ...options });
  return messages.map(({ subject }) => subject);
}

test("is:unanswered has people's mail to me that I have not replied to", async () => {
  expect(await found("is:unanswered")).toEqual(["Re: Rota", "Budget", "Printer"]);
  expect(await found("is:unanswered from:ann after:2024-03-06")).toEqual(["Budget"]);
  expect(await found("subject:rota -is:unanswered")).toEqual(["Rota", "AW: Rota"]);
});

test("is:awaiting has my mail that nobody has replied to, and an out-of-office is no reply", async () => {
  expect(await found("is:awaiting")).toEqual(["About those", "Fwd: Budget", "Permit"]);
});

test("a reply after the asker's date does not count, but one after the dates searched does", async () => {
  expect(await found("is:unanswered", box.asker({ mailbox: "owen", asOf: "2024-03-04" }))).toEqual(["Rota"]);
  expect(await found("is:unanswered before:2024-03-04")).toEqual([]);
});

test("me is the asker, or else each mailbox's owner in their own", async () => {
  const both = askerOf(Object.values(box.ids), "UTC");
  expect(await found("is:unanswered", { ...both, address: "raj@corp.example" })).toEqual(["Fwd: Budget", "Copy", "Hi"]);
  expect(await found("is:unanswered", both)).toEqual(["Re: Rota", "Budget", "Printer", "Re: Budget"]);
});

test("the states bind in ranked search, with or without words", async () => {
  const subjects = (text) => box.subjects(text, { mailbox: "owen" });
  expect(await subjects("is:unanswered")).toEqual(["Printer", "Budget", "Re: Rota"]);
  expect((await subjects("sunday is:unanswered"))[0]).toBe("Re: Rota");
  expect(await subjects("printer is:bulk")).toEqual(["Ticket"]);
});

test("bulk mail ranks below people's, unless its sender is asked for", async () => {
  expect(await found("is:bulk")).toEqual(["Away", "Ticket", "Shared"]);
  expect(await box.subjects("label", { mailbox: "owen" })).toEqual(["Printer", "Ticket"]);
  expect(await box.subjects("label in jira", { mailbox: "owen" })).toEqual(["Ticket", "Printer"]);
});

test("a service that writes in someone's name is not that person", async () => {
  const asker = box.asker({ mailbox: "owen" });
  expect((await peopleNamed(box.db, asker.scope, "Raj")).map(({ addresses }) => addresses)).toEqual([
    ["raj@corp.example"],
  ]);
  expect(await found("from:raj", asker, { matching: "stemmed" })).toEqual(["Printer"]);
  expect(await found("from:jira", asker, { matching: "stemmed" })).toEqual(["Ticket"]);
});
