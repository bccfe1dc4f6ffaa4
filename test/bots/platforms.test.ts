// What only one of the platforms has, and setting each up.
import { setTimeout as sleep } from "node:timers/promises";
import getPort from "get-port";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { issueLinkCode, linkAccount, unlinkAccount } from "../../accounts/chat-accounts.ts";
import { notifyUser } from "../../accounts/chat-notices.ts";
import { addUser, userIdOf } from "../../accounts/users.ts";
import { checkDiscordAccount, discordAccountOf } from "../../bots/discord/account.ts";
import { checkSlackAccount, slackAccountOf } from "../../bots/slack/account.ts";
import { typedText } from "../../bots/slack/format.ts";
import { transact } from "../../core/database.ts";
import { NEVER } from "../stand-ins/model.ts";
import { SERVICE_TOKEN, startApi } from "../support/api.ts";
import { ANSWER, chatWith, labelsOf, PATIENCE, QUESTION } from "../support/chat.ts";
import { cliWith } from "../support/cli.ts";

let api;
let bot;
let chat;
beforeAll(async () => {
  api = await startApi({ POSTBAG_CHAT_LEASE_SECONDS: "2", POSTBAG_CHAT_PER_MINUTE: "1000" });
  api.model.script({ answer: "$4,200", sources: [1] });
});
afterAll(() => api.stop());
afterEach(() => expect(chat.violations).toEqual([]));

const notify = async (who) => notifyUser(api.db, await userIdOf(api.db, `${who}@corp.example`), "A notice.");

function on(platform) {
  beforeAll(async () => {
    bot = await chatWith(platform, api, { pace: 1 });
    ({ chat } = bot);
  });
  afterAll(() => bot.stop());

  test("the platform's rate limit only delays answers", async () => {
    const start = chat.messages.length;
    await Promise.all(Array.from({ length: 7 }, () => chat.dm("zoe", "mailboxes")));
    await expect
      .poll(() => chat.messages.slice(start).filter(({ text }) => text.startsWith("• zoe")), PATIENCE)
      .toHaveLength(7);
    expect(chat.limited).toBeGreaterThan(0);
  });

  test("a notice is sent once, though the bot never hears that it arrived", async () => {
    const start = chat.messages.length;
    chat.lostReplies = 1;
    await bot.replyTo(() => notify("admin"));
    await bot.settled();
    expect([chat.lostReplies, chat.messages.length]).toEqual([0, start + 1]);
  });
}

