// Voting on answers and sharing them, on both platforms.
import { describe, expect, test, vi } from "vitest";
import { labelsOf, PATIENCE, QUESTION, withChat } from "../support/chat.ts";

vi.setConfig({ testTimeout: 120_000 });

describe.each(["slack", "discord"])("in %s", (platform) => {
  let api;
  let bot;
  let chat;
  withChat(platform, (given) => ({ api, bot, chat } = given));

  const votes = () => api.db.selectFrom("votes").select(["vote", "reason", "correction"]).execute();
  const publicSince = (start) => chat.messages.slice(start).filter(({ audience }) => audience === "everyone");

  test.each(["mention", "slash"])(
    "asked by %s in a channel, only the asker sees it until they share it",
    async (how) => {
      const start = chat.messages.length;
      const reply = await bot.replyTo(() => chat[how]("owen", "general", QUESTION));
      expect([reply.audience, reply.text.slice(0, 6), publicSince(start)]).toEqual(["owen", "$4,200", []]);

      await chat.press("owen", reply, "Share here");
      await chat.press("owen", reply, "Share here");
      await expect.poll(() => chat.messages.at(-1).text, PATIENCE).toMatch(/already shared/);
      expect(publicSince(start)).toMatchObject([
        { channel: "general", text: expect.stringMatching(/^owen shared an answer.*How much.*\$4,200/s), buttons: [] },
      ]);
    },
  );

  test.each(["mention", "slash"])("asked by %s where outsiders read, nothing is posted there", async (how) => {
    const reply = await bot.replyTo(() => chat[how]("owen", "partners", QUESTION));
    expect([reply.audience, labelsOf(reply)]).toEqual(["owen", ["Open mail", "👍", "👎"]]);
    const forged = { ...reply, buttons: [{ label: "Share", action: reply.buttons[1].action.replace("up", "share") }] };
    expect((await bot.press("owen", { ...forged, channel: "owen" }, "Share")).text).toMatch(/outside the company/);
  });

  test.each(["mention", "slash"])(
    "asked by %s, the buttons show each vote, and a 👎 keeps it from being shared",
    async (how) => {
      const reply = await bot.replyTo(() => chat[how]("owen", "general", QUESTION));
      const [before, start] = [{ ...reply }, chat.messages.length];
      const after = async (label) =>
        labelsOf(await bot.changeOf(reply, () => chat.press("owen", reply, label))).slice(1);
      expect(await after("👍")).toEqual(["👍 Noted", "👎", "Share here"]);
      expect(await after("👎")).toEqual(["👍", "👎 Noted", "Try again", "Tell me what was wrong"]);
      expect([reply.text, chat.messages.length]).toEqual([before.text, start]);
      expect((await bot.press("owen", before, "Share here")).text).toMatch(/won't share it/);
      expect([await after("👎 Noted"), await votes(), publicSince(start)]).toEqual([
        ["👍", "👎", "Share here"],
        [],
        [],
      ]);
      expect((await bot.press("owen", reply, "Share here")).channel).toBe("general");
    },
  );

  test("sharing where the bot may not post says so", async () => {
    const reply = await bot.replyTo(() => chat.slash("owen", "locked", QUESTION));
    expect((await bot.press("owen", reply, "Share here")).text).toMatch(/can't post in that channel/);
  });

  test("thumbs count in any spelling, through a change of mind, a removal and a restart", async () => {
    const reply = await bot.say("owen", QUESTION);
    await bot.restartBot();
    await chat.react("zoe", reply, "👎");
    await chat.react("owen", reply, "🎉");
    expect(labelsOf(await bot.changeOf(reply, () => chat.react("owen", reply, "👍🏽")))).toContain("👍 Noted");
    expect(await votes()).toMatchObject([{ vote: "up" }]);

    await bot.changeOf(reply, () => chat.react("owen", reply, "👎🏿"));
    await bot.changeOf(reply, () => chat.react("owen", reply, "👍🏽", false));
    await chat.press("owen", reply, "what was wrong");
    await vi.waitUntil(() => chat.hasForm("owen"), PATIENCE);
    await bot.replyTo(() => chat.fillForm("owen", { reason: "Old price", correction: "$4,500" }));
    await chat.react("owen", reply, "👎");
    await bot.say("owen", "help");
    await bot.settled();
    expect(await votes()).toEqual([{ vote: "down", reason: "Old price", correction: "$4,500" }]);

    await bot.changeOf(reply, () => chat.react("owen", reply, "👎", false));
    expect([await votes(), labelsOf(reply)]).toEqual([[], ["Open mail", "👍", "👎"]]);
  });

  test("the buttons vote too, and forget me deletes it all once it is confirmed", async () => {
    const reply = await bot.replyTo(() => chat.slash("owen", "general", QUESTION));
    await bot.changeOf(reply, () => chat.press("owen", reply, "👍"));
    expect(await votes()).toMatchObject([{ vote: "up" }]);
    await bot.changeOf(reply, () => chat.press("owen", reply, "👎"));
    expect(await votes()).toMatchObject([{ vote: "down" }]);

    await bot.say("zoe", QUESTION);
    const confirmation = await bot.say("owen", "Forget me.");
    expect(await votes()).toHaveLength(1);
    await bot.press("owen", confirmation, "Delete");
    await bot.settled();
    const owners = await api.db.selectFrom("episodes").select("user_id").distinct().execute();
    expect([await votes(), owners]).toEqual([[], [{ user_id: 2 }]]);
    expect(await api.db.selectFrom("chat_jobs").select("key").where("payload", "is not", null).execute()).toEqual([]);
  });

  test("a thumb down offers to try again, which asks the same question in the same conversation", async () => {
    await bot.say("owen", QUESTION);
    const reply = await bot.say("owen", "and who signed it?");
    await bot.say("owen", "How does the delivery arrive?");
    const offer = await bot.changeOf(reply, () => chat.press("owen", reply, "👎"));
    api.model.script({ answer: "Colm Whitaker", sources: [1] });
    expect((await bot.press("zoe", offer, "Try again")).text).toMatch(/not one that you can see/);
    expect((await bot.press("owen", offer, "Try again")).text).toMatch(/^Colm Whitaker\n/);
    const asked = await api.db.selectFrom("episodes").select("record").orderBy("created_at", "desc").limit(3).execute();
    const [again, , first] = asked.map(({ record }) => JSON.parse(record));
    expect([again.question, again.follows]).toEqual(["and who signed it?", first.follows]);
    await api.db.deleteFrom("votes").execute();
  });

  test("the bot says whether a mail supports a correction, and a supported one is the next answer", async () => {
    api.model.script({ answer: "I don't know", sources: [] });
    const reply = await bot.say("owen", "Who signed the order for the oven?");
    await bot.changeOf(reply, () => chat.press("owen", reply, "👎"));
    async function correct(correction) {
      await chat.press("owen", reply, "what was wrong");
      await vi.waitUntil(() => chat.hasForm("owen"), PATIENCE);
      return bot.replyTo(() => chat.fillForm("owen", { correction }));
    }
    expect((await correct("Dana Pruitt")).text).toMatch(/found no mail that supports your correction/);
    api.model.script("Confirmed [1]", "Colm Whitaker [1]");
    const outcome = await correct("Colm Whitaker");
    expect(outcome.text).toMatch(/supports your correction, so I will use it.*\nOven deposit · /);
    expect((await bot.press("owen", outcome, "Try again")).text).toMatch(/^Colm Whitaker/);
    expect(JSON.stringify(api.model.requests.at(-1).messages)).toContain("I think that it is");
    await api.db.deleteFrom("votes").execute();
  });
});
