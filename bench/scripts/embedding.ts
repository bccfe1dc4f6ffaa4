// Times searches of an embedded mailbox, first on an idle machine and then while the worker embeds the other modern ones.
// Usage: npm run bench -- embedding
import { setTimeout as sleep } from "node:timers/promises";
import { packagePath } from "../../core/package.ts";
import { readLines } from "./grading.ts";
import { callApi, inHome, MODERN_OWNERS, medianMs, modernMail } from "./home.ts";

const SEARCHED = "warehouse";
const USER = MODERN_OWNERS[SEARCHED];
const [AT_API, AT_TERMINAL, POLL_MS] = [40, 7, 2000];
const QUERIES = readLines(packagePath(`bench/modern/${SEARCHED}.jsonl`)).map(({ question }) => question);

async function measure(_home, postbag) {
  const json = async (...args) => JSON.parse(await postbag(...args, "--json"));
  const { apiUrl } = await json("up");
  for (const name of Object.keys(MODERN_OWNERS)) await postbag("import", ...modernMail(name), "--mailbox", name);
  await postbag("users", "add", USER);
  await postbag("users", "grant", USER, SEARCHED);
  const { token } = await json("users", "token", USER);

  const atApi = (query) => callApi({ apiUrl, token }, `/v1/search?q=${encodeURIComponent(query)}`);
  const atTerminal = (query) => postbag("search", query, "--mailbox", SEARCHED);
  const time = (times, search, queries = [...QUERIES]) => medianMs(times, () => search(queries.pop()));
  const timeBoth = async () => ({ apiMs: await time(AT_API, atApi), terminalMs: await time(AT_TERMINAL, atTerminal) });
  const unembedded = async () => (await json("status")).perMailbox.reduce((sum, box) => sum + box.unembedded, 0);

  // A mailbox is embedded from its first search on.
  await time(AT_API, atApi);
  while (await unembedded()) await sleep(POLL_MS);
  const idle = await timeBoth();
  await postbag("search", QUERIES[0]);
  const all = await unembedded();
  while ((await unembedded()) === all) await sleep(POLL_MS);
  const embedding = await timeBoth();
  if (!(await unembedded())) throw new Error("The worker was done before the searches were.");
  console.table({ idle, embedding });
}

await inHome(measure, { settings: { POSTBAG_REQUESTS_PER_MINUTE: "10000" } });
