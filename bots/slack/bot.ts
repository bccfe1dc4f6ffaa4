// Turns what Slack sends into jobs.
import {
  App,
  type BlockAction,
  type ButtonAction,
  LogLevel,
  type OverflowAction,
  type ReceiverEvent,
  type types,
} from "@slack/bolt";
import type { Logger } from "../../core/log.ts";
import type { Feedback } from "../../core/schemas.ts";
import type { Settings } from "../../core/settings.ts";
import { type ApiAddress, Connection } from "../api/connection.ts";
import { type Inbox, openInbox } from "../flow/inbox.ts";
import { type FORM, formFor } from "../flow/jobs.ts";
import { type Bot, keyOf, ReplyTarget } from "../platform.ts";
import { checkSlackAccount, clientOptions, slackAccountOf, socketOptions } from "./account.ts";
import { slackClients } from "./clients.ts";
import { FORM_ID, formView, LINK_ACTION, typedText } from "./format.ts";
import { watchMembers } from "./members.ts";
import { slackPlatform } from "./platform.ts";

const VOTES = new Map<string, Feedback["vote"]>([
  ["+1", "up"],
  ["thumbsup", "up"],
  ["-1", "down"],
  ["thumbsdown", "down"],
]);
const TYPED_SUBTYPES = [undefined, "file_share", "thread_broadcast"];

/**
 * Slack sends an event again unless it is acknowledged, so that is done once the event is queued, and a crash loses
 * nothing. A command, a button or a form comes only once and fails after three seconds, so it is acknowledged first.
 */
class QueueingApp extends App {
  override async processEvent(event: ReceiverEvent): Promise<void> {
    const comesAgain = event.body.type === "event_callback";
    if (!comesAgain) await event.ack();
    await super.processEvent({ ...event, ack: async () => undefined });
    if (comesAgain) await event.ack();
  }
}

function hearMessages(app: App, inbox: Inbox, botUserId: string | undefined): void {
  function hear(
    { user = "", channel, ts, thread_ts: thread, text = "" }: types.GenericMessageEvent | types.AppMentionEvent,
    direct: boolean,
  ) {
    const typed = typedText(text.replace(new RegExp(`<@${botUserId}(\\|[^>]*)?>:?`, "g"), ""));
    const origin = { account: user, channel, thread, direct };
    return inbox.receive(keyOf("slack", channel, ts), { kind: "message", text: typed, origin });
  }
  app.event("message", async ({ event }) => {
    if (event.channel_type === "im" && TYPED_SUBTYPES.includes(event.subtype) && !("bot_id" in event && event.bot_id))
      await hear(event as types.GenericMessageEvent, true);
  });
  app.event("app_mention", async ({ event }) => {
    if (!event.bot_id) await hear(event, false);
  });
  // The queue remembers a key for a week, so most openings of the messages end there.
  app.event("app_home_opened", ({ event: { user: account, channel, tab, event_ts } }) =>
    tab === "home"
      ? inbox.receive(`slack:home:${account}:${event_ts}`, {
          kind: "message",
          text: "help",
          origin: { account, home: true },
        })
      : inbox.receive(`slack:welcome:${account}`, { kind: "welcome", origin: { account, channel, direct: true } }),
  );
  // Only older apps have the assistant pane. Its questions arrive as threads of the direct messages.
  app.event("assistant_thread_started", ({ event: { assistant_thread } }) => {
    const { user_id: account, channel_id: channel, thread_ts: thread } = assistant_thread;
    const origin = { account, channel, thread, direct: true };
    return inbox.receive(`${keyOf("slack", channel, thread)}:opened`, { kind: "message", text: "help", origin });
  });
  // The channel of a slash command may be the direct messages with someone else, so it never counts as the bot's own.
  app.command(/./, ({ command: { user_id: account, channel_id: channel, response_url: token, trigger_id, text } }) =>
    inbox.receive(keyOf("slack", channel, trigger_id), {
      kind: "message",
      text: typedText(text),
      origin: { account, channel, token },
    }),
  );
}

