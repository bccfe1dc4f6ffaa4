import {
  type APIApplication,
  type APIGuild,
  type APIGuildMember,
  DiscordAPIError,
  PermissionFlagsBits,
  PermissionsBitField,
  REST,
  type RESTOptions,
  Routes,
} from "discord.js";
import { PostbagError, rootCause } from "../../core/errors.ts";
import type { Settings } from "../../core/settings.ts";
import { missingSetting } from "../platform.ts";

export interface DiscordAccount {
  token: string;
  /** The company's server. Whoever is not in it is not answered. */
  guildId: string;
  apiUrl: string;
}

export const discordAccountOf = (settings: Settings): DiscordAccount => ({
  token: settings.DISCORD_BOT_TOKEN ?? missingSetting("DISCORD_BOT_TOKEN", "discord"),
  guildId: settings.DISCORD_GUILD_ID ?? missingSetting("DISCORD_GUILD_ID", "discord"),
  apiUrl: settings.DISCORD_API_URL,
});

const { ViewChannel, SendMessages, SendMessagesInThreads, EmbedLinks } = PermissionFlagsBits;
/** For hearing a mention, and for "Share here". */
const PERMISSIONS = new PermissionsBitField([ViewChannel, SendMessages, SendMessagesInThreads, EmbedLinks]);

export const restOptions = ({ apiUrl }: DiscordAccount): Partial<RESTOptions> => ({
  api: apiUrl.replace(/\/$/, ""),
  timeout: 10_000,
  retries: 2,
});

/** A client's timeout covers the request's body. This is enough for 10 MB at about 100 kB a second. */
const UPLOAD_MS = 2 * 60_000;

export const uploadClient = (account: DiscordAccount): REST =>
  new REST({ ...restOptions(account), timeout: UPLOAD_MS }).setToken(account.token);

const restOf = (account: DiscordAccount): REST =>
  new REST({ ...restOptions(account), retries: 0 }).setToken(account.token);

async function applicationOf(account: DiscordAccount): Promise<APIApplication> {
  try {
    return (await restOf(account).get(Routes.currentApplication())) as APIApplication;
  } catch (error) {
    const cure = "Copy it again from the application's Bot page.";
    throw new PostbagError("unavailable", `Discord did not accept DISCORD_BOT_TOKEN (${rootCause(error)}). ${cure}`);
  }
}

function inviteLink(client_id: string, guild_id: string): string {
  const query = { client_id, guild_id, scope: "bot applications.commands", permissions: `${PERMISSIONS.bitfield}` };
  return `https://discord.com/oauth2/authorize?${new URLSearchParams(query)}`;
}

export const inviteLinkOf = async (account: DiscordAccount): Promise<string> =>
  inviteLink((await applicationOf(account)).id, account.guildId);

export async function checkDiscordAccount(account: DiscordAccount) {
  const { guildId } = account;
  const { id, bot, interactions_endpoint_url: endpoint } = await applicationOf(account);
  const rest = restOf(account);
  const guild = (await rest.get(Routes.guild(guildId)).catch((error) => {
    if (!(error instanceof DiscordAPIError)) throw error;
    throw new PostbagError(
      "forbidden",
      `The bot is not in the server DISCORD_GUILD_ID. Invite it: ${inviteLink(id, guildId)}`,
    );
  })) as APIGuild;
  const member = (await rest.get(Routes.guildMember(guildId, bot?.id ?? id))) as APIGuildMember;
  // The role that everyone has shares the server's id.
  const roles = guild.roles.filter((role) => role.id === guildId || member.roles.includes(role.id));
  const missing = new PermissionsBitField(roles.map(({ permissions }) => BigInt(permissions))).missing(PERMISSIONS);
  const shortfall = endpoint
    ? "The application has an Interactions Endpoint URL, so commands and buttons do not reach the bot. Clear it."
    : missing.length
      ? `The bot lacks the permissions ${missing.join(", ")}. Invite it again: ${inviteLink(id, guildId)}`
      : undefined;
  // The role that Discord makes for the bot has the bot's name, so people mention it by mistake.
  const roleId = guild.roles.find(({ tags }) => tags?.bot_id === (bot?.id ?? id))?.id;
  return { applicationId: id, roleId, workspace: guild.name, shortfall };
}
