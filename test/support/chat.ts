import { afterAll, afterEach, beforeAll, beforeEach, expect, vi } from "vitest";
import { linkAccount } from "../../accounts/chat-accounts.ts";
import { BOTS } from "../../bots/registry.ts";
import { Settings } from "../../core/settings.ts";
import { startDiscord } from "../stand-ins/discord.ts";
import { startSlack } from "../stand-ins/slack.ts";
import { quietLog, SERVICE_TOKEN, startApi } from "./api.ts";

export const PATIENCE = { timeout: 40_000, interval: 20 };
export const IN_PROGRESS = /^(Looking (through|for)|Reading “|Searching with)/;

const PEOPLE = Object.fromEntries(["owen", "zoe", "admin", "new"].map((who) => [who, `${who}@Corp.example`]));

const STAND_INS = {
  slack: (_db, { people = PEOPLE, ...options }) => startSlack(people, options),
  async discord(db, { people = PEOPLE, ...options }) {
    const discord = await startDiscord(Object.keys(people), options);
    for (const { email } of await db.selectFrom("users").select("email").execute())
      if (email.split("@")[0] in people)
        await linkAccount(db, email, { platform: "discord", id: discord.idOf(email.split("@")[0]) });
    // The notices of these links are no part of any test.
    await db.deleteFrom("chat_jobs").where("key", "like", "notice:%").execute();
    return discord;
  },
};

/** A platform's stand-in with the real bot connected. Everyone but "new" who has a Postbag account is known to it. */
export async function chatWith(name, api, options = { pace: 20 }) {
  const chat = await STAND_INS[name](api.db, options);
  let stopBot;

  async function restartBot({ url = api.url, ...settings } = {}) {
    await stopBot?.();
    stopBot = undefined;
    const address = { url, serviceToken: SERVICE_TOKEN, deadlineSeconds: 30 };
    stopBot = await (await BOTS[name]()).startBot(Settings.parse({ ...chat.settings, ...settings }), address, quietLog);
  }

  /** Does something in the chat, and returns the first message after it that is not a sign of life. */
  async function replyTo(act) {
    const start = chat.messages.length;
    const sent = await act();
    const reply = await vi.waitUntil(
      () => chat.messages.slice(start).find(({ text }) => !IN_PROGRESS.test(text)),
      PATIENCE,
    );
    return Object.assign(reply, { sent });
  }

  const unfinished = () =>
    api.db
      .selectFrom("chat_jobs")
      .select("key")
      .where("platform", "=", name)
      .where("payload", "is not", null)
      .execute();
  await restartBot();
  return {
    chat,
    restartBot,
    replyTo,
    say: (who, text, more = undefined) => replyTo(() => chat.dm(who, text, more)),
    press: (who, message, label, line = undefined) => replyTo(() => chat.press(who, message, label, line)),
    /** Does something in the chat, and returns the message once it has changed. */
    async changeOf(message, act) {
      const edits = message.history.length;
      await act();
      await vi.waitUntil(() => message.history.length > edits, PATIENCE);
      return message;
    },
    settled: () => vi.waitUntil(async () => !(await unfinished()).length, PATIENCE),
    async stopBot() {
      await stopBot?.();
      stopBot = undefined;
    },
    async stop() {
      await stopBot?.();
      chat.stop();
    },
  };
}

export const QUESTION = "How much is the oven deposit?";
export const ANSWER = { answer: "$4,200", sources: [1] };

export const labelsOf = ({ buttons }) => buttons.map(({ label }) => label);

/** Runs the API and a bot for the tests of a `describe`, and gives them to `use`. No test may break the platform's rules. */
export function withChat(platform, use) {
  let api;
  let bot;
  beforeAll(async () => {
    api = await startApi({ POSTBAG_CHAT_LEASE_SECONDS: "2", POSTBAG_CHAT_PER_MINUTE: "1000" });
    bot = await chatWith(platform, api);
    use({ api, bot, chat: bot.chat });
  });
  afterAll(async () => {
    await bot.stop();
    api.stop();
  });
  beforeEach(() => {
    api.model.down = false;
    api.model.script(ANSWER);
  });
  afterEach(async () => {
    await bot.settled();
    expect(bot.chat.violations).toEqual([]);
  });
}
