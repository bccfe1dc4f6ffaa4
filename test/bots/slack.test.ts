import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { createConversations } from "../../bots/conversation.ts";
import { checkSlackAccount, startSlackBot } from "../../bots/slack/bot.ts";
import { formatMessage, typedText } from "../../bots/slack/format.ts";
import { startSlack, visibleText } from "../stand-ins/slack.ts";
import { quietLog, SERVICE_TOKEN, startApi } from "../support/api.ts";
import { DEAD_URL } from "../support/cli.ts";

const QUESTION = "How much is the oven deposit?";
const PATIENCE = { timeout: 20_000 };

let api;
let slack;
let stopBot;

async function restartBot(url = api.url) {
  await stopBot?.();
  stopBot = await startSlackBot(
    slack.account,
    createConversations({ url, serviceToken: SERVICE_TOKEN, deadlineSeconds: 30 }, quietLog),
    quietLog,
  );
}

beforeAll(async () => {
  api = await startApi();
  slack = await startSlack({
    OWEN: { email: "Owen@corp.example", tz: "Asia/Tokyo" },
    ZOE: { email: "zoe@corp.example" },
    GUEST: { email: "owen@corp.example", is_restricted: true },
    STRANGER: { email: "owen@corp.example", is_stranger: true },
    UNCONFIRMED: { email: "owen@corp.example", is_email_confirmed: false },
    NEW: { email: "new@corp.example" },
  });
  await restartBot();
});
afterAll(async () => {
  await stopBot();
  slack.stop();
  api.stop();
});
beforeEach(() => {
  api.model.down = false;
  api.model.script({ answer: "$4,200", sources: [1] });
});
afterEach(() => expect(slack.violations).toEqual([]));

/** Sends a DM, and returns the bot's reply once it is final. */
async function ask(user, text, more = {}) {
  const position = slack.messages.length;
  const question = await slack.dm(user, text, more);
  await vi.waitUntil(() => /^(?!Looking)./.test(visibleText(slack.messages[position])), PATIENCE);
  return { ...slack.messages[position], question, seen: visibleText(slack.messages[position]) };
}
const votes = async () => (await api.db.selectFrom("votes").select("vote").execute()).map(({ vote }) => vote);

test("a DM gets the answer with its source's subject, sender, date and passage", async () => {
  const { channel, seen } = await ask("OWEN", QUESTION);
  expect(channel).toBe("DOWEN");
  expect(seen).toMatch(
    /^\$4,200\nOven deposit · Ann Lee &lt;ann@corp.example&gt; · 2024-03-05\n“The deposit for the oven/,
  );
  const { record } = await api.db.selectFrom("episodes").select("record").executeTakeFirst();
  expect(JSON.parse(record).timeZone).toBe("Asia/Tokyo");
});

test("each person is answered from their own mailboxes", async () => {
  const { seen } = await ask("ZOE", QUESTION);
  expect(seen).toContain("I couldn't confirm this. These mails come closest:");
  expect(seen).not.toContain("4,200");
});

test.each([
  ["GUEST", /full members/],
  ["STRANGER", /full members/],
  ["UNCONFIRMED", /no confirmed address/],
  ["NEW", /Ask an admin/],
])("%s is refused, and told why", async (user, reason) => {
  expect((await ask(user, QUESTION)).seen).toMatch(reason);
  expect(api.model.requests).toEqual([]);
});

test("a repeated delivery is answered once, also after a restart", async () => {
  const { question } = await ask("OWEN", QUESTION);
  await slack.deliver(question);
  await restartBot();
  await slack.deliver(question);
  await ask("OWEN", "What colour is the oven?");
  expect(api.model.requests).toHaveLength(2);
});

test("thumbs are stored in any spelling, through a change of mind, a removal and a restart", async () => {
  const reply = await ask("OWEN", QUESTION);
  await restartBot();
  await slack.react("reaction_added", "ZOE", "-1", reply);
  await slack.react("reaction_added", "OWEN", "tada", reply);
  await slack.react("reaction_added", "OWEN", "+1::skin-tone-4", reply);
  await expect.poll(votes, PATIENCE).toEqual(["up"]);

  await slack.react("reaction_added", "OWEN", "thumbsdown", reply);
  await slack.react("reaction_removed", "OWEN", "+1::skin-tone-4", reply);
  await ask("OWEN", QUESTION);
  expect(await votes()).toEqual(["down"]);

  await slack.react("reaction_removed", "OWEN", "thumbsdown", reply);
  await expect.poll(votes, PATIENCE).toEqual([]);
});

test("a follow-up continues the conversation, in a thread or straight after", async () => {
  const first = await ask("OWEN", QUESTION);
  await ask("OWEN", "and who signed it?");
  expect(api.model.lastPrompt()).toContain(`I asked "${QUESTION}"`);

  await ask("OWEN", "How does the delivery arrive?");
  const inThread = await ask("OWEN", "and who signed it?", { thread_ts: first.ts });
  expect(inThread.thread_ts).toBe(first.ts);
  expect(api.model.lastPrompt()).toContain(`I asked "${QUESTION}"`);
});

test("mail cannot ping, link or format", async () => {
  api.model.script({ answer: "green <!here>", sources: [1] });
  const { blocks, seen } = await ask("OWEN", "What colour is the oven?");
  expect(seen).toContain("&lt;!channel&gt;");
  expect(seen).not.toContain("<");
  expect(JSON.stringify(blocks)).not.toContain("mrkdwn");
});

test("the longest answer fits Slack's limits", () => {
  const long = "&".repeat(10_000);
  const { text, blocks } = formatMessage({
    status: "answered",
    answer: long,
    sources: [{ subject: long, from: long, date: null, passage: long }],
  });
  expect(text.length).toBeLessThan(4000);
  expect(
    Math.max(
      ...visibleText({ blocks })
        .split("\n")
        .map(({ length }) => length),
    ),
  ).toBeLessThanOrEqual(3000);
});

test("a question arrives as it was typed", () => {
  expect(typedText("<@UBOT> Did <mailto:a@b.example|a@b.example> say R&amp;D &lt; 5 on <https://c.example>?")).toBe(
    " Did a@b.example say R&D < 5 on https://c.example?",
  );
});

test("a rate limit only delays the answer", async () => {
  slack.rateLimitNext = true;
  expect((await ask("OWEN", QUESTION)).seen).toContain("$4,200");
});

test("the bot is never silent: an empty or long question, a dead model, a dead API", async () => {
  expect((await ask("OWEN", "", { subtype: "file_share" })).seen).toContain("is empty");
  expect((await ask("OWEN", "why ".repeat(9000))).seen).toContain("longer than 1000");
  api.model.down = true;
  expect((await ask("OWEN", QUESTION)).seen).toContain("model server");
  await restartBot(DEAD_URL);
  expect((await ask("OWEN", QUESTION)).seen).toContain("can't reach Postbag's API");
});

test("a bad token or a missing scope is named", async () => {
  await expect(checkSlackAccount({ ...slack.account, botToken: "xoxb-old" })).rejects.toThrow(
    /SLACK_BOT_TOKEN.*invalid_auth/,
  );
  await expect(checkSlackAccount({ ...slack.account, appToken: "xapp-old" })).rejects.toThrow(/SLACK_APP_TOKEN/);
  slack.scopes = slack.scopes.filter((scope) => scope !== "users:read.email");
  await expect(checkSlackAccount(slack.account)).rejects.toThrow(/lacks the scopes users:read.email/);
});
