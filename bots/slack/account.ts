import { LogLevel, webApi } from "@slack/bolt";
import { PostbagError } from "../../core/errors.ts";
import type { Settings } from "../../core/settings.ts";
import { missingSetting } from "../platform.ts";

export interface SlackAccount {
  botToken: string;
  apiUrl: string;
  /** Socket Mode, or requests over HTTP whose signatures are checked. */
  transport: { appToken: string } | { signingSecret: string; host: string; port: number };
}

export function slackAccountOf(settings: Settings): SlackAccount {
  const { SLACK_APP_TOKEN: appToken, SLACK_SIGNING_SECRET: secret, SLACK_PORT: port, POSTBAG_HOST: host } = settings;
  const signingSecret = () => secret ?? missingSetting("SLACK_APP_TOKEN (or, for HTTP, SLACK_SIGNING_SECRET)", "slack");
  return {
    botToken: settings.SLACK_BOT_TOKEN ?? missingSetting("SLACK_BOT_TOKEN", "slack"),
    apiUrl: settings.SLACK_API_URL,
    transport: appToken ? { appToken } : { signingSecret: signingSecret(), host, port },
  };
}

/** The SDK's defaults are no timeout and ten retries over half an hour. */
export const clientOptions = ({ apiUrl }: SlackAccount): webApi.WebClientOptions => ({
  slackApiUrl: apiUrl,
  timeout: 10_000,
  retryConfig: { retries: 2 },
  logLevel: LogLevel.ERROR,
});

/** Socket Mode ends the process when its retries run out, so it gets options with which they never do. */
export const socketOptions = (account: SlackAccount): webApi.WebClientOptions => ({
  ...clientOptions(account),
  retryConfig: { forever: true, factor: 1.5, maxTimeout: 30_000 },
});

/** Direct messages need these scopes. Without the further ones the bot still starts, and does less. */
const NEEDED_SCOPES = ["chat:write", "im:history", "reactions:read", "users:read", "users:read.email"];
const FURTHER_SCOPES = ["app_mentions:read", "channels:read", "commands", "files:write", "groups:read", "im:write"];

export type SlackIdentity = Awaited<ReturnType<typeof checkSlackAccount>>;

/** Checks the tokens and the bot's scopes, and returns who the bot is. */
export async function checkSlackAccount(account: SlackAccount) {
  const client = (token: string) =>
    new webApi.WebClient(token, { ...clientOptions(account), retryConfig: { retries: 0 } });
  const refusing = (setting: string) => (error: Error) => {
    const cure = "Copy it again from the app's settings.";
    throw new PostbagError("unavailable", `Slack did not accept ${setting} (${error.message}). ${cure}`);
  };
  const auth = await client(account.botToken).auth.test().catch(refusing("SLACK_BOT_TOKEN"));
  if ("appToken" in account.transport)
    await client(account.transport.appToken).apps.connections.open().catch(refusing("SLACK_APP_TOKEN"));

  function lacking(scopes: string[]): string | undefined {
    const missing = scopes.filter((scope) => auth.response_metadata?.scopes?.includes(scope) === false).join(", ");
    return missing
      ? `The Slack app lacks the scopes ${missing}. Paste the manifest again, and reinstall the app.`
      : undefined;
  }
  const fatal = lacking(NEEDED_SCOPES);
  if (fatal) throw new PostbagError("forbidden", fatal);
  const { bot_id: botId, user_id: botUserId, team: workspace, team_id: teamId, enterprise_id: enterpriseId } = auth;
  return { botId, botUserId, workspace, teamId, enterpriseId, shortfall: lacking(FURTHER_SCOPES) };
}
