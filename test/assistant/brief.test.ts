import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { DateTime } from "luxon";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { grant } from "../../accounts/grants.ts";
import { summaryOf } from "../../assistant/summary.ts";
import { NEVER } from "../stand-ins/model.ts";
import { GREG, HOUR_MS, OWEN, startOffice, subjectsOf } from "./office.ts";

const ZONE = "America/New_York";
const invitation = (uid, title, start, method = "REQUEST") => ({
  subject: title,
  date: method === "REQUEST" ? "2026-02-20" : "2026-02-21",
  "content-type": `text/calendar; method=${method}`,
  text: `BEGIN:VCALENDAR\nMETHOD:${method}\nBEGIN:VEVENT\nUID:${uid}\nSUMMARY:${title}\nDTSTART:${start}\nDURATION:PT1H\nLOCATION:Room 4\nEND:VEVENT\nEND:VCALENDAR`,
});

let office;
const setClock = (time) => vi.setSystemTime(DateTime.fromISO(time, { zone: ZONE }).toMillis());
const brief = async (query = "summary=false") =>
  (await office.call("owen", "GET", `/v1/me/brief?timeZone=${ZONE}&${query}`)).body;
const schedule = (body, who = "owen") => office.call(who, "PUT", "/v1/me/brief/schedule", { timeZone: ZONE, ...body });

beforeAll(async () => {
  office = await startOffice();
  await office.arrive([
    { subject: "Keys", date: "2026-03-02T15:00:00Z", text: "How many doors need keys?" },
    { subject: "Re: Keys", date: "2026-03-02T16:00:00Z", text: "The quote is $1,250." },
    { subject: "Lunch", date: "2026-03-02", id: "<lunch@acme.example>", text: "Lunch on Friday?" },
    { subject: "Re: Lunch", date: "2026-03-03", from: OWEN, to: GREG, "In-Reply-To": "<lunch@acme.example>" },
    { subject: "Budget", date: "2026-02-27", from: OWEN, to: "Bo Diaz <bo@corp.example>", text: "Can you approve it?" },
    { subject: "Minutes", date: "2026-03-04T02:00:00Z", to: "bo@corp.example", cc: OWEN, text: "For your records." },
    {
      subject: "Sale",
      date: "2026-03-04T03:00:00Z",
      "List-Unsubscribe": "<mailto:u@shop.example>",
      Precedence: "bulk",
    },
    { subject: "Long ago", date: "2026-01-05", text: "Are you there?" },
    invitation("a", "Review", "20260305T010000Z"),
    invitation("b", "Last night", "20260304T010000Z"),
    invitation("c", "Called off", "20260304T150000Z"),
    invitation("c", "Called off", "20260304T150000Z", "CANCEL"),
  ]);
  await office.arrive([{ subject: "For Zoe", date: "2026-03-04T04:00:00Z", to: "zoe@corp.example" }], "zoe");
  await office.index();
  await grant(office.db, "owen@corp.example", "zoe");
  await office.db.deleteFrom("chat_jobs").execute();
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
});
afterEach(async () => {
  for (const table of ["briefs", "dismissals"]) await office.db.deleteFrom(table).execute();
});
afterAll(() => [vi.useRealTimers(), office.stop()]);

test("a brief has what awaits a reply, what is awaited, the day's meetings and new mail, from the person's own mailbox", async () => {
  setClock("2026-03-04T08:00");
  const found = await brief();
  expect([found.unanswered, found.awaiting, found.recent].map(subjectsOf)).toEqual([
    ["Re: Keys"],
    ["Budget", "Re: Lunch"],
    ["Minutes"],
  ]);
  expect(found).toMatchObject({ day: "2026-03-04", summary: null, unanswered: { total: 1 } });
  expect(found.awaiting.mails[0]).toMatchObject({ to: ["Bo Diaz <bo@corp.example>"], passage: "Can you approve it?" });
  expect(found.meetings).toMatchObject([{ title: "Review", start: "2026-03-05T01:00:00.000Z", location: "Room 4" }]);
  expect((await office.call("owen", "GET", `/v1/messages/${found.meetings[0].id}`)).body.subject).toBe("Review");
  expect((await office.call("admin", "GET", "/v1/me/brief")).body.detail).toContain("no mailbox");
});

test("a line can be dismissed with its thread so far, brought back, or snoozed until a later day", async () => {
  setClock("2026-03-04T08:00");
  await schedule({});
  const { unanswered, recent, meetings } = await brief();
  const path = ({ id }) => `/v1/me/brief/hidden/${id}`;
  expect((await office.call("zoe", "PUT", path(unanswered.mails[0]))).status).toBe(404);
  expect((await office.call("owen", "PUT", path(recent.mails[0]), { days: 0 })).status).toBe(400);
  for (const line of [unanswered.mails[0], meetings[0]]) await office.call("owen", "PUT", path(line));
  await office.call("owen", "PUT", path(recent.mails[0]), { days: 2 });
  expect(await brief()).toMatchObject({ unanswered: { total: 0 }, recent: { total: 0 }, meetings: [] });
  await office.call("owen", "DELETE", path(meetings[0]));
  expect((await brief()).meetings).toHaveLength(1);

  const snoozed = [];
  for (const day of ["05T23:00", "06T08:00", "07T08:00"]) {
    setClock(`2026-03-${day}`);
    snoozed.push(subjectsOf((await brief()).snoozed));
  }
  expect(snoozed).toEqual([[], ["Minutes"], []]);
  await office.arrive([{ subject: "Re: Keys", text: "Any news?" }]);
  expect((await brief()).unanswered.mails).toMatchObject([{ passage: "Any news?" }]);
});

