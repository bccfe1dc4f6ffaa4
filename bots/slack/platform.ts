import type { webApi } from "@slack/bolt";
import { PostbagError } from "../../core/errors.ts";
import type { Card } from "../card.ts";
import {
  type MessageAddress,
  type Platform,
  type Posted,
  type ReplyTarget,
  stampOf,
  Unreachable,
} from "../platform.ts";
import { type ClientFor, orUndefined, refusalIn } from "./clients.ts";
import { formatCard } from "./format.ts";
import type { Members } from "./members.ts";

const TIMEOUT_MS = 10_000;
const PAGE_CHARACTERS = 7000;
const SPARE_EDITS = 4;
/** Slack takes far more, but the bot holds a file in memory. */
const MAX_FILE_BYTES = 50 * 2 ** 20;
/** How far back the direct messages are read for one that a job has sent. */
const RECENT_MESSAGES = 50;

/** A message that only one person sees cannot be edited, except after a press on it. */
const FIXED: Posted = { spareEdits: 0 };
const AS_TEXT = { parse: "none", link_names: false } as const;
const NOT_UNFURLED = { ...AS_TEXT, mrkdwn: false, unfurl_links: false, unfurl_media: false } as const;

async function respond(url: string, card: Card, how: object): Promise<boolean> {
  const body = JSON.stringify({ ...formatCard(card), ...NOT_UNFURLED, ...how });
  const headers = { "content-type": "application/json" };
  return (await fetch(url, { method: "POST", headers, body, signal: AbortSignal.timeout(TIMEOUT_MS) })).ok;
}

/** Makes Slack's refusal into an error for the person. */
const explained =
  (words: (refusal: string) => string) =>
  (error: unknown): never => {
    const refusal = refusalIn(error);
    throw refusal ? new PostbagError("forbidden", words(refusal)) : error;
  };

export function slackPlatform(clientFor: ClientFor, { identify, find }: Members): Platform {
  /** Posting to an account's id opens the direct messages with it. */
  async function post(channel: string, thread_ts: string | undefined, card: Card, key?: string): Promise<Posted> {
    const message = { channel, thread_ts, ...formatCard(card, key && stampOf(key)), ...NOT_UNFURLED };
    const posted = await clientFor(key ? "direct message" : "chat.postMessage").chat.postMessage(message);
    return { message: { channel: posted.channel ?? channel, id: posted.ts ?? "" }, spareEdits: SPARE_EDITS };
  }

  const update = ({ channel, id: ts }: MessageAddress, card: Card): Promise<unknown> =>
    clientFor("chat.update").chat.update({ channel, ts, ...formatCard(card), ...AS_TEXT });

  /** Undefined where Slack refuses it there, as in a channel that the bot is not in or with a response URL that is spent. */
  async function showInPlace(origin: ReplyTarget, card: Card, posted?: Posted): Promise<Posted | undefined> {
    const { account, channel, thread, direct, token, home } = origin;
    if (posted?.message) return update(posted.message, card).then(() => posted);
    if (home) {
      const view = { type: "home", blocks: formatCard(card).blocks } as const;
      return clientFor("views.publish")
        .views.publish({ user_id: account, view })
        .then(() => FIXED);
    }
    if (!channel) return undefined;
    if (direct) return post(channel, thread, card);
    // A response URL answers outside the thread or, if it is given the thread, for everyone in it.
    if (token && !thread)
      return (await respond(token, card, { response_type: "ephemeral", replace_original: false })) ? FIXED : undefined;
    const message = { channel, user: account, thread_ts: thread, ...formatCard(card), ...NOT_UNFURLED };
    return clientFor("chat.postEphemeral")
      .chat.postEphemeral(message)
      .then(() => FIXED);
  }

  return {
    name: "slack",
    pageCharacters: PAGE_CHARACTERS,
    maxFileBytes: MAX_FILE_BYTES,
    needsTokenReply: false,
    identify,
    find,
    async hasShown(users, key) {
      const { conversations } = clientFor("conversations.history");
      const channel = (await conversations.open({ users }).catch(orUndefined))?.channel?.id;
      const recent = channel ? (await conversations.history({ channel, limit: RECENT_MESSAGES })).messages : [];
      return recent?.some(({ blocks }) => blocks?.[0]?.block_id === stampOf(key)) ?? false;
    },
    async isInternal(channel) {
      const { conversations } = clientFor("conversations.info");
      const about = (await conversations.info({ channel }).catch(orUndefined))?.channel;
      return about !== undefined && !about.is_ext_shared && !about.is_pending_ext_shared;
    },
    async show(origin, card, { key, posted }) {
      const shown = await showInPlace(origin, card, posted).catch(orUndefined);
      if (shown) return shown;
      if (origin.home) throw new Unreachable("Slack did not take the Home tab.");
      return post(origin.account, undefined, card, key).catch((error) => {
        throw refusalIn(error) ? new Unreachable(error.message) : error;
      });
    },
    async replace({ source, token }, card) {
      if (!source) return false;
      // A response URL does not count towards the workspace's edits.
      if (token && (await respond(token, card, { replace_original: true }))) return true;
      return Boolean(await update(source, card).catch(orUndefined));
    },
    async sendFile({ account, channel, thread, direct }, { name, bytes }) {
      // A file cannot be shown to one person in a channel, and an upload needs the id of the direct messages.
      const place = direct && channel ? { channel, thread } : (await post(account, undefined, { text: name })).message;
      const destination = { channel_id: place?.channel ?? "", thread_ts: (direct && thread) || undefined };
      await clientFor("files.upload")
        .filesUploadV2({ ...destination, filename: name, file: bytes } as webApi.FilesUploadV2Arguments)
        .catch(explained((why) => `Slack did not take the file (${why}). Ask an admin to run \`postbag doctor\`.`));
    },
    async share({ channel, thread }, card) {
      await post(channel, thread, card).catch(
        explained((why) => `I can't post in that channel (${why}). Invite me to it first.`),
      );
    },
  };
}
