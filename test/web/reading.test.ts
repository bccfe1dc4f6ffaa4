// Searching and reading mail in the web app, in Chromium.
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { grant } from "../../accounts/grants.ts";
import { startApi } from "../support/api.ts";
import { launchBrowser, signedIn } from "../support/browser.ts";
import { eml, folderWith } from "../support/files.ts";

vi.setConfig({ testTimeout: 180_000, hookTimeout: 180_000 });

const FOOTER = "This message is confidential and is meant only for the person to whom it is addressed.";
const CROWD = Array.from({ length: 26 }, (_, at) => `guest${at + 1}@corp.example`);
const EARLIER = `On 1 January 2024 at 09:30, Bo Diaz <bo@corp.example> wrote:
> Who comes?
>
> On 1 January 2024 at 08:00, Cy Ek <cy@corp.example> wrote:
>> Shall we have a picnic?`;
const WITH_ATTACHMENT = [
  "--b\nContent-Type: text/plain\n\nThe pallet price list is attached.",
  '--b\nContent-Type: text/plain\nContent-Disposition: attachment; filename="prices.txt"\n\nCaraway costs $9.',
  "--b--",
].join("\n");
const QUOTE = `<p>Here is the quote, with VAT. The <a href="https://vendor.example/terms?v=2">terms</a> apply.</p>
<img src="http://127.0.0.1:2/pixel.png"><link rel="stylesheet" href="http://127.0.0.1:2/a.css">
<table><tr><th>Item</th><th>Price</th></tr><tr><td>Hinge | brass</td><td><s>$14</s> $12</td></tr></table>
<p>Not https://vendor.example@other.example/pay or <a href="javascript:alert(1)">this</a>.</p><p>${FOOTER}</p>
<p>On 4 March 2024 at 09:30, Owen Hart &lt;owen@corp.example&gt; wrote:</p><blockquote>What would mortise locks cost?</blockquote>`;

let api;
let browser;
let page;
let faults;
let goTo;
let press;
let shown;
let saved;
let inspect;
beforeAll(async () => {
  api = await startApi();
  const day = (at) => new Date(Date.UTC(2024, 0, 1 + at)).toISOString();
  const mails = [
    ...Array.from({ length: 36 }, (_, at) =>
      eml({ subject: `Pallet ${at + 1}`, text: `Pallet ${at + 1} is here.`, date: day(at) }),
    ),
    ...Array.from({ length: 24 }, (_, at) =>
      eml({
        id: `<picnic${at}@corp.example>`,
        references: at ? "<picnic0@corp.example>" : null,
        subject: "Re: Picnic",
        to: CROWD.join(", "),
        text: `${at === 20 ? "I bring the rhubarb" : `Reply number ${at}`}.\n\n${EARLIER}`,
        date: day(at),
      }),
    ),
    ...["Keys", "Paint", "Roof", "Gate"].map((subject) =>
      eml({ subject, from: `${subject}@vendor.example`, text: `About the ${subject}.\n\n${FOOTER}` }),
    ),
    eml({ subject: "Hinges", from: "Val Ortiz <sales@vendor.example>", "content-type": "text/html", text: QUOTE }),
    eml({ subject: "Spices", "content-type": "multipart/mixed; boundary=b", text: WITH_ATTACHMENT }),
  ];
  await api.store(folderWith(Object.fromEntries(mails.map((mail, at) => [`${at}.eml`, mail]))), "<i>shop");
  await api.index();
  await grant(api.db, "owen@corp.example", "<i>shop");
  browser = await launchBrowser();
  ({ page, faults, goTo, press, shown, saved, inspect } = await signedIn(browser, api, "owen"));
});
afterAll(async () => {
  await browser?.close();
  api.stop();
});
afterEach(() => expect(faults).toEqual([]));

const query = () => page.getByLabel("Query");
const subjects = () => page.locator(".subject").allInnerTexts();
const scrolled = () => page.evaluate("scrollY");

async function search(text) {
  await page.goto(`${api.url}/console/#/search`);
  await shown("Narrow a search down");
  await query().fill(text);
  await query().press("Enter");
  await page.locator(".subject").first().waitFor();
}

async function open(text, subject) {
  await search(text);
  await page.getByRole("link", { name: subject }).first().click();
  await page.getByRole("heading", { name: subject }).waitFor();
}

test("a query that was typed and not sent is still there after another page", async () => {
  await goTo("Search");
  await query().fill("from:ann pal");
  await goTo("Past answers");
  await goTo("Search");
  expect(await query().inputValue()).toBe("from:ann pal");
  await inspect("search-empty");
});

