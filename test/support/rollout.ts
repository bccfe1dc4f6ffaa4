// A tenant's first day, through the built command: it is added, its worker is killed midway, and everyone asks a question.
import { writeFileSync } from "node:fs";
import { issueToken } from "../../accounts/users.ts";
import { openDatabase } from "../../core/database.ts";
import { readState } from "../../deploy/local/state.ts";
import { BASE_MODEL, startVllm } from "../stand-ins/vllm.ts";
import { until } from "./deployment.ts";
import { commandFor, lockerOf, populate, VENDORS } from "./tenants.ts";

const PATIENCE_SECONDS = 3600;

/** The scripted model answers with every locker that it is shown, so another person's would show in the answer. */
const readLockers = ({ prompt }) => ({ answer: [...new Set(prompt.match(/K-\d+/g))].join(), sources: [1] });

/** `cliWith(settings)` gives the command in a new home. The caller stops the stack, with `stop`. */
export async function rollOut(vendor, { cliWith, people, mails, throttleEvery, DATABASE_URL = undefined }) {
  const [company, model] = [await VENDORS[vendor](), await startVllm(readLockers, 1)];
  populate(company, people, mails);
  company.throttleEvery = throttleEvery;
  const encoders = ["RERANKER", "EMBEDDER"].map((name) => [`POSTBAG_${name}`, "off"]);
  const cli = cliWith({
    ...company.settings,
    ...model.settings,
    ...Object.fromEntries(encoders),
    POSTBAG_MODEL: BASE_MODEL,
    DATABASE_URL,
  });
  const db = await openDatabase(cli.home, DATABASE_URL);
  const countOf = async (query) => (await query.select(db.fn.countAll().as("count")).executeTakeFirst()).count;
  const { path, content, args } = commandFor(company, cli.home);
  writeFileSync(path, content);

  const adding = cli.run([...args, "--every", "86400"]);
  let [fetched, isKilled] = [0, false];
  const isMidway = () => fetched > (people * mails) / 2;
  company.onRequest = async ({ path }) => {
    if (/messages\/[\da-f]{16}/.test(path)) fetched++;
    // The requests that follow wait here, so that the import cannot end before the kill.
    if (isMidway() && !isKilled) await until("the kill", () => isKilled);
  };
  await until("half of the mail", isMidway, PATIENCE_SECONDS);
  process.kill(readState(cli.home).services.worker.process.pid, "SIGKILL");
  isKilled = true;
  await adding;
  const storedAtKill = await countOf(db.selectFrom("messages"));
  const { imported, duplicates, failed } = await cli.json(["sources", "sync", "1"]);
  const { throttled } = company;

  Object.assign(company, { throttleEvery: 0, requests: [] });
  await cli.json(["sources", "sync", "1"]);
  const requestsWithoutChange = company.requests.length;

  await cli.json(["up"]);
  const { apiUrl, messages, unindexed } = await cli.json(["status"]);
  async function call(token, path, body = undefined) {
    const init = {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(body),
    };
    const response = await fetch(apiUrl + path, init);
    return { status: response.status, body: await response.json() };
  }
  const ask = (token) => call(token, "/v1/ask", { question: "What is my locker number?" });
  const tokens = [];
  const sources = [];
  let answeredFromOwn = 0;
  for (const [person, { address }] of company.users.entries()) {
    tokens.push(await issueToken(db, address));
    const { body } = await ask(tokens[person]);
    sources.push(body.sources?.[0]?.id);
    const { mailbox, link } = (await call(tokens[person], `/v1/messages/${sources[person]}`)).body;
    if (body.answer === lockerOf(person) && mailbox === address && link) answeredFromOwn++;
  }
  let refusedAnother = 0;
  for (const [person, token] of tokens.entries())
    if ((await call(token, `/v1/messages/${sources.at(person - 1)}`)).status === 404) refusedAnother++;

  const perMailbox = await db
    .selectFrom("messages")
    .select(db.fn.countAll().as("count"))
    .groupBy("mailbox_id")
    .execute();
  const wholeMailboxes = perMailbox.filter(({ count }) => count === mails).length;
  const figures = {
    ...{ storedAtKill, imported, duplicates, failed, messages, unindexed, wholeMailboxes, throttled },
    ...{ violations: company.violations, requestsWithoutChange, answeredFromOwn, refusedAnother },
  };
  async function stop() {
    await cli.json(["down"]);
    await db.destroy();
    for (const each of [company, model]) each.stop();
  }
  return { figures, company, cli, db, tokens, ask, call, stop };
}
