// What a chat platform does for the conversation flow. An adapter holds no conversation logic.
import { z } from "zod";
import type { PlatformName } from "../core/chat-schemas.ts";
import { PostbagError } from "../core/errors.ts";

export interface Button {
  label: string;
  /** Comes back when the button is pressed. At most 100 characters. */
  action: string;
  danger?: boolean;
}

/** A message. All of its texts are shown as they are: nothing in them pings, links or formats. */
export interface Card {
  text: string;
  /** The text is a delivered answer, whose web links the agent has found in a cited mail. Those are made to work. */
  linksWork?: boolean;
  /** Rows of cells, shown in aligned columns. */
  table?: string[][];
  quotes?: { heading: string; text: string; button?: Button }[];
  buttons?: Button[];
  /** A button that opens a page. It never holds an address from mail. */
  link?: { label: string; url: string };
}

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
});
export type ReplyTarget = z.output<typeof ReplyTarget>;

export const Posted = z.object({
  /** Missing for a reply that lives by its token. */
  message: z.object({ channel: z.string(), id: z.string() }).optional(),
  /** How many edits can be spent on progress before the last one. */
  spareEdits: z.number(),
});
export type Posted = z.output<typeof Posted>;

export interface Sender {
  /** Whom the API is asked to act for. */
  actingFor: string;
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
  /** The account behind an alert's recipient, if it has one. */
  accountOf(recipient: string): Promise<string | undefined>;
  /** Whether everyone who can read the channel belongs to the company. False where that cannot be told. */
  isInternal(channel: string): Promise<boolean>;
  /** Shows a card to the origin's account alone, in place of `posted` where that can be edited. `key` names the job. */
  show(origin: ReplyTarget, card: Card, options: { key: string; posted?: Posted | undefined }): Promise<Posted>;
  /** Sends a file to the origin's account alone. */
  sendFile(origin: ReplyTarget, file: { name: string; bytes: Buffer }): Promise<void>;
  /** Posts for all in a channel to read. */
  share(place: { channel: string; thread?: string | undefined }, card: Card): Promise<void>;
}

/** There is no way to reach the person, and trying again will not find one. */
export class Unreachable extends Error {}

export function missingSetting(setting: string, platform: PlatformName): never {
  throw new PostbagError("invalid", `${setting} is not set. docs/${platform}.md says where to find it.`);
}

/** The key of a message or, with no id, of a channel. Stored links to answers depend on this form. */
export const keyOf = (platform: PlatformName, channel: string, id = ""): string => `${platform}:${channel}:${id}`;

export function clip(text: string, max: number): string {
  return text.length > max ? `${text.slice(0, max - 1).toWellFormed()}…` : text;
}

export function alignColumns(rows: string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows
    .map((row) =>
      row
        .map((cell, at) => cell.padEnd(width(at)))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
