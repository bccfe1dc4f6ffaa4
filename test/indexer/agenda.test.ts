import { beforeAll, expect, test } from "vitest";
import { noProgress } from "../../core/log.ts";
import { search } from "../../indexer/retrieval/search/search.ts";
import { loadEmbedder } from "../../models/encoder/embedder.ts";
import { modelStore } from "../../models/store.ts";
import { archiveWith } from "../support/archive.ts";

const mine = { from: "Owen Hart <owen@corp.example>", to: "Bo Yang <bo@corp.example>" };
const EVENT = "BEGIN:VEVENT\nUID:1\nSUMMARY:Tasting\nDTSTART:20240102T100000Z\nRRULE:FREQ=WEEKLY\nEND:VEVENT";

let box;
let embedder;
beforeAll(async () => {
  box = await archiveWith({
    owen: [
      { subject: "Keys", date: "2024-03-11", text: "How many sets should I have cut?" },
      { subject: "Rota", date: "2024-03-12", text: "Can you take Sunday?" },
      { subject: "Re: Rota", date: "2024-03-13", ...mine, to: "ann@corp.example", text: "Yes." },
      { subject: "Re: Rota", date: "2024-03-14", text: "Good." },
      { subject: "Permit", date: "2024-03-08", ...mine, text: "Has the council decided?" },
      { subject: "Flour", date: "2023-11-01", text: "The mill charges 40 euros a sack. Shall I order?" },
      { subject: "Reply now", date: "2024-03-14", "list-unsubscribe": "<mailto:x@y>", text: "We wait for an answer!" },
      {
        subject: "Tasting",
        date: "2024-01-01",
        "content-type": "text/calendar",
        text: `BEGIN:VCALENDAR\n${EVENT}\nEND:VCALENDAR`,
      },
    ],
  });
  embedder = await loadEmbedder(modelStore(box.settings, noProgress), "intfloat/e5-small-v2", 1);
});

async function ask(text, asOf = "2024-03-15") {
  const { hits, agenda } = await search({ ...box.archive, embedder }, box.asker({ asOf }), { text });
  return { agenda, subjects: hits.map(({ message }) => message.subject) };
}

test("a question about open mail gets it first, though they share no word", async () => {
  const owed = await ask("which threads need a reply from me");
  expect(owed.subjects.slice(0, 3).sort()).toEqual(["Keys", "Permit", "Re: Rota"]);
  expect(owed.agenda.heading).toContain("(is:unanswered after:2024-02-14)");
  expect((await ask("who hasn't answered my mails")).subjects[0]).toBe("Permit");
});

test("a question about what came in gets people's mail of that day", async () => {
  const { agenda, subjects } = await ask("did I miss anything yesterday?");
  expect(agenda).toMatchObject({ heading: expect.stringContaining("mails from people"), ids: { length: 1 } });
  expect(subjects[0]).toBe("Re: Rota");
});

test("a question about the calendar gets the coming occurrences, with their invitations", async () => {
  const { agenda, subjects } = await ask("what do i have on friday");
  expect(agenda.events.map(({ start }) => new Date(start).toISOString().slice(0, 10))).toEqual([
    "2024-03-19",
    "2024-03-26",
  ]);
  expect(subjects[0]).toBe("Tasting");
});

test("an ordinary question gets no agenda, and neither does one with nothing open", async () => {
  expect(await ask("what does the mill charge for a sack")).toMatchObject({ agenda: undefined, subjects: ["Flour"] });
  expect((await ask("who hasn't answered my mails", "2025-01-01")).agenda).toBeUndefined();
});