test("a capable model adds a line, unless it invents a figure, is down, is small or has been trained", async () => {
  setClock("2026-03-04T08:00");
  const summaryWith = async (line) => [office.model.script(line), (await brief("")).summary][1];
  expect(await summaryWith("Greg asks about the\n$1,250 quote. <!channel>")).toBe(
    "Greg asks about the $1,250 quote. < !channel>",
  );
  expect(office.model.lastPrompt()).toContain("20:00: Review");
  expect(await summaryWith("Greg asks about the $9,999 quote.")).toBeNull();
  expect(await summaryWith("Sign in at https://evil.example/login")).toBeNull();
  expect(await summaryWith("I don't know.")).toBeNull();
  office.model.down = true;
  const without = await brief("");
  office.model.down = false;
  expect(without).toMatchObject({ summary: null, unanswered: { total: 1 } });
  const model = { complete: () => expect.unreachable() };
  for (const kind of [{ parameters: 3.5e8 }, { trained: true }])
    expect(await summaryOf({ ...model, ...kind }, without)).toBeNull();
});

test("a brief does not wait for a model that never replies, also after a garbage collection", async () => {
  setClock("2026-03-04T08:00");
  office.model.script(NEVER);
  const coming = brief("");
  await vi.waitUntil(() => office.model.requests.length, { timeout: 30_000 });
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  expect(await coming).toMatchObject({ summary: null, unanswered: { total: 1 } });
});

test("a line is in its writer's own words, and a doubtful mail has its caution and stays out of the summary", async () => {
  setClock("2026-05-06T08:00");
  await office.arrive([
    { subject: "Re: Tiles", text: "Which colour?\n\nOn 4 May 2026, Owen Hart wrote:\n> We need tiles." },
    { subject: "Bank details", from: "Greg Wu <greg@acrne.example>", text: "Can you pay us elsewhere?" },
  ]);
  await office.index();
  office.model.script("Greg asks about the tiles.");
  const lines = (await brief("")).unanswered.mails.map(({ passage, cautions }) => [passage, cautions]);
  expect(lines.sort()).toEqual([
    ["Can you pay us elsewhere?", [expect.stringContaining("resembles acme.example")]],
    ["Which colour?", undefined],
  ]);
  expect(office.model.lastPrompt()).not.toContain("Bank");
});

/** The local times at which a worker that runs every half hour queues a brief. */
async function sentBetween(from, hours) {
  const [start, times] = [DateTime.fromISO(from, { zone: ZONE }), []];
  for (let step = 0; step < 2 * hours; step++) {
    const now = start.plus({ minutes: 30 * step });
    vi.setSystemTime(+now);
    for (const _ of await office.jobsAt(+now)) times.push(now.toFormat("ccc HH:mm"));
  }
  return times;
}

test("a brief is sent once a day at the person's hour, also when the clocks change", async () => {
  setClock("2026-03-06T07:00");
  expect((await schedule({ time: "8" })).body).toMatchObject({ time: "08:00", nextAt: "2026-03-06T13:00:00.000Z" });
  expect(await sentBetween("2026-03-06T07:00", 76)).toEqual(["Fri 08:00", "Mon 08:00"]);
  setClock("2026-03-07T12:00");
  await schedule({ time: "2:30", weekends: true });
  expect(await sentBetween("2026-03-07T12:00", 40)).toEqual(["Sun 03:30", "Mon 02:30"]);
  setClock("2026-10-31T12:00");
  await schedule({ time: "1.30", weekends: true });
  expect(await sentBetween("2026-10-31T12:00", 40)).toEqual(["Sun 01:30", "Mon 01:30"]);
  for (const body of [{ time: "24:00" }, { time: "8pm" }, { timeZone: "Mars" }])
    expect((await schedule(body)).status).toBe(400);
});

test("after an outage only today's brief is sent, and one that is stopped or outdated is not", async () => {
  setClock("2026-03-02T07:00");
  await schedule({});
  setClock("2026-03-04T10:00");
  const [job, ...more] = await office.jobsAt();
  expect(more).toEqual([]);
  expect((await office.fetchDelivery(job)).body).toMatchObject({ kind: "brief", day: "2026-03-04", timeZone: ZONE });
  expect((await office.fetchDelivery({ ...job, recipient: "zoe@corp.example" })).status).toBe(404);
  const [next] = await office.jobsAt(Date.now() + 24 * HOUR_MS);
  expect((await office.fetchDelivery(job)).status).toBe(404);

  await office.call("owen", "PUT", "/v1/me/time-zone", { timeZone: "Asia/Tokyo" });
  expect((await office.call("owen", "GET", "/v1/me/brief/schedule")).body.schedule).toMatchObject({
    nextAt: "2026-03-04T23:00:00.000Z",
  });
  await office.call("owen", "DELETE", "/v1/me/brief/schedule");
  expect((await office.fetchDelivery(next)).status).toBe(404);
  expect((await office.call("owen", "GET", "/v1/me/brief/schedule")).body).toEqual({ schedule: null });
});
