import { App, LogLevel, type types, webApi } from "@slack/bolt";
import { LRUCache } from "lru-cache";
import { PostbagError } from "../../core/errors.ts";
import type { Logger } from "../../core/log.ts";
import type { Feedback } from "../../core/schemas.ts";
import type { Conversations, Reply, Sender } from "../conversation.ts";
import { formatMessage, typedText } from "./format.ts";

export interface SlackAccount {
  botToken: string;
  appToken: string;
  apiUrl: string;
}

/** The SDK's defaults are no timeout and ten retries over half an hour. */
const clientOptions = ({ apiUrl }: SlackAccount): webApi.WebClientOptions => ({
  slackApiUrl: apiUrl,
  timeout: 10_000,
  retryConfig: { retries: 2 },
});

const NEEDED_SCOPES = ["chat:write", "im:history", "reactions:read", "users:read", "users:read.email"];
const VOTES = new Map<string, Feedback["vote"]>([
  ["+1", "up"],
  ["thumbsup", "up"],
  ["-1", "down"],
  ["thumbsdown", "down"],
]);

/** Slack names a message by its channel and timestamp. */
const keyOf = (channel: string, ts = ""): string => `slack:${channel}:${ts}`;

/** Checks both tokens and the bot's scopes, and returns who the bot is. */
export async function checkSlackAccount(
  account: SlackAccount,
): Promise<{ botId?: string; botUserId?: string; team?: string }> {
  const client = (token: string) =>
    new webApi.WebClient(token, { ...clientOptions(account), retryConfig: { retries: 0 }, logLevel: LogLevel.ERROR });
  const refusing = (setting: string) => (error: Error) => {
    throw new PostbagError(
      "unavailable",
      `Slack did not accept ${setting} (${error.message}). Copy it again from the app's settings.`,
    );
  };
  const { bot_id, user_id, team, response_metadata } = await client(account.botToken)
    .auth.test()
    .catch(refusing("SLACK_BOT_TOKEN"));
  await client(account.appToken).apps.connections.open().catch(refusing("SLACK_APP_TOKEN"));
  const missing = NEEDED_SCOPES.filter((scope) => response_metadata?.scopes?.includes(scope) === false);
  if (missing.length) {
    throw new PostbagError(
      "forbidden",
      `The Slack app lacks the scopes ${missing.join(", ")}. Add them and reinstall the app.`,
    );
  }
  return { botId: bot_id, botUserId: user_id, team };
}

async function senderOf(client: webApi.WebClient, id: string): Promise<Sender> {
  const { user } = await client.users.info({ user: id });
  if (!user || user.deleted || user.is_restricted || user.is_ultra_restricted || user.is_stranger) {
    throw new PostbagError("forbidden", "I only answer full members of this workspace.");
  }
  if (!user.profile?.email || user.is_email_confirmed === false) {
    throw new PostbagError(
      "forbidden",
      "Slack gave me no confirmed address for you, so I can't tell which mail is yours.",
    );
  }
  return { email: user.profile.email, timeZone: user.tz };
}

function replyIn(client: webApi.WebClient, channel: string, thread_ts: string | undefined): Reply {
  let ts: string | undefined;
  return {
    async show(content) {
      const message = { channel, ...formatMessage(content), parse: "none", link_names: false } as const;
      if (ts) await client.chat.update({ ...message, ts });
      else
        ({ ts } = await client.chat.postMessage({ ...message, thread_ts, unfurl_links: false, unfurl_media: false }));
      return keyOf(channel, ts);
    },
  };
}

/** Connects in Socket Mode, and returns the function that disconnects. */
export async function startSlackBot(
  account: SlackAccount,
  conversations: Conversations,
  log: Logger,
): Promise<() => Promise<unknown>> {
  const { botId, botUserId } = await checkSlackAccount(account);
  const { botToken: token, appToken } = account;
  const app = new App({
    token,
    appToken,
    botId,
    botUserId,
    socketMode: true,
    clientOptions: clientOptions(account),
    logLevel: LogLevel.ERROR,
  });
  // The API remembers messages across restarts. This covers repeats of those that never get that far, such as a guest's.
  const delivered = new LRUCache<string, true>({ max: 10_000 });

  app.event("message", async ({ event, client }) => {
    if (
      event.channel_type !== "im" ||
      (event.subtype && event.subtype !== "file_share" && event.subtype !== "thread_broadcast")
    )
      return;
    const { user, channel, ts, thread_ts, text = "", bot_id } = event as types.GenericMessageEvent;
    const key = keyOf(channel, ts);
    if (bot_id || delivered.has(key)) return;
    delivered.set(key, true);
    await conversations.answer({
      key,
      threadKey: thread_ts && keyOf(channel, thread_ts),
      channelKey: keyOf(channel),
      text: typedText(text),
      sender: () => senderOf(client, user),
      reply: replyIn(client, channel, thread_ts),
    });
  });

  for (const type of ["reaction_added", "reaction_removed"] as const) {
    app.event(type, async ({ event: { reaction, item, item_user, user }, client }) => {
      const vote = VOTES.get(reaction.replace(/::skin-tone-\d$/, ""));
      if (!vote || item_user !== botUserId) return;
      const takenBack = type === "reaction_removed";
      await conversations.vote({
        key: keyOf(item.channel, item.ts),
        vote,
        takenBack,
        sender: () => senderOf(client, user),
      });
    });
  }

  app.error(async (error) => log.error({ cause: error.message }, "Slack event failed"));
  await app.start();
  return () => app.stop();
}
