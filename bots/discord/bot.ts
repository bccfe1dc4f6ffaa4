// Turns what Discord sends into jobs.
import { randomUUID } from "node:crypto";
import {
  type APIMessage,
  ApplicationCommandOptionType,
  Client,
  Events,
  GatewayDispatchEvents,
  GatewayIntentBits,
  type GatewayMessageReactionAddDispatchData,
  type Interaction,
  InteractionContextType,
  MessageFlags,
  MessageType,
  Partials,
  type REST,
  Routes,
} from "discord.js";
import { PostbagError, rootCause } from "../../core/errors.ts";
import type { Logger } from "../../core/log.ts";
import { type Feedback, MAX_QUESTION_CHARACTERS } from "../../core/schemas.ts";
import type { Settings } from "../../core/settings.ts";
import { type ApiAddress, Connection } from "../api/connection.ts";
import { type Inbox, openInbox } from "../flow/inbox.ts";
import { formFor } from "../flow/jobs.ts";
import { type Bot, keyOf, type ReplyTarget } from "../platform.ts";
import { checkDiscordAccount, discordAccountOf, restOptions, uploadClient } from "./account.ts";
import { DirectChannels } from "./direct-channels.ts";
import { FORM_PREFIX, formModal } from "./format.ts";
import { discordPlatform } from "./platform.ts";

const { Guilds, GuildMessages, GuildMessageReactions, DirectMessages, DirectMessageReactions } = GatewayIntentBits;
const INTENTS = [Guilds, GuildMessages, GuildMessageReactions, DirectMessages, DirectMessageReactions];
const VOTES = new Map<string, Feedback["vote"]>([
  ["👍", "up"],
  ["👎", "down"],
]);
const MISSED_MS = 3_600_000;
const MAX_MISSED_MESSAGES = 50;
const ROLE_MENTIONED =
  "You mentioned my role, and Discord does not show me such a message. Ask me here, use /postbag, or pick the Postbag that is marked APP.";

type Message = APIMessage & { guild_id?: string };

/** The ids by which people can mention the bot. */
interface Mentionable {
  botId: string;
  roleId: string | undefined;
}

const COMMAND = {
  name: "postbag",
  description: "Ask your mail a question. Only you see the answer.",
  contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
  options: [
    {
      type: ApplicationCommandOptionType.String,
      name: "text",
      description: 'A question, or "help"',
      required: true,
      max_length: MAX_QUESTION_CHARACTERS,
    },
  ],
};

/** A reply continues from the message that it answers, as a thread does elsewhere. A thread is a channel of its own. */
async function hearMessage(inbox: Inbox, { botId, roleId }: Mentionable, message: Message): Promise<void> {
  const { id, type, author, channel_id: channel, content, message_reference, mention_roles } = message;
  if (author.bot || ![MessageType.Default, MessageType.Reply].includes(type)) return;
  const [direct, mention] = [!message.guild_id, new RegExp(`<@!?${botId}>|<@&${roleId}>`, "g")];
  const key = keyOf("discord", channel, id);
  const origin = { account: author.id, channel, direct, thread: direct ? message_reference?.message_id : undefined };
  if (direct || content.match(mention))
    await inbox.receive(key, { kind: "message", text: content.replace(mention, ""), origin });
  // Without the privileged intent, Discord leaves out the text of a message that mentions only the role.
  else if (roleId && mention_roles?.includes(roleId))
    await inbox.receive(key, { kind: "hint", text: ROLE_MENTIONED, origin });
}

/** Answers are in direct messages, so a reaction in a server is on something else. */
async function hearReaction(inbox: Inbox, reaction: GatewayMessageReactionAddDispatchData, takenBack: boolean) {
  const { emoji, guild_id, channel_id, message_id, user_id: account } = reaction;
  const vote = VOTES.get(emoji.name?.replace(/\p{Emoji_Modifier}|\ufe0f/gu, "") ?? "");
  if (!vote || guild_id) return;
  const messageKey = keyOf("discord", channel_id, message_id);
  const origin = { account, source: { channel: channel_id, id: message_id } };
  // Discord gives a reaction no id, and casting a vote twice does no harm.
  await inbox.receive(`discord:${randomUUID()}`, { kind: "reaction", messageKey, vote, takenBack, origin });
}

