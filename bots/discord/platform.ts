import {
  type APIGuildMember,
  type APIMessage,
  DiscordAPIError,
  MessageFlags,
  type REST,
  RESTJSONErrorCodes,
  Routes,
} from "discord.js";
import { LRUCache } from "lru-cache";
import { PostbagError } from "../../core/errors.ts";
import type { Card } from "../card.ts";
import { type Platform, type Posted, type ReplyTarget, type Sender, stampOf, Unreachable } from "../platform.ts";
import { type DirectChannels, isOpeningTooFast } from "./direct-channels.ts";
import { actionsIn, formatCard, PAGE_CHARACTERS } from "./format.ts";

const SPARE_EDITS = 3;
/** What any bot may upload. */
const MAX_FILE_BYTES = 10 * 2 ** 20;
const CLOSED_DMS =
  "I can't send you a direct message. Allow them from this server, or use /postbag, whose answer only you see.";
const ONLY_FOR_THEM = { flags: MessageFlags.Ephemeral };

/** Makes a refusal into undefined. A failure on the way is worth another try, and so is thrown. */
const orUndefined = (error: unknown): undefined => {
  if (!(error instanceof DiscordAPIError)) throw error;
  return undefined;
};

/** `uploads` is a client with the time that a file needs. */
export function discordPlatform(
  { rest, uploads }: { rest: REST; uploads: REST },
  directChannels: DirectChannels,
  { applicationId, guildId }: { applicationId: string; guildId: string },
): Platform {
  // A channel never moves to another server.
  const guildsOfChannels = new LRUCache<string, string>({
    max: 50_000,
    fetchMethod: async (id) => ((await rest.get(Routes.channel(id))) as { guild_id?: string }).guild_id ?? "",
  });

  /** Membership is checked each time, because events about departures would need a privileged intent. */
  async function identify(account: string): Promise<Sender> {
    const { nick, user } = (await rest.get(Routes.guildMember(guildId, account)).catch((error) => {
      if (![RESTJSONErrorCodes.UnknownMember, RESTJSONErrorCodes.UnknownUser].includes(error.code)) throw error;
      throw new PostbagError("forbidden", "I only answer full members of the company's server.");
    })) as APIGuildMember;
    return { account, name: nick ?? user.global_name ?? user.username };
  }

  /** With the nonce, Discord returns the first message if a bot that took the job over posts it again. */
  async function post(channel: string, card: Card, key: string): Promise<Posted> {
    const body = { ...formatCard(card), nonce: stampOf(key), enforce_nonce: true };
    const { id } = (await rest.post(Routes.channelMessages(channel), { body })) as APIMessage;
    return { message: { channel, id }, spareEdits: SPARE_EDITS };
  }

  /** Without an id, that is the reply to a command or a form, or the message that was pressed. */
  const editByToken = (token: string, card: Card, id?: string): Promise<unknown> =>
    rest.patch(Routes.webhookMessage(applicationId, token, id), { body: formatCard(card), auth: false });

  /** Discord refuses where the message is gone, or the token is over fifteen minutes old. */
  async function showInPlace({ token, source }: ReplyTarget, card: Card, posted?: Posted): Promise<Posted | undefined> {
    if (posted?.message) {
      await rest.patch(Routes.channelMessage(posted.message.channel, posted.message.id), { body: formatCard(card) });
      return posted;
    }
    if (!token) return undefined;
    if (posted || !source)
      return editByToken(token, card, posted?.id).then(() => posted ?? { spareEdits: SPARE_EDITS });
    const body = { ...formatCard(card), ...ONLY_FOR_THEM };
    const { id } = (await rest.post(Routes.webhook(applicationId, token), { body, auth: false })) as APIMessage;
    return { id, spareEdits: SPARE_EDITS };
  }

  async function sendDirectly({ account, channel, direct }: ReplyTarget, card: Card, key: string): Promise<Posted> {
    try {
      return await post(channel && direct ? channel : await directChannels.of(account), card, key);
    } catch (error) {
      if (!(error instanceof DiscordAPIError) || isOpeningTooFast(error)) throw error;
      // The channel learns only that there was no way to answer.
      if (channel && !direct) await post(channel, { text: CLOSED_DMS }, `${key} closed`).catch(orUndefined);
      throw new Unreachable(error.message);
    }
  }

  return {
    name: "discord",
    pageCharacters: PAGE_CHARACTERS,
    needsTokenReply: true,
    maxFileBytes: MAX_FILE_BYTES,
    identify,
    async find(account, signal) {
      await directChannels.openInTurn(account, signal).catch(orUndefined);
      return identify(account);
    },
    isInternal: async (channel) => (await guildsOfChannels.fetch(channel).catch(orUndefined)) === guildId,
    async show(origin, card, { key, posted }) {
      const shown = await showInPlace(origin, card, posted).catch(orUndefined);
      return shown ?? sendDirectly(origin, card, posted ? `${key} ${posted.message?.id}` : key);
    },
    async replace({ source, token }, card) {
      if (!source) return false;
      const editing = token
        ? editByToken(token, card)
        : rest.patch(Routes.channelMessage(source.channel, source.id), { body: formatCard(card) });
      return Boolean(await editing.catch(orUndefined));
    },
    async actionsOn({ channel, id }) {
      const message = await rest.get(Routes.channelMessage(channel, id)).catch(orUndefined);
      return message ? actionsIn(message as APIMessage) : [];
    },
    async sendFile({ account, token }, { name, bytes }) {
      const [body, files] = [{ attachments: [{ id: 0, filename: name }] }, [{ name, data: bytes }]];
      const reply = { body: { ...body, ...ONLY_FOR_THEM }, files, auth: false };
      const inReply = token && (await uploads.post(Routes.webhook(applicationId, token), reply).catch(orUndefined));
      if (!inReply) await uploads.post(Routes.channelMessages(await directChannels.of(account)), { body, files });
    },
    async share({ channel }, card) {
      await rest.post(Routes.channelMessages(channel), { body: formatCard(card) }).catch((error) => {
        if (!(error instanceof DiscordAPIError)) throw error;
        throw new PostbagError("forbidden", `I can't post in that channel (${error.message}). Ask an admin to let me.`);
      });
    },
  };
}
