// Briefs, watches, drafts and files by command, as with a small model, and a person's first minute.
import { describe, expect, test, vi } from "vitest";
import { linkAccount } from "../../accounts/chat-accounts.ts";
import { grant, revoke } from "../../accounts/grants.ts";
import { addUser } from "../../accounts/users.ts";
import { tendAssistant } from "../../assistant/chores.ts";
import { GREG, HOUR_MS, hoursAgo, OWEN, withFiles } from "../assistant/office.ts";
import { labelsOf, PATIENCE, QUESTION, withChat } from "../support/chat.ts";
import { eml, folderWith } from "../support/files.ts";

vi.setConfig({ testTimeout: 120_000 });

describe.each(["slack", "discord"])("in %s", (platform) => {
  let api;
  let bot;
  let chat;
  withChat(platform, (given) => ({ api, bot, chat } = given));

  const say = async (text) => (await bot.say("owen", text)).text;
  const rowsOf = (table) => api.db.selectFrom(table).selectAll().execute();
  async function arrive(mails) {
    const files = mails.map((mail, at) => [`${at}.eml`, eml({ date: hoursAgo(0), from: GREG, ...mail })]);
    await api.store(folderWith(Object.fromEntries(files)), "owen");
    await api.index();
  }
  async function tend(now = Date.now() + 60_000) {
    while (await tendAssistant(api.db, now));
  }
  async function fileAfter(act) {
    const earlier = chat.files.length;
    const reply = await bot.replyTo(act);
    return [await vi.waitUntil(() => chat.files[earlier], PATIENCE), reply];
  }

  test("help has questions from the person's own mail, which one press asks", async () => {
    const help = await bot.say("owen", "help");
    expect(help.text).not.toMatch(/Salary|retrain/);
    await bot.press("owen", help, "Ask", "Bo Diaz");
    expect(JSON.stringify(api.model.requests[0].messages)).toContain("What did Bo Diaz say about “Oven delivery”?");
  });

  test("someone without an account asks for a mailbox with one press, and is told when they have it", async () => {
    const [refusal, start] = [await bot.say("new", QUESTION), chat.messages.length];
    const textsTo = (who) => chat.messages.slice(start).flatMap(({ audience, text }) => (audience === who ? text : []));
    await chat.press("new", refusal, "Ask the admins");
    await chat.press("new", refusal, "Ask the admins");
    await expect.poll(() => textsTo("new"), PATIENCE).toHaveLength(2);
    await expect.poll(() => textsTo("admin"), PATIENCE).toEqual([expect.stringMatching(/new.* asks for a mailbox/)]);

    await addUser(api.db, { email: "new@corp.example" });
    if (chat.idOf) await linkAccount(api.db, "new@corp.example", { platform, id: chat.idOf("new") });
    await grant(api.db, "new@corp.example", "zoe");
    await tend();
    await expect.poll(() => textsTo("new").at(-1), PATIENCE).toMatch(/^Your request has been granted/);
    expect(labelsOf(await bot.say("admin", QUESTION))).toEqual(["Ask the admins for my mailbox"]);
  });

  test("a brief is scheduled, comes once through a restart, and ends when it is turned off", async () => {
    const now = await bot.say("owen", "brief");
    expect(now.text).toMatch(/^Your brief for .*\nYou have no meetings/);
    expect((await bot.press("owen", now, "every weekday")).text).toMatch(/every weekday at 08:00/);
    expect(await say("brief 25:00")).toMatch(/no time of day/);
    expect(await say("Brief at 12:15 am weekends")).toMatch(/every day at 00:15/);

    const [{ due_at }] = await rowsOf("briefs");
    await bot.stopBot();
    await tend(due_at + HOUR_MS);
    expect(await bot.replyTo(() => bot.restartBot())).toMatchObject({
      audience: "owen",
      text: expect.stringMatching(/^Your brief/),
    });
    await bot.settled();

    const start = chat.messages.length;
    await bot.stopBot();
    await tend(due_at + 26 * HOUR_MS);
    await api.call("owen", "DELETE", "/v1/me/brief/schedule");
    await bot.restartBot();
    await bot.settled();
    await say("brief on");
    await say("brief off");
    expect([chat.messages.length, await rowsOf("briefs")]).toEqual([start + 2, []]);
  });

  test("a full brief of unruly mail fits one message, and its lines are dismissed and brought back there", async () => {
    const noise = "<!channel> *&_ @everyone ".repeat(20);
    const invitation = (at) => ({
      subject: `Meeting ${at}`,
      "content-type": "text/calendar; method=REQUEST",
      text: `BEGIN:VCALENDAR\nMETHOD:REQUEST\nBEGIN:VEVENT\nUID:m${at}\nDTSTART;VALUE=DATE:${hoursAgo(0).slice(0, 10).replaceAll("-", "")}\nSUMMARY:Meeting ${at} ${noise}\nLOCATION:${noise}\nEND:VEVENT\nEND:VCALENDAR`,
    });
    const mailsOf = (at) => [
      { subject: `Ask ${at} ${noise}`, text: `Can you send it? ${noise}`, date: hoursAgo(1) },
      { subject: `Sent ${at} ${noise}`, text: `Can you sign it? ${noise}`, from: OWEN, to: GREG, date: hoursAgo(50) },
      { subject: `Note ${at} ${noise}`, text: noise, to: "all@corp.example", date: hoursAgo(1) },
      invitation(at),
    ];
    await arrive(Array.from({ length: 10 }, (_, at) => mailsOf(at)).flat());
    api.model.script("");
    const brief = await bot.say("owen", "brief");
    const opening = () => brief.buttons.filter(({ label }) => label.startsWith("Open")).map(({ action }) => action);
    const before = opening();
    expect(before).toHaveLength(25);
    expect((await bot.press("zoe", brief, "Dismiss", "Ask")).text).toMatch(/not one that you can see/);
    await bot.changeOf(brief, () => chat.press("owen", brief, "Dismiss", "Ask"));
    expect(opening()).not.toEqual(before);
    await bot.changeOf(brief, () => chat.press("owen", brief, "Undo"));
    expect(opening()).toEqual(before);
  });

  test("a burst of matches is one message, and a stopped watch or a lost mailbox brings none", async () => {
    expect(await say("watch from:greg")).toBe("I will tell you when new mail matches “from:greg”.");
    await say("watch hinges");
    await arrive(Array.from({ length: 7 }, (_, at) => ({ subject: `Keys ${at}` })));
    const burst = await bot.replyTo(tend);
    expect([burst.audience, burst.text]).toEqual([
      "owen",
      expect.stringMatching(/^7 new mails match “from:greg”. These are the newest 5:/),
    ]);
    expect((await bot.press("zoe", burst, "Stop")).text).toMatch(/already ended/);
    expect((await bot.press("owen", burst, "Stop")).text).toBe("I have stopped watching for “from:greg”.");
    expect(await say("watches")).toMatch(/^You have 1 watch\..*hinges$/s);
    await bot.settled();

    const start = chat.messages.length;
    await bot.stopBot();
    await arrive([{ subject: "Keys" }, { subject: "Hinges" }]);
    await tend();
    await revoke(api.db, "owen@corp.example", "owen");
    await bot.restartBot();
    await bot.settled();
    await grant(api.db, "owen@corp.example", "owen");
    expect(chat.messages).toHaveLength(start);
  });

  test("fifty watches can all be listed and stopped", async () => {
    await api.db.deleteFrom("watches").execute();
    for (let at = 0; at < 50; at++)
      await api.call("owen", "POST", "/v1/me/watches", { query: `${"a&".repeat(200)} w${at}` });
    const others = await bot.press("owen", await bot.say("owen", "watches"), "The others");
    await bot.press("owen", others, "Stop");
    expect(await rowsOf("watches")).toHaveLength(49);
    await api.db.deleteFrom("watches").execute();
  });

  test("a proposal sets up nothing until its own person says yes", async () => {
    api.model.script({ call: "propose", with: { kind: "watch", query: "from:greg" } });
    const proposal = await bot.say("owen", "let me know when greg replies");
    await chat.react("owen", proposal, "👍");
    expect((await bot.press("zoe", proposal, "Yes")).text).toMatch(/not one that you can see/);
    await bot.changeOf(proposal, () => chat.press("owen", proposal, "No"));
    expect([proposal.buttons, await rowsOf("watches"), await rowsOf("votes")]).toEqual([[], [], []]);
  });

  test("a draft answers the named person's latest mail or the last answer's, in the words that were typed", async () => {
    await arrive([{ from: "Helen Roy <helen@locks.example>", subject: "Doors", id: "<doors@locks.example>" }]);
    const [file, reply] = await fileAfter(() => chat.dm("owen", "Draft to Helen: Can you key *six* doors?"));
    expect(reply.text).toMatch(/^Can you key \*six\* doors\?\nIn reply to: Doors/);
    expect(`${file.bytes}`).toMatch(/In-Reply-To: <doors@locks.example>.*Can you key \*six\* doors\?/s);
    expect(await say("draft to nobody: Hello")).toMatch(/no mail from “nobody”/);
    expect(await say("draft to helen: ")).toMatch(/^Your draft is empty/);
    expect(await say(`draft to helen: ${"Yes. ".repeat(500)}`)).toMatch(/^Your draft is longer than 1500/);

    await say(QUESTION);
    expect((await fileAfter(() => chat.dm("owen", "draft: Paid.")))[0].name).toBe("Re Oven deposit.eml");
    await say("new");
    expect(await say("draft: Paid.")).toMatch(/^Whom do you want to reply to/);
  });

  test("a file that is asked for in a channel goes to the asker alone, and in doubt they choose", async () => {
    const files = { "acme-contract.txt": "Acme's terms.", "bolt-contract.txt": "Bolt's terms." };
    await arrive([{ subject: "Contracts", ...withFiles("Both are attached.", files) }]);
    const start = chat.messages.length;
    const [file] = await fileAfter(() => chat.slash("owen", "general", "file acme contract"));
    expect([file.audience, file.name, `${file.bytes}`]).toEqual(["owen", "acme-contract.txt", "Acme's terms."]);
    expect(chat.messages.slice(start).filter(({ audience }) => audience !== "owen")).toEqual([]);
    expect(labelsOf(await bot.say("owen", "file contract")).sort()).toEqual(
      Object.keys(files).map((name) => `Download ${name}`),
    );
    expect((await bot.say("zoe", "file acme contract")).text).toBe("I found no such file.");
  });

  if (platform === "slack")
    test("the messages greet once, and the Home tab's buttons are answered there", async () => {
      const start = chat.messages.length;
      expect((await bot.replyTo(() => chat.open("zoe", "messages"))).text).toMatch(/^Welcome to Postbag.*“Salary”/s);
      await bot.settled();
      await api.db.deleteFrom("chat_jobs").where("key", "like", "slack:welcome:%").execute();
      await chat.open("zoe", "messages");
      await chat.open("zoe", "home");
      await bot.settled();
      expect([chat.messages.length, chat.homes.zoe.text]).toEqual([
        start + 1,
        expect.stringMatching(/“Salary”.*Commands/s),
      ]);
      api.model.script("$91,000 [1]");
      expect(await bot.press("zoe", chat.homes.zoe, "Ask")).toMatchObject({
        channel: "zoe",
        text: expect.stringMatching(/^\$91,000/),
      });
    });
});
