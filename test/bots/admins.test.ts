// What admins do in chat, on both platforms. The runs are real, on a tiny model with scripted replies.
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { listAudit } from "../../accounts/audit.ts";
import { addMember } from "../../accounts/groups.ts";
import { jobsOf } from "../../cli/context.ts";
import { raiseAlert } from "../../core/alerts.ts";
import { listRuns } from "../../trainer/runs/store.ts";
import { startTrainer } from "../../trainer/service.ts";
import { quietLog, SERVICE_TOKEN, serveApi } from "../support/api.ts";
import { chatWith, PATIENCE } from "../support/chat.ts";
import { trainingWith } from "../support/training.ts";

vi.setConfig({ testTimeout: 300_000 });

describe.each(["slack", "discord"])("in %s", (platform) => {
  let world;
  let api;
  let bot;

  beforeAll(async () => {
    world = await trainingWith({
      POSTBAG_SERVICE_TOKEN: SERVICE_TOKEN,
      POSTBAG_CHAT_LEASE_SECONDS: "2",
      POSTBAG_CHAT_PER_MINUTE: "1000",
      POSTBAG_PUBLIC_URL: "https://postbag.corp.example/",
      TRAIN_PRESET: "smoke",
    });
    api = await serveApi(world, world.models, { owen: "north", admin: null });
    bot = await chatWith(platform, api);
  });
  afterAll(async () => {
    await bot.stop();
    api.stop();
    world.vllm.stop();
  });
  afterEach(() => expect(bot.chat.violations).toEqual([]));

  const say = async (who, text) => (await bot.say(who, text)).text;
  const logged = async (count) => (await listAudit(api.db, { limit: count, offset: 0 })).reverse();

  test("anyone else is refused, and that is in the audit log", async () => {
    const commands = [
      "status",
      "retrain",
      "cancel",
      "promote run-1",
      "rollback",
      "grant owen@corp.example south",
      "revoke owen@corp.example north",
    ];
    for (const command of commands) expect(await say("owen", command)).toBe("Only an admin can do that.");
    expect(await bot.press("owen", await bot.say("admin", "retrain"), "Start")).toMatchObject({
      text: "Only an admin can do that.",
    });
    expect(await logged(8)).toMatchObject(
      Array(8).fill({ actor: "owen@corp.example", via: "chat", outcome: "refused" }),
    );
    expect([await listRuns(api.db), await say("owen", "mailboxes")]).toEqual([
      [],
      expect.stringMatching(/^• north[^\n]*$/),
    ]);
  });

  test.each([
    ["admin", "console", true],
    ["owen", "web", false],
  ])("%s sends %s, and gets a link that signs in", async (who, command, admin) => {
    const [{ url }] = (await bot.say(who, command)).buttons;
    const [, code] = url.match(/^https:\/\/postbag.corp.example\/console\/#\/sign-in\/(.+)/);
    const { body } = await api.call("", "POST", "/console/session", { code }, { "x-csrf-token": "" });
    expect(body).toMatchObject({ email: `${who}@corp.example`, admin });
  });

  test("grant and revoke, for a person and for a group", async () => {
    await addMember(api.db, "drivers", "owen@corp.example");
    expect(await say("admin", "grant owen@corp.example south")).toBe("owen@corp.example can read south.");
    await say("admin", "grant group:drivers south");
    expect(await say("admin", "revoke owen@corp.example south")).toMatch(
      /can still read south, as a member of drivers/,
    );
    await say("admin", "revoke group:drivers south");
    expect(await say("admin", "grant owen@corp.example ../../users")).toMatch(/no mailbox named "..\/..\/users"/);
    expect(await say("owen", "mailboxes")).not.toContain("south");
    expect((await logged(5)).map(({ outcome }) => outcome)).toEqual(["done", "done", "done", "done", "failed"]);
    expect((await logged(5))[0]).toMatchObject({
      actor: "admin@corp.example",
      action: "grant",
      values: { who: "owen@corp.example", mailbox: "south" },
    });
  });

  test("an alert reaches the admins once, and nobody else", async () => {
    const start = bot.chat.messages.length;
    await bot.replyTo(() => raiseAlert(api.db, "Something needs a look."));
    await bot.settled();
    await bot.restartBot();
    await say("owen", "help");
    expect(bot.chat.messages.slice(start, -1)).toMatchObject([{ audience: "admin", text: "Something needs a look." }]);
  });

  test("retrain asks first, can be cancelled, and keeps one message up to date through a restart", async () => {
    const { archive, db, settings, models, parts } = world;
    const watching = (run) => bot.chat.messages.filter(({ text }) => text.startsWith(`Run ${run}:`));
    const first = await bot.say("admin", "retrain");
    expect([first.text, await listRuns(db)]).toEqual([
      expect.stringMatching(/^To train on: 24 golden questions.*smoke preset/s),
      [],
    ]);
    await bot.press("admin", first, "Start");
    expect(await say("admin", "cancel")).toMatch(/^Run 1/);
    await bot.settled();
    expect(watching(1).map(({ text }) => text)).toEqual(Array(2).fill("Run 1: It was cancelled."));
    expect((await bot.press("admin", first, "Start")).text).toMatch(/has been used/);

    await bot.press("admin", await bot.replyTo(() => bot.chat.slash("admin", "general", "retrain smoke")), "Start");
    await expect.poll(() => watching(2), PATIENCE).toMatchObject([{ channel: "admin" }]);
    await bot.restartBot();
    const jobs = await jobsOf(world);
    const stop = await startTrainer({
      archive,
      jobs,
      settings,
      models,
      openRunParts: async () => parts,
      log: quietLog,
    });
    await vi.waitUntil(() => watching(2)[0].text.includes("Accuracy"), { timeout: 250_000 }).finally(stop);
    jobs.redis.disconnect();
    expect(watching(2)).toHaveLength(1);
    expect(watching(2)[0].history[0]).toBe("Run 2: waiting for the trainer");
    expect(watching(2)[0].text).toMatch(/is live.*Before \(base-model\) +After\nAccuracy +0.25 +1.00 +ok/s);
  });

  test("status, rollback and promote", async () => {
    expect(await say("admin", "status")).toMatch(
      /^Searchable: 40 mails in 5 mailboxes\nWaiting to be indexed: 0\nLive model: run-2\nVotes since the last run: 0/,
    );
    expect(await say("admin", "rollback")).toBe("The base model is live.");
    expect(await say("admin", "promote")).toMatch(/one of: run-2$/);
    expect(await say("admin", "promote run-2-sft")).toMatch(/has not passed the gate/);
    expect(await say("admin", "promote run-2")).toBe("run-2 is live.");
  });
});
