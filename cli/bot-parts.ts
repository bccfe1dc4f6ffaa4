import type { ApiAddress } from "../bots/api/connection.ts";
import type { DiscordAccount } from "../bots/discord/account.ts";
import type { SlackAccount } from "../bots/slack/account.ts";
import { PostbagError } from "../core/errors.ts";
import type { Settings } from "../core/settings.ts";
import { required } from "./context.ts";

export const apiAddressOf = (settings: Settings): ApiAddress => ({
  url: required(settings, "POSTBAG_API_URL"),
  serviceToken: required(settings, "POSTBAG_SERVICE_TOKEN"),
  deadlineSeconds: settings.POSTBAG_DEADLINE_SECONDS,
});

const unset = (names: string, platform: string): never => {
  throw new PostbagError("invalid", `${names} is not set. docs/${platform}.md says where to find it.`);
};

export function slackAccountOf(settings: Settings): SlackAccount {
  const {
    SLACK_APP_TOKEN: appToken,
    SLACK_SIGNING_SECRET: signingSecret,
    SLACK_PORT: port,
    POSTBAG_HOST: host,
  } = settings;
  return {
    botToken: settings.SLACK_BOT_TOKEN ?? unset("SLACK_BOT_TOKEN", "slack"),
    apiUrl: settings.SLACK_API_URL,
    transport: appToken
      ? { appToken }
      : {
          signingSecret: signingSecret ?? unset("SLACK_APP_TOKEN (or, for HTTP, SLACK_SIGNING_SECRET)", "slack"),
          host,
          port,
        },
  };
}

export const discordAccountOf = (settings: Settings): DiscordAccount => ({
  token: settings.DISCORD_BOT_TOKEN ?? unset("DISCORD_BOT_TOKEN", "discord"),
  guildId: settings.DISCORD_GUILD_ID ?? unset("DISCORD_GUILD_ID", "discord"),
  apiUrl: settings.DISCORD_API_URL,
});