test("pages say where one is, for the best matches and for every match", async () => {
  await search("pallet");
  await shown("1–10 of 37 best matches");
  expect(await page.title()).toBe("pallet · Search · Postbag");
  await page.getByLabel("Mailbox").selectOption("<i>shop");
  await page.getByLabel("List").selectOption("Every match, oldest first");
  await shown("1–10 of 37 matches");
  await press("Next page");
  await shown("11–20 of 37 matches");
  await press("Next page");
  await shown("21–30 of 37 matches");
  expect([(await subjects())[0], await scrolled()]).toEqual(["Pallet 21", 0]);
  await inspect("search");
});

test("on a phone, Back from a mail and a reload return to where one was", async () => {
  await page.setViewportSize({ width: 390, height: 600 });
  const link = page.getByRole("link", { name: "Pallet 29" });
  await link.scrollIntoViewIfNeeded();
  const top = await scrolled();
  expect(top).toBeGreaterThan(300);
  await link.click();
  await shown("One mail in the mailbox <i>shop");
  await page.goBack();
  await expect.poll(scrolled, { timeout: 30_000 }).toBe(top);
  await page.reload();
  await expect.poll(scrolled, { timeout: 30_000 }).toBe(top);

  await press("Menu");
  await inspect("menu");
  await goTo("Past answers");
  await page.getByRole("navigation").waitFor({ state: "hidden" });
  await page.setViewportSize({ width: 1280, height: 720 });
});

test("a chip narrows what is typed, a second press undoes it, and Back shows the search before", async () => {
  await search("oven");
  await query().fill("pallet");
  await press("Has a file");
  await shown("1 of 1 best match");
  expect([await subjects(), await query().inputValue()]).toEqual([["Spices"], "pallet has:attachment"]);
  await page.getByRole("button", { name: "Has a file", pressed: true }).click();
  await shown("of 37");
  await press("Past year");
  await shown("No mail found");
  await press("Past week");
  await expect.poll(() => query().inputValue()).toBe("pallet newer_than:1w");
  await inspect("search-nothing");
  for (let step = 0; step < 4; step++) await page.goBack();
  await shown("Oven deposit");
  expect(await query().inputValue()).toBe("oven");
});

test("a short word is marked, in the results and in the mail", async () => {
  await search("vat");
  expect(await page.locator("mark").allInnerTexts()).toEqual(["VAT"]);
  await open("vat", "Hinges");
  expect(await page.locator("mark").allInnerTexts()).toEqual(["VAT"]);
});

test("a mail has its table and working links, with its quotation and its footer folded", async () => {
  expect(await page.getByRole("cell").allInnerTexts()).toEqual(
    ["Item", "Price", "Hinge | brass", "$14 $12"].map((cell) => expect.stringContaining(cell)),
  );
  expect(await page.locator("s").innerText()).toBe("$14");
  const links = await page.locator("main a").evaluateAll((links) => links.map(({ href, rel }) => [href, rel]));
  expect(links).toEqual([["https://vendor.example/terms?v=2", "noreferrer"]]);
  expect(await page.locator("main").innerText()).not.toMatch(/mortise|confidential/);
  expect([
    await page.locator(".sender").evaluate((sender) => sender.previousSibling.dataset.initials),
    await page.title(),
  ]).toEqual(["VO", "Hinges · Postbag"]);
  await inspect("mail");
  await page.getByText("Banners and footers").click();
  await shown(FOOTER);
  await page.locator("summary", { hasText: "Owen Hart" }).click();
  await shown("What would mortise locks cost?");
});

test("a match in a quotation or an attachment is unfolded", async () => {
  await open("mortise", "Hinges");
  await shown("What would mortise locks cost?");
  await open("caraway", "Spices");
  await shown("Caraway costs $9.");
});

test("a mail and its attachment are saved", async () => {
  expect(await saved("Download prices.txt")).toEqual(["prices.txt", "Caraway costs $9."]);
  expect(await saved("Download the original")).toEqual(["Spices.eml", expect.stringMatching(/^Message-ID: /)]);
});

test("a long thread opens at the mail that was pressed, the others show how they begin, and all recipients can be seen", async () => {
  await open("rhubarb", "Re: Picnic");
  await expect.poll(scrolled).toBeGreaterThan(500);
  const { y } = await page.locator("mark").boundingBox();
  expect(y > 0 && y < page.viewportSize().height).toBe(true);
  expect(await page.locator("details:not([open]) .first-line").first().innerText()).toBe("Reply number 0.");
  await inspect("thread");
  await press("and 22 more");
  await shown("guest26@corp.example");
  await page.getByText("2 earlier mails").click();
  await shown("Shall we have a picnic?");
});
