// What a chat platform does for the conversation flow. An adapter holds no conversation logic.
import { createHash } from "node:crypto";
import * as z from "zod";
import type { PlatformName } from "../core/chat-schemas.ts";
import { PostbagError } from "../core/errors.ts";
import type { Logger } from "../core/log.ts";
import type { Settings } from "../core/settings.ts";
import type { ApiAddress } from "./api/connection.ts";
import type { Card } from "./card.ts";

/** Discord's limit for a nonce. */
const STAMP_CHARACTERS = 25;

const MessageAddress = z.object({ channel: z.string(), id: z.string() });
export type MessageAddress = z.output<typeof MessageAddress>;

/** Who spoke and where, which is also where a private reply goes. */
export const ReplyTarget = z.object({
  account: z.string(),
  /** Without a channel, the reply is a direct message. */
  channel: z.string().optional(),
  thread: z.string().optional(),
  /** Only the account and the bot can read the channel. */
  direct: z.boolean().optional(),
  /** What the platform gave with a command or a button press, for a reply that only this account sees. */
  token: z.string().optional(),
  /** The message that was pressed or reacted to. */
  source: MessageAddress.optional(),
  /** The reply is the account's own page of the bot, such as Slack's Home tab. */
  home: z.boolean().optional(),
});
export type ReplyTarget = z.output<typeof ReplyTarget>;

export const Posted = z.object({
  /** Missing for a reply that lives by its token. */
  message: MessageAddress.optional(),
  /** The id of a reply that lives by its token, where the platform needs one to edit it. */
  id: z.string().optional(),
  /** How many edits can be spent on progress before the last one. */
  spareEdits: z.number(),
});
export type Posted = z.output<typeof Posted>;

export interface Sender {
  account: string;
  name: string;
  /** Missing where the platform vouches for none. The account must then be linked to a user. */
  address?: string | undefined;
  timeZone?: string | undefined;
}

export interface Platform {
  name: PlatformName;
  /** How much of a mail fits in one card. */
  pageCharacters: number;
  /** The largest file that `sendFile` takes. */
  maxFileBytes: number;
  /** A command or a press counts as failed unless it is answered by its token, which then posts to no channel. */
  needsTokenReply: boolean;
  /** Throws for an account that the platform does not, or no longer does, vouch for. */
  identify(account: string): Promise<Sender>;
  /**
   * As `identify`, for the recipient of a message that was not asked for. Undefined if they have no account.
   * It waits where the platform rations writing to someone for the first time.
   */
  find(recipient: string, signal: AbortSignal): Promise<Sender | undefined>;
  /** Whether the job has already sent its direct message, on a platform that would post it a second time. */
  hasShown?(account: string, key: string): Promise<boolean>;
  /** Whether everyone who can read the channel belongs to the company. False where that cannot be told. */
  isInternal(channel: string): Promise<boolean>;
  /** Shows a card to the origin's account alone, in place of `posted` where that can be edited. `key` names the job. */
  show(origin: ReplyTarget, card: Card, options: { key: string; posted?: Posted | undefined }): Promise<Posted>;
  /** Puts a card in place of the origin's source. False where that cannot be edited. */
  replace(origin: ReplyTarget, card: Card): Promise<boolean>;
  /** The actions of a message's buttons, on a platform whose direct messages may answer a question from a channel. */
  actionsOn?(message: MessageAddress): Promise<string[]>;
  /** Sends a file to the origin's account alone. */
  sendFile(origin: ReplyTarget, file: { name: string; bytes: Buffer }): Promise<void>;
  /** Posts for all in a channel to read. */
  share(place: { channel: string; thread?: string | undefined }, card: Card): Promise<void>;
}

/** What a platform's `bot.ts` exports. */
export interface Bot {
  /** Throws if the bot cannot work with these settings. A `shortfall` keeps only a part of it from working. */
  checkAccount(settings: Settings): Promise<{ workspace: string | undefined; shortfall: string | undefined }>;
  /** Connects, and returns the function that disconnects. */
  startBot(settings: Settings, address: ApiAddress, log: Logger): Promise<() => Promise<unknown>>;
}

/** There is no way to reach the person, and trying again will not find one. */
export class Unreachable extends Error {}

export function missingSetting(setting: string, platform: PlatformName): never {
  throw new PostbagError("invalid", `${setting} is not set. docs/${platform}.md says where to find it.`);
}

/** The key of a message or, with no id, of a channel. Stored links to answers depend on this form. */
export const keyOf = (platform: PlatformName, channel: string, id = ""): string => `${platform}:${channel}:${id}`;

/** Goes with a job's message, so that a bot which takes the job over does not post it again. */
export const stampOf = (key: string): string =>
  createHash("sha256").update(key).digest("hex").slice(0, STAMP_CHARACTERS);
