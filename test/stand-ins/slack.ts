// Slack's servers, as far as a bot meets them. What Slack would refuse or act on lands in `violations`.
import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocketServer } from "ws";
import { parse } from "yaml";
import { packagePath } from "../../core/package.ts";
import { buttonOn, CHANNELS, listen } from "./chat.ts";
import { ACKNOWLEDGE_MS, BOT, slackApi } from "./slack-api.ts";

const MANIFEST = parse(readFileSync(packagePath("deploy/slack-manifest.yml"), "utf8"));
const SCOPE_OF = {
  "message.im": "im:history",
  app_mention: "app_mentions:read",
  assistant_thread_started: "assistant:write",
  reaction_added: "reactions:read",
  reaction_removed: "reactions:read",
  user_change: "users:read",
};
/** What Slack refuses in the manifest of a new app. */
const CLOSED_FEATURES = ["assistant_view"];
const THUMBS = { "👍": "+1", "👍🏽": "thumbsup::skin-tone-4", "👎": "-1", "👎🏿": "thumbsdown::skin-tone-6" };

const idOf = (who) => `U${who}`;
const asSent = (text) =>
  text
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replace(/[\w.]+@[\w.]+/g, "<mailto:$&|$&>");

/** `people` maps names to addresses. The app has the manifest's scopes and events, no more. */
export async function startSlack(people, { pace = 1 } = {}) {
  const closed = CLOSED_FEATURES.find((feature) => feature in MANIFEST.features);
  if (closed) throw new Error(`invalid_manifest: a new app cannot have ${closed}`);
  const slack = {
    name: "slack",
    messages: [],
    violations: [],
    limited: 0,
    scopes: [...MANIFEST.oauth_config.scopes.bot],
    events: [...MANIFEST.settings.event_subscriptions.bot_events],
    files: [],
    /** While this is set, no call gets through. */
    offline: false,
    droppedCalls: 0,
    /** The methods that are refused with 429, and for how many seconds. */
    retryAfter: {},
    /** So many of the next posts arrive, but their replies do not. */
    lostReplies: 0,
    uploadSeconds: 0,
    homes: {},
    flags: {},
    external: ["partners"],
  };
  const [acknowledged, triggers, responders, forms] = [new Set(), new Map(), new Map(), new Map()];
  let clock = 0;
  // A home remembers the deliveries that it has had, so another stand-in must not repeat their times.
  const startedAt = Math.floor(Date.now() / 1000);
  const nextTs = () => `${startedAt}.${String(++clock).padStart(6, "0")}`;
  const channelId = (name) => (CHANNELS.includes(name) ? `C${name}` : `D${name}`);

  const userOf = (who) => ({
    id: idOf(who),
    team_id: "T1",
    real_name: who,
    ...slack.flags[who],
    profile: slack.scopes.includes("users:read.email") ? { email: people[who] } : {},
  });

  const state = { triggers, responders, forms, nextTs, userOf };
  const { server, host } = await listen(slackApi(slack, state, { people, pace }));
  state.host = host;
  let deliveries = 0;
  const sockets = new WebSocketServer({ server }).on("connection", (socket) => {
    socket.on("message", (data) => acknowledged.add(JSON.parse(data).envelope_id)).on("error", () => undefined);
    socket.send(JSON.stringify({ type: "hello" }));
  });

  function overHttp(type, payload, { url, secret, timestamp = Math.floor(Date.now() / 1000) }) {
    const isJson = type === "events_api";
    const body = isJson
      ? JSON.stringify(payload)
      : `${new URLSearchParams(type === "interactive" ? { payload: JSON.stringify(payload) } : payload)}`;
    const headers = {
      "content-type": isJson ? "application/json" : "application/x-www-form-urlencoded",
      "x-slack-request-timestamp": `${timestamp}`,
      "x-slack-signature": `v0=${createHmac("sha256", secret).update(`v0:${timestamp}:${body}`).digest("hex")}`,
    };
    // A bot that has just stopped gives no status, which is no fault of Slack's.
    return fetch(url, { method: "POST", headers, body }).then(
      ({ status }) => status,
      () => undefined,
    );
  }

  /** Sends it until it is acknowledged. An event comes at most three more times, and anything else only once. */
  async function deliver(type, payload) {
    if (slack.http) return overHttp(type, payload, slack.http);
    for (let retry_attempt = 0; retry_attempt <= (type === "events_api" ? 3 : 0); retry_attempt++) {
      while (!sockets.clients.size && server.listening) await sleep(20);
      const envelope_id = nextTs();
      // Slack picks any of an app's connections.
      [...sockets.clients][deliveries++ % sockets.clients.size]?.send(
        JSON.stringify({ type, envelope_id, retry_attempt, payload }),
      );
      for (const giveUp = Date.now() + ACKNOWLEDGE_MS; Date.now() < giveUp; await sleep(5))
        if (acknowledged.has(envelope_id) || !server.listening) return;
    }
    slack.violations.push("never_acknowledged");
  }

  async function event(given) {
    const name = given.type === "message" ? `message.${given.channel_type}` : given.type;
    if (!slack.events.includes(name) || (SCOPE_OF[name] && !slack.scopes.includes(SCOPE_OF[name]))) return undefined;
    const payload = { type: "event_callback", team_id: "T1", event: { event_ts: nextTs(), ...given } };
    return { id: given.ts, status: await deliver("events_api", payload), again: () => deliver("events_api", payload) };
  }

  function interaction(who, channel, pressed) {
    const trigger_id = nextTs();
    triggers.set(trigger_id, { who, at: Date.now() });
    responders.set(trigger_id, { who, channel, pressed, uses: 0 });
    return { trigger_id, response_url: `http://${host}/respond/${trigger_id}` };
  }
  const sent = async (type, payload) => ({ status: await deliver(type, payload), again: () => deliver(type, payload) });

  return Object.assign(slack, {
    settings: { SLACK_BOT_TOKEN: "xoxb-test", SLACK_APP_TOKEN: "xapp-test", SLACK_API_URL: `http://${host}/api/` },
    event,
    dm: (who, text, { thread, ...more } = {}) =>
      event({
        type: "message",
        channel_type: "im",
        channel: `D${who}`,
        user: idOf(who),
        text: asSent(text),
        ts: nextTs(),
        thread_ts: thread,
        ...more,
      }),
    mention: (who, channel, text, { thread } = {}) =>
      event({
        type: "app_mention",
        channel: channelId(channel),
        user: idOf(who),
        text: `<@${BOT}> ${asSent(text)}`,
        ts: nextTs(),
        thread_ts: thread,
      }),
    open: (who, tab) => event({ type: "app_home_opened", user: idOf(who), channel: `D${who}`, tab }),
    slash: (who, channel, text) =>
      sent("slash_commands", {
        command: MANIFEST.features.slash_commands[0].command,
        team_id: "T1",
        user_id: idOf(who),
        channel_id: channelId(channel),
        text: asSent(text),
        ...interaction(who, channelId(channel)),
      }),
    press(who, message, label, line) {
      const { action, menu } = buttonOn(message, label, line);
      const pressed = menu
        ? { type: "overflow", action_id: menu, selected_option: { value: action } }
        : { type: "button", action_id: action };
      const { id, thread, ephemeral = false, isHome } = message;
      const channel_id = channelId(message.channel);
      const place = isHome
        ? { container: { type: "view" }, view: { type: "home" }, trigger_id: nextTs() }
        : {
            container: { channel_id, message_ts: id, thread_ts: thread, is_ephemeral: ephemeral },
            ...(!ephemeral && { message: { ts: id, thread_ts: thread } }),
            ...interaction(who, channel_id, message),
          };
      const actions = [{ ...pressed, action_ts: nextTs() }];
      return sent("interactive", {
        type: "block_actions",
        team: { id: "T1" },
        user: { id: idOf(who) },
        actions,
        ...place,
      });
    },
    hasForm: (who) => forms.has(who),
    fillForm(who, typed) {
      const view = forms.get(who);
      forms.delete(who);
      const values = Object.fromEntries(
        view.blocks.map(({ block_id, element }) => [
          block_id,
          { [element.action_id]: { value: typed[block_id] ?? null } },
        ]),
      );
      return sent("interactive", {
        type: "view_submission",
        team: { id: "T1" },
        user: { id: idOf(who) },
        view: { ...view, state: { values } },
      });
    },
    react: (who, message, emoji, added = true) =>
      event({
        type: added ? "reaction_added" : "reaction_removed",
        user: idOf(who),
        reaction: THUMBS[emoji] ?? "tada",
        item_user: BOT,
        item: { type: "message", channel: channelId(message.channel), ts: message.id },
      }),
    change(who, flags, inEvent = {}) {
      slack.flags[who] = flags;
      return event({ type: "user_change", user: { ...userOf(who), ...inEvent } });
    },
    remove: (who) => slack.change(who, { deleted: true }),
    dropSockets() {
      for (const socket of sockets.clients) socket.terminate();
    },
    stop() {
      slack.dropSockets();
      server.close().closeAllConnections();
    },
  });
}
