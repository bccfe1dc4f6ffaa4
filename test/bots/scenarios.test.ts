// What employees do, on both platforms, through the real SDKs and the real API.
import { describe, expect, test, vi } from "vitest";
import { grant, revoke } from "../../accounts/grants.ts";
import { addMember, removeMember } from "../../accounts/groups.ts";
import { addUser } from "../../accounts/users.ts";
import { NEVER } from "../stand-ins/model.ts";
import { ANSWER, IN_PROGRESS, labelsOf, PATIENCE, QUESTION, withChat } from "../support/chat.ts";
import { DEAD_URL } from "../support/cli.ts";

const OWEN = "owen@corp.example";

vi.setConfig({ testTimeout: 120_000 });

describe.each(["slack", "discord"])("in %s", (platform) => {
  let api;
  let bot;
  let chat;
  withChat(platform, (given) => ({ api, bot, chat } = given));

  test("a DM gets a sign of life, then the answer with its source, and the whole mail privately", async () => {
    const reply = await bot.say("owen", QUESTION);
    expect(reply).toMatchObject({
      audience: "owen",
      history: ["Looking through your mail…", ...reply.history.slice(1)],
    });
    expect(reply.text).toMatch(
      /^\$4,200\nOven deposit · Ann Lee <ann@corp.example> · 2024-03-05\n“The deposit for the oven/,
    );
    expect(labelsOf(reply)).toEqual(["Open mail", "👍", "👎"]);

    const mail = await bot.press("owen", reply, "Open mail");
    expect([mail.audience, mail.text]).toEqual([
      "owen",
      expect.stringMatching(/^From: Ann Lee.*Colm Whitaker signed/s),
    ]);
    expect(reply.text).toMatch(/^\$4,200/);
  });

  test("a slow answer says what is being read, and a restart in the middle of it leaves one answer", async () => {
    api.model.script(NEVER, ANSWER);
    const start = chat.messages.length;
    await chat.dm("owen", QUESTION);
    await expect.poll(() => chat.messages[start]?.text, PATIENCE).toBe("Reading “Oven deposit”…");
    await bot.restartBot();
    await expect.poll(() => chat.messages[start].text, PATIENCE).toMatch(/^\$4,200/);
    expect(chat.messages).toHaveLength(start + 1);
  });

  test("each person is answered from their own mailboxes, and cannot use another's buttons", async () => {
    const unknown = await bot.say("zoe", QUESTION);
    expect([unknown.text, (await bot.press("zoe", unknown, "Closest mails")).text]).toEqual([
      "I don't know.",
      expect.stringMatching(/^These come closest to your question:\nSalary/),
    ]);
    const owens = { ...(await bot.replyTo(() => chat.slash("owen", "general", QUESTION))) };
    for (const label of ["Open mail", "Share here", "👍"])
      expect((await bot.press("zoe", owens, label)).text).toMatch(/not one that you can see/);
  });

  test("a follow-up continues the conversation, in a thread or straight after", async () => {
    const first = await bot.say("owen", QUESTION);
    await bot.say("owen", "and who signed it?");
    const lastAsked = () => api.model.requests.at(-1).messages.at(-5).content;
    expect(lastAsked()).toBe(QUESTION);
    await bot.say("owen", "How does the delivery arrive?");
    await bot.say("owen", "and who signed it?", { thread: first.id });
    expect(lastAsked()).toBe(QUESTION);
  });

  test("new starts afresh", async () => {
    const isFollowUp = () => JSON.stringify(api.model.requests.at(-1).messages).includes(QUESTION);
    const first = await bot.say("owen", QUESTION);
    expect((await bot.say("owen", "New chat")).text).toMatch(/^Starting afresh/);
    await bot.say("owen", "Who signed the order?");
    expect(isFollowUp()).toBe(false);
    expect((await bot.say("owen", "new", { thread: first.id })).text).toMatch(/ask in a message of its own/);
  });

  test.each([
    "Search costs went up by how much for the oven",
    "search my mail for what Ann said about the oven",
    "search party?",
    "retrain staff on the oven when?",
    "Promote Ann?",
    "new oven",
    "status of the oven",
  ])("“%s” only begins like a command, and is a question", async (text) => {
    await bot.say("owen", text);
    expect(JSON.stringify(api.model.requests[0].messages)).toContain(text);
  });

  test("a question that mail has no answer to is followed by no mail, unless the reply cites some", async () => {
    api.model.script("I don't know.");
    const reply = await bot.say("owen", "Will it be hot as an oven tomorrow?");
    expect([reply.text, (await bot.press("owen", reply, "What can you do?")).text]).toEqual([
      "I don't know.",
      expect.stringMatching(/^Ask me/),
    ]);
    api.model.script("I don't know. Two mails name the oven [1] [2], but not its maker.");
    expect((await bot.say("owen", "Who makes the oven?")).text).toMatch(/its maker.\n\[1\] Oven/);
  });

  test("a question is answered once through repeated deliveries, a dropped socket and a restart", async () => {
    const start = chat.messages.length;
    const { sent } = await bot.say("owen", QUESTION);
    await sent.again();
    chat.dropSockets();
    await bot.say("owen", QUESTION);
    await bot.restartBot();
    await sent.again();
    await (await bot.replyTo(() => chat.slash("owen", "general", QUESTION))).sent.again();
    await bot.say("owen", "help");
    expect([
      chat.messages.slice(start).filter(({ text }) => !IN_PROGRESS.test(text)).length,
      api.model.requests.length,
    ]).toEqual([4, 3]);
  });

  test("help, mailboxes, search, timezone and training", async () => {
    const say = async (text) => (await bot.say("owen", text)).text;
    expect(await say("Help")).toMatch(/forget me[^\n]*$/);
    expect(await say("mailboxes")).toMatch(/^• owen: 3 mails, the newest from 2024-04-02, brought up to date .* UTC$/);
    expect(await say("search lorry & oven #1")).toMatch(/^These mails match best:\nOven delivery · Bo Diaz/);
    expect(await say("search exact oven -lorry")).toMatch(/^2 mails match:\n/);
    expect(await say("search from:bo@corp.example")).toMatch(/:\nOven delivery · Bo Diaz[^·]*·[^·]*$/);
    expect(await say("timezone Mars/Olympus")).toMatch(/^I don't know the time zone “Mars\/Olympus”/);
    expect(await say("`timezone Asia/Tokyo`")).toMatch(/in Asia\/Tokyo/);
    expect([await say("training on"), await say("mailboxes")]).toEqual([
      expect.stringMatching(/^Training is on for the mail in owen.*A reviewer .* can read.*training off$/s),
      expect.stringMatching(/used for training$/),
    ]);
    expect(await say("training off")).toMatch(/^Training is off for the mail in owen/);
    expect(api.model.requests).toEqual([]);

    await say("Grant said the oven deposit was what?");
    const { record } = await api.db
      .selectFrom("episodes")
      .select("record")
      .orderBy("created_at", "desc")
      .executeTakeFirst();
    expect(JSON.parse(record).timeZone).toBe("Asia/Tokyo");
  });

  test("a group's grant works, gives no say on training, and ends at once, also in old conversations and buttons", async () => {
    await addMember(api.db, "Bakers", "zoe@corp.example");
    await grant(api.db, "group:bakers", "owen");
    const reply = await bot.replyTo(() => chat.mention("zoe", "general", QUESTION));
    expect(reply.text).toMatch(/^\$4,200/);
    expect((await bot.say("zoe", "training on")).text).toMatch(/^Training is on for the mail in zoe\./);
    expect(await revoke(api.db, "zoe@corp.example", "owen")).toEqual(["bakers"]);

    await removeMember(api.db, "bakers", "zoe@corp.example");
    for (const label of ["Open mail", "Share here"])
      expect((await bot.press("zoe", reply, label)).text).toMatch(/not one that you can see/);
    expect((await bot.replyTo(() => chat.mention("zoe", "general", "and who signed it?"))).text).not.toMatch(
      /4,200|Colm/,
    );
    expect(api.model.lastPrompt()).not.toMatch(/4,200|Colm/);
  });

  test('"thanks!" gets a word back, with no sources', async () => {
    api.model.script("You're welcome.");
    expect((await bot.say("owen", "thanks!")).text).toBe("You're welcome.");
  });

  test("a person has a rate limit, which does not touch others", async () => {
    api.settings.POSTBAG_CHAT_PER_MINUTE = 1;
    await api.db.updateTable("chat_jobs").set({ account: null }).execute();
    await bot.say("owen", QUESTION);
    expect((await bot.say("owen", QUESTION)).text).toMatch(/Try again in a minute/);
    expect((await bot.say("zoe", "mailboxes")).text).toMatch(/^• zoe: 1 mail,/);
    api.settings.POSTBAG_CHAT_PER_MINUTE = 1000;
  });

  test("the bot is never silent: no text, too much, no account, a dead model, a dead API", async () => {
    expect((await bot.say("owen", "")).text).toMatch(/^Ask me about your mail/);
    expect((await bot.say("owen", "why ".repeat(9000))).text).toMatch(/^Your question is longer than 1000/);
    expect((await bot.say("new", QUESTION)).text).toMatch(/Ask an admin/);
    api.model.down = true;
    expect((await bot.say("owen", QUESTION)).text).toMatch(/model server.*Closest to your question:\nOven deposit/);
    await bot.settled();
    await bot.restartBot({ url: DEAD_URL });
    expect((await bot.replyTo(() => chat.slash("owen", "general", QUESTION))).text).toContain(
      "can't reach Postbag's API",
    );
    await bot.restartBot();
  });

  test("a deactivated or departed account loses access, on old buttons too", async () => {
    const reply = await bot.say("owen", QUESTION);
    await addUser(api.db, { email: OWEN, active: false });
    expect((await bot.say("owen", QUESTION)).text).toMatch(/deactivated|not linked/);
    expect((await api.call("owen", "GET", "/v1/me")).status).toBe(401);
    await addUser(api.db, { email: OWEN, active: true });

    await chat.remove("owen");
    expect((await bot.say("owen", QUESTION)).text).toMatch(/only answer full members/);
    expect((await bot.press("owen", reply, "Open mail")).text).toMatch(/only answer full members/);
  });
});