async function hearInteraction(inbox: Inbox, interaction: Interaction): Promise<void> {
  if (!interaction.isRepliable()) return;
  const { id, user, channelId, guildId, token } = interaction;
  const key = keyOf("discord", channelId ?? "", id);
  const origin: ReplyTarget = { account: user.id, channel: channelId ?? undefined, direct: !guildId, token };

  // A repeated delivery cannot be deferred, and the queue knows it too.
  if (interaction.isMessageComponent()) {
    const action = (interaction.isStringSelectMenu() && interaction.values[0]) || interaction.customId;
    const answerId = formFor(action);
    if (answerId) return void (await interaction.showModal(formModal(answerId)));
    await interaction.deferUpdate().catch(() => undefined);
    const source = { channel: interaction.channelId, id: interaction.message.id };
    return inbox.receive(key, { kind: "press", action, origin: { ...origin, source } });
  }
  await interaction.deferReply({ flags: MessageFlags.Ephemeral }).catch(() => undefined);
  if (interaction.isChatInputCommand())
    await inbox.receive(key, { kind: "message", text: interaction.options.getString("text") ?? "", origin });
  if (interaction.isModalSubmit()) {
    const [reason = "", correction = ""] = ["reason", "correction"].map((name) =>
      interaction.fields.getTextInputValue(name),
    );
    const answerId = interaction.customId.slice(FORM_PREFIX.length);
    await inbox.receive(key, { kind: "form", answerId, reason, correction, origin });
  }
}

/** Discord never sends again what came while no bot was connected, so recent direct messages are read back. */
async function catchUp(rest: REST, channels: DirectChannels, hear: (message: Message) => Promise<void>): Promise<void> {
  const query = new URLSearchParams({ limit: `${MAX_MISSED_MESSAGES}` });
  for (const channel of await channels.stored()) {
    const recent = (await rest.get(Routes.channelMessages(channel), { query }).catch(() => [])) as Message[];
    for (const message of recent.toReversed())
      if (Date.parse(message.timestamp) > Date.now() - MISSED_MS) await hear(message);
  }
}

export const checkAccount: Bot["checkAccount"] = (settings) => checkDiscordAccount(discordAccountOf(settings));

export async function startBot(settings: Settings, address: ApiAddress, log: Logger): Promise<() => Promise<unknown>> {
  const account = discordAccountOf(settings);
  const { applicationId, roleId, shortfall } = await checkDiscordAccount(account);
  if (shortfall) log.warn(shortfall);
  const client = new Client({
    intents: INTENTS,
    partials: [Partials.Message, Partials.Reaction, Partials.Channel, Partials.User],
    rest: restOptions(account),
    allowedMentions: { parse: [] },
  });
  client.rest.setToken(account.token);
  // A POST replaces the command of this name and leaves the application's others alone.
  await client.rest.post(Routes.applicationCommands(applicationId), { body: COMMAND });

  const channels = new DirectChannels(client.rest, new Connection(address));
  const clients = { rest: client.rest, uploads: uploadClient(account) };
  const platform = discordPlatform(clients, channels, { applicationId, guildId: account.guildId });
  const inbox = openInbox(platform, address, log);
  const failed = (error: unknown): void => log.error({ cause: rootCause(error) }, "Discord event failed");
  const hear = (message: Message): Promise<void> =>
    hearMessage(inbox, { botId: client.user?.id ?? applicationId, roleId }, message);
  // Raw events, because discord.js drops events whose channel or message it cannot rebuild from its caches.
  client.ws.on(GatewayDispatchEvents.MessageCreate, (message: Message) => {
    hear(message).catch(failed);
    if (!message.guild_id && !message.author.bot) void channels.store(message.author.id, message.channel_id);
  });
  client.ws.on(GatewayDispatchEvents.MessageReactionAdd, (reaction) => void hearReaction(inbox, reaction, false));
  client.ws.on(GatewayDispatchEvents.MessageReactionRemove, (reaction) => void hearReaction(inbox, reaction, true));
  client.on(Events.InteractionCreate, (interaction) => void hearInteraction(inbox, interaction).catch(failed));
  client.on(Events.ShardReady, () => void catchUp(client.rest, channels, hear).catch(failed));
  client.on(Events.Error, failed);

  const stop = async (): Promise<void> => {
    await inbox.stop();
    await client.destroy();
  };
  await client.login(account.token).catch(async (error) => {
    await stop();
    const intents = INTENTS.map((intent) => GatewayIntentBits[intent]).join(", ");
    throw new PostbagError(
      "unavailable",
      `Discord refused the connection (${rootCause(error)}). The bot needs the intents ${intents}.`,
    );
  });
  return stop;
}