describe("Slack", () => {
  on("slack");

  test.each([
    [{ is_restricted: true }, /full members/],
    [{ is_stranger: true }, /full members/],
    [{ team_id: "T2" }, /full members/],
  ])("an account with %o is refused, and told why", async (flags, reason) => {
    chat.flags.owen = flags;
    expect((await bot.say("owen", QUESTION)).text).toMatch(reason);
    chat.flags.owen = { tz: "Asia/Tokyo" };
  });

  test("an older app's assistant pane greets, and answers in its thread in the person's time zone", async () => {
    chat.scopes.push("assistant:write");
    chat.events.push("assistant_thread_started");
    const assistant_thread = { user_id: "Uowen", channel_id: "Dowen", thread_ts: "1.5" };
    expect(await bot.replyTo(() => chat.event({ type: "assistant_thread_started", assistant_thread }))).toMatchObject({
      thread: "1.5",
      text: expect.stringMatching(/^Ask me/),
    });
    expect(await bot.say("owen", QUESTION, { thread: "1.5" })).toMatchObject({
      thread: "1.5",
      text: expect.stringMatching(/^\$4,200/),
    });
    const { record } = await api.db.selectFrom("episodes").select("record").executeTakeFirst();
    expect(JSON.parse(record).timeZone).toBe("Asia/Tokyo");
  });

  test("an unconfirmed address opens nothing and is sent nothing, until a code links the account", async () => {
    await chat.change("zoe", { is_email_confirmed: false });
    const start = chat.messages.length;
    await notify("zoe");
    await bot.settled();
    expect((await bot.say("zoe", "mailboxes")).text).toMatch(/^Your Slack account is not linked yet/);
    expect(chat.messages).toHaveLength(start + 1);

    const { code } = await issueLinkCode(api.db, "zoe@corp.example");
    expect((await bot.say("owen", `link ${code}`)).text).toMatch(/^I know you here as owen/);
    expect((await bot.say("zoe", `link ${code}`)).text).toMatch(/linked as zoe@corp.example/);
    await bot.settled();
    expect((await bot.say("zoe", "mailboxes")).text).toMatch(/^• zoe/);
    expect(await bot.replyTo(() => notify("zoe"))).toMatchObject({ audience: "zoe", text: "A notice." });
    await chat.change("zoe", {});
  });

  test("a slow answer to a command leaves one sign of life, since that cannot be replaced", async () => {
    api.model.script(NEVER, ANSWER);
    const start = chat.messages.length;
    await chat.slash("owen", "general", QUESTION);
    await vi.waitUntil(() => api.model.requests.length, PATIENCE);
    await sleep(2500);
    expect(chat.messages.slice(start).map(({ text }) => text)).toEqual(["Looking through your mail…"]);
    await bot.replyTo(() => bot.restartBot());
  });

  test("a press in a thread is answered in that thread, to that person alone", async () => {
    const reply = await bot.replyTo(() => chat.mention("owen", "general", QUESTION, { thread: "1.7" }));
    expect(await bot.press("owen", reply, "Open mail")).toMatchObject({ thread: "1.7", audience: "owen" });
    expect(await bot.press("owen", reply, "Share here")).toMatchObject({ thread: "1.7", audience: "everyone" });
    await bot.settled();
  });

  test("the bot goes on answering, and sends notices, while Slack makes other methods wait", async () => {
    await bot.settled();
    chat.retryAfter["users.lookupByEmail"] = 600;
    expect((await bot.replyTo(() => notify("owen"))).audience).toBe("owen");
    const limited = chat.limited;
    chat.retryAfter = { "users.list": 600 };
    await bot.restartBot();
    await vi.waitUntil(() => chat.limited > limited, PATIENCE);
    expect((await bot.say("owen", QUESTION)).text).toMatch(/^\$4,200/);
    chat.retryAfter = {};
  });

  test("a file may take longer to upload than other calls get", async () => {
    chat.uploadSeconds = 11;
    await chat.press("owen", await bot.press("owen", await bot.say("owen", QUESTION), "Open mail"), "the original");
    await vi.waitUntil(() => chat.files.length, PATIENCE);
    await bot.settled();
    expect(chat.files).toMatchObject([{ audience: "owen", name: "Oven deposit.eml" }]);
  });

  test("a channel that is shared outside after the question gets nothing either", async () => {
    const reply = await bot.replyTo(() => chat.slash("owen", "general", QUESTION));
    chat.external.push("general");
    expect(await bot.press("owen", reply, "Share here")).toMatchObject({
      channel: "owen",
      text: expect.stringMatching(/outside/),
    });
    chat.external.pop();
  });

  test("a command and a button are acknowledged while the API is still slow", async () => {
    const reply = await bot.say("owen", QUESTION);
    const start = chat.messages.length;
    // Every request of the API waits for the database.
    await transact(api.db, () =>
      Promise.all([chat.slash("owen", "general", "mailboxes"), chat.press("owen", reply, "Open mail")]),
    );
    expect(chat.violations).toEqual([]);
    await expect.poll(() => chat.messages.length, PATIENCE).toBe(start + 2);
  });

  test("the bot comes back after being offline for longer than its calls are retried", async () => {
    chat.offline = true;
    chat.dropSockets();
    await vi.waitUntil(() => chat.droppedCalls > 3, PATIENCE);
    chat.offline = false;
    expect((await bot.say("owen", "mailboxes")).text).toMatch(/^• owen/);
  });

  test("a question arrives as it was typed", () => {
    expect(typedText("Did <mailto:a@b.example|a@b.example> say R&amp;D &lt; 5 on <https://c.example>?")).toBe(
      "Did a@b.example say R&D < 5 on https://c.example?",
    );
  });

  test("over HTTP, only a fresh request with the right signature is heard", async () => {
    const [port, secret] = [await getPort({ host: "127.0.0.1" }), "the signing secret"];
    await bot.restartBot({ SLACK_APP_TOKEN: undefined, SLACK_SIGNING_SECRET: secret, SLACK_PORT: port });
    const url = `http://127.0.0.1:${port}/slack/events`;
    const start = chat.messages.length;
    for (const wrong of [{ secret: "another" }, { timestamp: 1 }]) {
      chat.http = { url, secret, ...wrong };
      expect((await chat.dm("admin", "help")).status).toBe(401);
    }
    chat.http = { url, secret };
    const reply = await bot.replyTo(() => chat.slash("owen", "general", QUESTION));
    expect((await bot.press("owen", reply, "Open mail")).text).toMatch(/Colm Whitaker/);
    expect((await bot.say("admin", "help")).sent.status).toBe(200);
    expect(chat.messages).toHaveLength(start + 4);
    chat.http = undefined;
  });

  test("an app with only the scopes for direct messages still answers them, and doctor names what it lacks", async () => {
    chat.scopes = ["chat:write", "im:history", "reactions:read", "users:read", "users:read.email"];
    await bot.restartBot();
    expect((await bot.say("owen", QUESTION)).text).toMatch(/^\$4,200/);
    const draft = await bot.say("owen", "draft: Paid.");
    await expect.poll(() => draft.text, PATIENCE).toMatch(/^Paid.*Slack did not take the file/s);
    expect((await cliWith(chat.settings).run(["doctor"])).stdout).toMatch(
      /FAIL +slack +.*lacks the scopes app_mentions:read/,
    );

    const check = (more) => checkSlackAccount(slackAccountOf({ ...chat.settings, ...more }));
    await expect(check({ SLACK_BOT_TOKEN: "xoxb-old" })).rejects.toThrow(/SLACK_BOT_TOKEN.*invalid_auth/);
    await expect(check({ SLACK_APP_TOKEN: "xapp-old" })).rejects.toThrow(/SLACK_APP_TOKEN/);
    chat.scopes.pop();
    await expect(check()).rejects.toThrow(/lacks the scopes users:read.email/);
  });
});

