// The chat platforms, as far as anything outside bots/ knows them. A platform's code is its folder in bots/.
import * as z from "zod";
import { httpUrl, whole } from "./values.ts";

const SlackId = z.string().regex(/^[UW]\w{2,25}$/, "must be a Slack member ID, such as U012AB3CD");
const DiscordId = z.string().regex(/^\d{5,25}$/, "must be a Discord id, which is a long number");

/** The names of a platform's settings start with its own name, and only its bot is given them. */
export const CHAT_SETTINGS = {
  POSTBAG_CHAT_PER_MINUTE: whole(1, 100_000).default(20),
  POSTBAG_CHAT_LEASE_SECONDS: whole(2, 600).default(10),
  SLACK_BOT_TOKEN: z.string().startsWith("xoxb-", "must be the bot token, which starts with xoxb-").optional(),
  SLACK_APP_TOKEN: z.string().startsWith("xapp-", "must be the app-level token, which starts with xapp-").optional(),
  SLACK_SIGNING_SECRET: z.string().optional(),
  SLACK_PORT: whole(1, 65535).default(3000),
  SLACK_API_URL: httpUrl.default("https://slack.com/api/"),
  DISCORD_BOT_TOKEN: z.string().optional(),
  DISCORD_GUILD_ID: DiscordId.optional(),
  DISCORD_API_URL: httpUrl.default("https://discord.com/api"),
};
type ChatSetting = keyof typeof CHAT_SETTINGS;

interface PlatformEntry {
  title: string;
  /** The bot is started once any of these settings is given. */
  tokens: ChatSetting[];
  /** The form of an account's id, on a platform that tells a bot no addresses. Its accounts are linked to users. */
  accountId?: z.ZodString;
  /** The same, on a platform where only an account without a confirmed address needs a link. */
  unconfirmedId?: z.ZodString;
}

const ENTRIES = {
  slack: { title: "Slack", tokens: ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"], unconfirmedId: SlackId },
  discord: { title: "Discord", tokens: ["DISCORD_BOT_TOKEN"], accountId: DiscordId },
} satisfies Record<string, PlatformEntry>;

export type PlatformName = keyof typeof ENTRIES;
export const PLATFORMS: Record<PlatformName, PlatformEntry> = ENTRIES;
export const PLATFORM_NAMES = Object.keys(ENTRIES) as PlatformName[];

const linkedBy = (field: "accountId" | "unconfirmedId") =>
  PLATFORM_NAMES.flatMap((name) => {
    const { title, [field]: accountId } = PLATFORMS[name];
    return accountId ? [{ name, title, accountId }] : [];
  });

/** The platforms whose accounts can be linked, and first those whose accounts must be. */
export const LINKED_PLATFORMS = [...linkedBy("accountId"), ...linkedBy("unconfirmedId")];
export const LINKED_TITLES = LINKED_PLATFORMS.map(({ title }) => title).join(" or ");

export const isPlatform = (name: string): name is PlatformName => Object.hasOwn(PLATFORMS, name);

export const isSetUp = (name: PlatformName, settings: Partial<Record<ChatSetting, unknown>>): boolean =>
  PLATFORMS[name].tokens.some((token) => settings[token]);

/** An object with one value for each platform. */
export const byPlatform = <Value>(make: (name: PlatformName) => Value): Record<PlatformName, Value> =>
  Object.fromEntries(PLATFORM_NAMES.map((name) => [name, make(name)])) as Record<PlatformName, Value>;
