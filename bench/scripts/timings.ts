// Times each common command, route, MCP tool and page, with a scripted model, and prints the slowest first. The mail is
// the modern mailboxes, repeated at earlier dates, in mailboxes of 10,000. The user may read the first.
// Usage: npm run bench -- timings [MAILS]… (default: 200 80000)
import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { packagePath } from "../../core/package.ts";
import { DAY_MS } from "../../core/time.ts";
import { startScriptedModel } from "../../test/stand-ins/model.ts";
import { launchBrowser, openPage } from "../../test/support/browser.ts";
import { overHttp } from "../../test/support/mcp.ts";
import { callApi, inHome, MODERN_OWNERS, medianMs } from "./home.ts";

const MAILBOX_MAILS = 10_000;
const REPEATS = 3;
const [USER, WORDS, QUESTION] = [MODERN_OWNERS.agency, "printer quote", "How much was the printer's quote?"];
const PAGES = "ask answers brief watches mailboxes people votes unanswered golden runs episodes audit";

const MAILS = ["agency", "finance", "warehouse"].flatMap((name) =>
  readFileSync(packagePath(`bench/modern/${name}.mbox`), "latin1").split(/^(?=From )/m),
);

/** Each round of the same mails has threads of its own, and lies a month before the last. */
function mailNumbered(number) {
  const round = Math.floor(number / MAILS.length);
  const earlier = (date) => new Date(Date.parse(date) - 30 * DAY_MS * round).toUTCString();
  return MAILS[number % MAILS.length]
    .replace(/^(Message-ID|In-Reply-To|References):.*(\r?\n[ \t].*)*/gim, (ids) => ids.replaceAll("<", `<${round}.`))
    .replace(/(?<=^Date: ).*/m, earlier);
}

function commands(postbag, { id, home }) {
  const all = [
    ["--help"],
    ["status"],
    ["doctor"],
    ["search", WORDS],
    ["search", WORDS, "--exact"],
    ["show", id, "--thread"],
    ["ask", QUESTION, "--mailbox", "box0"],
    ["export", WORDS, "--out", join(home, "export.mbox")],
    ...["mailboxes", "users", "imports", "runs", "models"].map((group) => [group, "list"]),
    ["audit"],
  ];
  const nameOf = (args) => args.filter((word) => /^-*[a-z]+$/.test(word) && word !== "--out").join(" ");
  return all.map((args) => [`postbag ${nameOf(args)}`, () => postbag(...args)]);
}

/** Every GET in the API's document that needs no argument and is open to a person. */
async function plainPaths(apiUrl) {
  const { paths } = await (await fetch(`${apiUrl}/openapi.json`)).json();
  const isPlain = ({ get }) => get && !get.parameters?.some(({ required }) => required);
  return Object.keys(paths).filter((path) => /^\/v1\/(?!bot|search)/.test(path) && isPlain(paths[path]));
}

async function routes({ apiUrl, token, id }) {
  const call = (path, body) => () => callApi({ apiUrl, token }, path, body);
  const paths = [
    ...[WORDS, `${WORDS}&exact=true`, "is:unanswered", "quot*&exact=true"].map((query) => `/v1/search?q=${query}`),
    ...["", "/thread", "/original"].map((part) => `/v1/messages/${id}${part}`),
    ...["/openapi.json", "/metrics", ...(await plainPaths(apiUrl))],
  ];
  const reads = paths.map((path) => [`GET ${path.replace(id, "ID")}`, call(path)]);
  return [...reads, ["POST /v1/ask", call("/v1/ask", { question: QUESTION })]];
}

async function tools(client, { apiUrl, token, id }) {
  await client.connect(overHttp(apiUrl, token));
  const calls = { ask: { question: QUESTION }, search: { query: WORDS }, read: { id } };
  const call = (name) => async () => {
    const { isError, content } = await client.callTool({ name, arguments: calls[name] });
    if (isError) throw new Error(`The tool ${name} failed: ${content[0].text}`);
  };
  return Object.keys(calls).map((name) => [`MCP ${name}`, call(name)]);
}

async function pages(browser, postbag, { apiUrl, id }) {
  const { page } = await openPage(browser, apiUrl);
  await page.goto((await postbag("console", USER)).trim());
  await page.getByRole("navigation").first().waitFor();
  const load = (place) => async () => {
    await page.goto("about:blank");
    await page.goto(`${apiUrl}/console/#/${place}`, { waitUntil: "commit" });
    await page.waitForFunction(() => document.querySelector("nav") && !document.querySelector("[aria-busy=true]"));
  };
  const places = ["", ...PAGES.split(" "), `search/q=${WORDS}`, `mail/${id}`];
  return places.map((place) => [`Page ${place.split("/")[0] || "overview"}`, load(place)]);
}

async function timeAll(size, home, postbag) {
  mkdirSync(join(home, "mail"));
  for (let number = 0; number < size; number++)
    appendFileSync(join(home, "mail", `box${Math.floor(number / MAILBOX_MAILS)}.mbox`), mailNumbered(number), "latin1");
  const json = async (...args) => JSON.parse(await postbag(...args, "--json"));
  const { apiUrl } = await json("up");
  const times = { "postbag import": await medianMs(1, () => postbag("import", join(home, "mail"), "--each-folder")) };
  await postbag("users", "add", USER, "--admin");
  await postbag("users", "grant", USER, "box0");
  const [{ id }] = (await json("search", WORDS, "--mailbox", "box0")).results;
  const known = { home, apiUrl, id, token: (await json("users", "token", USER)).token };

  const [browser, client] = [await launchBrowser(), new Client({ name: "bench", version: "1" })];
  try {
    const all = [
      commands(postbag, known),
      await routes(known),
      await tools(client, known),
      await pages(browser, postbag, known),
    ];
    for (const [name, work] of all.flat()) times[name] = await medianMs(REPEATS, work);
    return times;
  } finally {
    await Promise.all([browser.close(), client.close()]);
  }
}

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [200, 80_000];
const model = await startScriptedModel();
const settings = { MODEL_URL: model.url, POSTBAG_REQUESTS_PER_MINUTE: "10000" };
const rows = {};
for (const size of sizes) {
  const times = await inHome((home, postbag) => timeAll(size, home, postbag), { settings });
  for (const [name, ms] of Object.entries(times)) rows[name] = { ...rows[name], [`ms on ${size} mails`]: ms };
}
const slowest = ([, row]) => Math.max(...Object.values(row));
console.table(Object.fromEntries(Object.entries(rows).sort((a, b) => slowest(b) - slowest(a))));
model.stop();
