// The daily brief, watches and drafts in the web app, in Chromium.
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { tendAssistant } from "../../assistant/chores.ts";
import { startApi } from "../support/api.ts";
import { launchBrowser, signedIn } from "../support/browser.ts";
import { eml, folderWith } from "../support/files.ts";

vi.setConfig({ testTimeout: 180_000, hookTimeout: 180_000 });

const HELEN = "Helen Voss <helen@locks.example>";
const hoursAgo = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();
const TODAY = hoursAgo(0).slice(0, 10).replaceAll("-", "");
const INVITATION = `BEGIN:VCALENDAR\nMETHOD:REQUEST\nBEGIN:VEVENT\nUID:1\nSUMMARY:Site walk\nLOCATION:Dock 4\nDTSTART:${TODAY}T140000Z\nDTEND:${TODAY}T150000Z\nEND:VEVENT\nEND:VCALENDAR`;
const PLAN =
  '--b\nContent-Type: text/plain\n\nThe floor plan.\n--b\nContent-Type: text/plain\nContent-Disposition: attachment; filename="plan.txt"\n\nSix doors.\n--b--';

let api;
let browser;
let page;
let faults;
let goTo;
let press;
let shown;
let gone;
let saved;
let inspect;

async function arrive(...mails) {
  await api.store(folderWith(Object.fromEntries(mails.map((mail, at) => [`${at}.eml`, eml(mail)]))), "owen");
  await api.index();
}

beforeAll(async () => {
  api = await startApi();
  await arrive(
    { id: "<keys@locks.example>", from: HELEN, subject: "Keys", text: "How many doors need keys?", date: hoursAgo(5) },
    {
      from: "Owen Hart <owen@corp.example>",
      to: "Greg Pohl <greg@vans.example>",
      subject: "Van",
      text: "Can you send the price?",
      date: hoursAgo(80),
    },
    { subject: "Site walk", "content-type": "text/calendar; method=REQUEST", text: INVITATION, date: hoursAgo(50) },
    { subject: "Floor plan", "content-type": "multipart/mixed; boundary=b", text: PLAN },
  );
  browser = await launchBrowser();
  const options = { timezoneId: "UTC", permissions: ["clipboard-read"] };
  ({ page, faults, goTo, press, shown, gone, saved, inspect } = await signedIn(browser, api, "owen", options));
});
afterAll(async () => {
  await browser?.close();
  api.stop();
});
afterEach(() => expect(faults).toEqual([]));

const get = async (path) => (await api.call("owen", "GET", path)).body;

async function say(words, proposal) {
  api.model.script({ call: "propose", with: proposal });
  const before = await page.getByRole("article").count();
  await page.getByRole("textbox", { name: "Question" }).fill(words);
  await press("Ask");
  await page.getByRole("article").nth(before).waitFor();
}

test("the brief has the day's mail and meetings, and a line can be dismissed, brought back and snoozed", async () => {
  await goTo("Daily brief");
  for (const text of ["How many doors need keys?", "Greg Pohl", "14:00–15:00"]) await shown(text);
  await inspect("brief");
  const unanswered = async () => (await get("/v1/me/brief?summary=false")).unanswered.total;
  await press("Dismiss");
  await shown("Dismissed: Keys");
  expect(await unanswered()).toBe(0);
  await press("Undo");
  await shown("How many doors need keys?");
  expect(await unanswered()).toBe(1);
  await press("Snooze until tomorrow");
  await shown("Snoozed until tomorrow: Keys");
  expect(await unanswered()).toBe(0);
});

test("the brief is scheduled and stopped", async () => {
  await page.getByLabel("At", { exact: true }).fill("07:30");
  await press("Send it to me");
  await shown(/The next one comes on .*07:30/);
  await press("Stop sending it");
  await gone("The next one comes");
  expect(await get("/v1/me/brief/schedule")).toEqual({ schedule: null });
});

test("a search becomes a watch, which lists new mail until it is stopped", async () => {
  await goTo("Watches");
  await shown("You have no watches");
  await page.getByLabel("Query").fill("is:unread");
  await press("Watch");
  await page.getByRole("alert").getByText("is:unread").waitFor();
  await page.goto(`${api.url}/console/#/search/q=from%3Agreg&mailbox=owen`);
  await press("Watch this search");
  await page.getByRole("link", { name: "Watching" }).waitFor();

  await arrive({
    from: "Greg Pohl <greg@vans.example>",
    subject: "Re: Van",
    text: "It costs $31,000.",
    date: hoursAgo(0),
  });
  await tendAssistant(api.db, Date.now() + 60_000);
  await goTo("Watches");
  await shown("It costs $31,000.");
  await inspect("watches");
  await page.getByRole("button", { name: "Stop watching" }).click();
  await shown("You have no watches");
});

test("a reply that is typed below a mail survives a reload, and is saved as a draft in its thread", async () => {
  await page.goto(`${api.url}/console/#/search/q=keys`);
  await page.getByRole("link", { name: "Keys" }).click();
  await press("Draft a reply");
  await page.getByLabel("Your reply").fill("Six doors, please.");
  await page.reload();
  const [name, draft] = await saved("Download as a draft");
  expect([name, draft]).toEqual([
    "reply.eml",
    expect.stringMatching(/In-Reply-To: <keys@locks.example>.*Six doors, please\./s),
  ]);
});

test("plain words give a draft or a file, and set up a watch only after a press", async () => {
  await goTo("New conversation");
  await shown("What do you want to know?");
  await say("Draft a reply about the keys", { kind: "draft", mail: 1, text: "We need six doors keyed." });
  await press("Copy");
  expect(await page.evaluate("navigator.clipboard.readText()")).toBe("We need six doors keyed.");
  await say("Tell me when Helen replies", { kind: "watch", query: "from:helen" });
  expect(await get("/v1/me/watches")).toEqual({ watches: [] });
  await inspect("proposals");
  await press("Start watching");
  await shown("You are watching for it");
  expect(await get("/v1/me/watches")).toMatchObject({ watches: [{ query: "from:helen" }] });

  await goTo("New conversation");
  await shown("What do you want to know?");
  await say("Send me the floor plan", { kind: "file", mail: 1 });
  expect(await saved("Download plan.txt")).toEqual(["plan.txt", "Six doors."]);
  const [{ id }] = (await get("/v1/answers")).rows;
  expect((await api.call("owen", "PUT", `/v1/answers/${id}/feedback`, { vote: "up" })).status).toBe(409);
});
