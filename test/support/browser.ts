import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { issueConsoleLink } from "../../accounts/sessions.ts";
import { userByEmail } from "../../accounts/users.ts";
import { debianProgram } from "./tools.ts";

/** No name resolves, so the browser reaches nothing but loopback. */
const ARGS = [
  "--disable-gpu",
  "--disable-background-networking",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export const launchBrowser = async () =>
  chromium.launch({ executablePath: await debianProgram("chromium", "chromium"), args: ARGS });

export async function linkFor({ db, settings, url }, who, fromChat = false) {
  const user = await userByEmail(db, `${who}@corp.example`);
  return (await issueConsoleLink(db, { ...settings, POSTBAG_API_URL: url }, { user, fromChat })).url;
}

/** `faults` gathers what no page may do: throw, break the content security policy, or call another origin. */
export async function openPage(browser, origin, options = {}) {
  const page = await (await browser.newContext(options)).newPage();
  const faults = [];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", ({ message }) => faults.push(message));
  page.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on(
    "request",
    (request) => /^(data|blob):/.test(request.url()) || request.url().startsWith(origin) || faults.push(request.url()),
  );
  page.on("dialog", (dialog) => {
    // A test that expects a prompt answers it itself.
    if (dialog.type() === "alert") faults.push(dialog.message());
    if (dialog.type() !== "prompt") return dialog.accept();
  });
  return { page, faults };
}

const PHONE = 390;
const WIDTHS = [1280, PHONE];

const loaded = (page) => page.waitForFunction(() => !document.querySelector("p[aria-busy=true]"));

/** Runs `look` on the loaded page as a desktop and a phone show it, in light and dark, and returns all that it found. */
async function inEachView(page, look) {
  const [before, found] = [page.viewportSize(), []];
  await loaded(page);
  for (const width of WIDTHS)
    for (const colorScheme of ["light", "dark"]) {
      await page.setViewportSize({ width, height: 844 });
      await page.emulateMedia({ colorScheme });
      await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
      found.push(await look(width, colorScheme));
    }
  await page.setViewportSize(before);
  await page.emulateMedia({ colorScheme: null });
  return found.flat();
}

/** Controls under 44 px high. As in WCAG, a link or a citation in running text is exempt. Runs in the browser. */
const smallTargets = () =>
  [...document.querySelectorAll("a, button:not(.citation), summary, select, textarea, input")]
    .map((control) => (control.matches("[type=checkbox], [type=radio]") && control.closest("label")) || control)
    .filter((control) => control.checkVisibility() && getComputedStyle(control).display !== "inline")
    .filter((control) => control.getBoundingClientRect().height < 43.5)
    .map((control) => `too small to touch: ${control.outerHTML.slice(0, 120)}`);

/** What axe-core finds, whether the page scrolls sideways, and what a finger would miss. A good page gives `[]`. */
export const accessibilityFaults = (page) =>
  inEachView(page, async (width, scheme) => {
    if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
    // A colour in mid-transition has the wrong contrast.
    await page.evaluate("for (const each of document.getAnimations()) each instanceof CSSTransition && each.finish()");
    const options = {
      resultTypes: ["violations"],
      preload: false,
      ...(scheme === "dark" && { runOnly: "color-contrast" }),
    };
    const { violations } = await page.evaluate((options) => window.axe.run(options), options);
    const faults = violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, any }) => `${id}: ${html.slice(0, 120)} ${any[0]?.message ?? ""}`),
    );
    if (await page.evaluate("document.documentElement.scrollWidth > innerWidth")) faults.push("it scrolls sideways");
    if (width === PHONE && scheme === "light") faults.push(...(await page.evaluate(smallTargets)));
    return faults.map((fault) => `At ${width} px in ${scheme}, ${fault}`);
  });

/** Saves NAME-1280-light.png and its three siblings in the folder that `SCREENSHOTS` names, if that is set. */
export async function screenshots(page, name, folder = process.env.SCREENSHOTS) {
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  await inEachView(page, (width, scheme) =>
    page.screenshot({ path: join(folder, `${name}-${width}-${scheme}.png`), fullPage: true, animations: "disabled" }),
  );
}

/** A page on which `who` has signed in, with the few things that every test does there. */
export async function signedIn(browser, api, who, options = {}) {
  const { page, faults } = await openPage(browser, api.url, options);
  await page.goto(await linkFor(api, who));
  await page.getByRole("banner").waitFor({ state: "attached" });
  return {
    page,
    faults,
    goTo: (name) => page.getByRole("navigation").getByRole("link", { name, exact: true }).click(),
    press: (name) => page.getByRole("button", { name, exact: true }).first().click(),
    shown: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    gone: (text) => page.getByText(text).first().waitFor({ state: "hidden" }),
    /** Presses a button, and returns the name and the text of the file that is saved. */
    async saved(name) {
      const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name }).click()]);
      return [download.suggestedFilename(), readFileSync(await download.path(), "utf8")];
    },
    /** Fails on what `accessibilityFaults` finds, and takes the screenshots if they are wanted. */
    async inspect(name) {
      await screenshots(page, name);
      const found = await accessibilityFaults(page);
      assert.deepEqual(found, [], [name, ...found].join("\n"));
    },
  };
}