function hearVotesAndPresses(app: App, inbox: Inbox, botUserId: string | undefined): void {
  for (const type of ["reaction_added", "reaction_removed"] as const) {
    app.event(type, async ({ event: { reaction, item, item_user, user, event_ts } }) => {
      const vote = VOTES.get(reaction.replace(/::skin-tone-\d$/, ""));
      if (!vote || item_user !== botUserId) return;
      const messageKey = keyOf("slack", item.channel, item.ts);
      const takenBack = type === "reaction_removed";
      const origin = { account: user, source: { channel: item.channel, id: item.ts } };
      await inbox.receive(`${messageKey}:${user}:${event_ts}`, {
        kind: "reaction",
        messageKey,
        vote,
        takenBack,
        origin,
      });
    });
  }

  app.action<BlockAction<ButtonAction | OverflowAction>>(/./, async ({ body, action: pressed, client }) => {
    const action = pressed.type === "overflow" ? pressed.selected_option.value : pressed.action_id;
    if (action === LINK_ACTION) return;
    const { user, container, message, response_url: token, trigger_id } = body;
    // A press on the Home tab has no channel.
    const { channel_id: channel, message_ts: id, thread_ts: thread = message?.thread_ts, is_ephemeral } = container;
    // The bot's lasting messages with buttons are all in its own direct messages.
    const place = channel && { channel, thread, direct: !is_ephemeral, token, source: { channel, id } };
    const origin: ReplyTarget = { account: user.id, ...place };
    const key = `${keyOf("slack", channel, pressed.action_ts)}:${user.id}`;
    const answerId = formFor(action);
    if (answerId) await client.views.open({ trigger_id, view: formView(JSON.stringify({ answerId, origin })) });
    else await inbox.receive(key, { kind: "press", action, origin });
  });

  app.view(FORM_ID, ({ body, view }) => {
    const { answerId, origin } = JSON.parse(view.private_metadata);
    const typed = (field: keyof typeof FORM.fields): string => view.state.values[field]?.[field]?.value ?? "";
    return inbox.receive(`slack:form:${view.id}`, {
      kind: "form",
      answerId,
      reason: typed("reason"),
      correction: typed("correction"),
      origin: ReplyTarget.parse({ ...origin, account: body.user.id }),
    });
  });
}

export const checkAccount: Bot["checkAccount"] = (settings) => checkSlackAccount(slackAccountOf(settings));

export async function startBot(settings: Settings, address: ApiAddress, log: Logger): Promise<() => Promise<unknown>> {
  const account = slackAccountOf(settings);
  const identity = await checkSlackAccount(account);
  const { botId, botUserId, shortfall } = identity;
  if (shortfall) log.warn(shortfall);
  const { botToken: token, transport } = account;
  const isSocket = "appToken" in transport;
  const app = new QueueingApp({
    token,
    botId,
    botUserId,
    clientOptions: clientOptions(account),
    logLevel: LogLevel.ERROR,
    ...(isSocket
      ? { appToken: transport.appToken, socketMode: true, installerOptions: { clientOptions: socketOptions(account) } }
      : { signingSecret: transport.signingSecret }),
  });
  const clients = slackClients(account);
  const members = watchMembers(clients, identity, new Connection(address), log);
  const inbox = openInbox(slackPlatform(clients, members), address, log);
  hearMessages(app, inbox, botUserId);
  hearVotesAndPresses(app, inbox, botUserId);
  app.event("user_change", ({ event: { user } }) => members.changed(user));
  app.error(async (error) => log.error({ cause: error.message }, "Slack event failed"));

  await (isSocket ? app.start() : app.start({ host: transport.host, port: transport.port })).catch(async (error) => {
    members.stop();
    await inbox.stop();
    throw error;
  });
  return async () => {
    members.stop();
    await app.stop();
    await inbox.stop();
  };
}