describe("Discord", () => {
  on("discord");

  test("a code links an account once, and not after a day", async () => {
    await unlinkAccount(api.db, "admin@corp.example", "discord");
    expect((await bot.say("admin", "mailboxes")).text).toMatch(/not linked yet/);
    const old = await issueLinkCode(api.db, "admin@corp.example");
    await api.db
      .updateTable("link_codes")
      .set({ expires_at: Date.now() - 1 })
      .execute();
    expect((await bot.say("admin", `link ${old.code}`)).text).toMatch(/wrong, used or over a day old/);

    const { code } = (await api.call("admin", "POST", "/v1/me/link-code")).body;
    expect((await bot.say("admin", `link ${code.toLowerCase()}`)).text).toMatch(/linked as admin@corp.example/);
    expect((await bot.say("new", `link ${code}`)).text).toMatch(/wrong, used/);
    const as = (who) =>
      api.call(SERVICE_TOKEN, "GET", "/v1/me", undefined, { "Postbag-Acting-For": `discord:${chat.idOf(who)}` });
    expect([(await as("admin")).body.email, (await as("new")).status]).toEqual(["admin@corp.example", 403]);
  });

  test("with closed DMs, the channel is told how to ask, and nothing of the answer", async () => {
    chat.closedDms.push("owen");
    expect(await bot.replyTo(() => chat.mention("owen", "general", QUESTION))).toMatchObject({
      audience: "everyone",
      text: expect.stringMatching(/^I can't send you a direct message.*\/postbag[^$]*$/),
    });
    expect((await bot.replyTo(() => chat.slash("owen", "general", QUESTION))).text).toMatch(/^\$4,200/);
    await bot.settled();
    chat.closedDms.pop();
  });

  test("a DM that came while the bot was away is answered when it is back", async () => {
    await bot.stopBot();
    const [start, opened] = [chat.messages.length, chat.openedDms];
    chat.dm("owen", QUESTION);
    expect((await bot.replyTo(() => bot.restartBot())).text).toMatch(/^\$4,200/);
    await bot.say("admin", "help");
    await bot.replyTo(() => chat.mention("zoe", "general", "mailboxes"));
    expect([chat.messages.length, chat.openedDms]).toEqual([start + 3, opened]);
  });

  test("a reaction keeps the button that shares an answer in the channel where it was asked", async () => {
    const reply = await bot.replyTo(() => chat.mention("owen", "general", QUESTION));
    await bot.changeOf(reply, () => chat.react("owen", reply, "👍"));
    expect(labelsOf(reply)).toEqual(["Open mail", "👍 Noted", "👎", "Share here"]);
  });

  test("notices to people who have never written open their direct messages slowly", async () => {
    const [start, people] = [chat.messages.length, ["p1", "p2", "p3", "p4"]];
    for (const who of people) {
      chat.add(who);
      await addUser(api.db, { email: `${who}@corp.example` });
      await linkAccount(api.db, `${who}@corp.example`, { platform: "discord", id: chat.idOf(who) });
      await notify(who);
    }
    await bot.settled();
    expect(
      chat.messages
        .slice(start)
        .map(({ audience }) => audience)
        .sort(),
    ).toEqual(people);
  });

  test("a mention of the bot's role is answered, or explained where Discord hides its text", async () => {
    const start = chat.messages.length;
    chat.mentionRole("owen", "general", QUESTION, { role: "700002", withText: true });
    expect(await bot.replyTo(() => chat.mentionRole("owen", "general", QUESTION))).toMatchObject({
      audience: "owen",
      text: expect.stringMatching(/^You mentioned my role/),
    });
    expect((await bot.replyTo(() => chat.mentionRole("owen", "general", QUESTION, { withText: true }))).text).toMatch(
      /^\$4,200/,
    );
    expect(chat.messages).toHaveLength(start + 2);
  });

  test("a bad token, a missing invitation, permission or intent is named", async () => {
    const cli = cliWith(chat.settings);
    expect((await cli.json(["invite"])).link).toMatch(/client_id=900001&guild_id=800001&.*permissions=274877926400$/);
    chat.permissions = "1024";
    expect((await cli.run(["doctor"])).stdout).toMatch(
      /FAIL +discord +.*lacks the permissions SendMessages, EmbedLinks/,
    );

    const check = (more) => checkDiscordAccount(discordAccountOf({ ...chat.settings, ...more }));
    await expect(check({ DISCORD_BOT_TOKEN: "old" })).rejects.toThrow(/DISCORD_BOT_TOKEN/);
    await expect(check({ DISCORD_GUILD_ID: "12345" })).rejects.toThrow(/not in the server.*oauth2/);
    chat.refusesIntents = true;
    await expect(bot.restartBot()).rejects.toThrow(/disallowed intents.*DirectMessages/);
  });
});
