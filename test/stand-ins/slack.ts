// Slack's servers, as far as a bot meets them. What Slack would refuse or act on lands in `violations`.
import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import express from "express";
import { WebSocketServer } from "ws";
import { parse } from "yaml";
import { packagePath } from "../../core/package.ts";
import { buttonOn, CHANNELS, formOf, listen, rateLimiter, write } from "./chat.ts";

const MANIFEST = parse(readFileSync(packagePath("deploy/slack-manifest.yml"), "utf8"));
const SCOPE_OF = {
  "chat.postMessage": "chat:write",
  "chat.postEphemeral": "chat:write",
  "chat.update": "chat:write",
  "conversations.info": "channels:read",
  "files.getUploadURLExternal": "files:write",
  "files.completeUploadExternal": "files:write",
  "users.info": "users:read",
  "users.list": "users:read",
  "users.lookupByEmail": "users:read.email",
  "message.im": "im:history",
  app_mention: "app_mentions:read",
  assistant_thread_started: "assistant:write",
  reaction_added: "reactions:read",
  reaction_removed: "reactions:read",
  user_change: "users:read",
};
const RATES = {
  "chat.postMessage": { burst: 5, perSecond: 1 },
  "chat.update": { burst: 50, perSecond: 50 / 60 },
  "chat.postEphemeral": { burst: 100, perSecond: 100 / 60 },
  "conversations.info": { burst: 50, perSecond: 50 / 60 },
  "users.info": { burst: 100, perSecond: 100 / 60 },
  "users.list": { burst: 20, perSecond: 20 / 60 },
};
/** What Slack refuses in the manifest of a new app. */
const CLOSED_FEATURES = ["assistant_view"];
const THUMBS = { "👍": "+1", "👍🏽": "thumbsup::skin-tone-4", "👎": "-1", "👎🏿": "thumbsdown::skin-tone-6" };
const ACKNOWLEDGE_MS = 3000;
const RESPONSE_URL_USES = 5;
const BOT = "UBOT";

const idOf = (who) => `U${who}`;
const textsIn = (block) => [block.text ?? [], (block.elements ?? []).filter(({ type }) => type !== "button")].flat();
const buttonsIn = (block) => [block.accessory ?? [], block.type === "actions" ? block.elements : []].flat();
const unescaped = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
const asSent = (text) =>
  text
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replace(/[\w.]+@[\w.]+/g, "<mailto:$&|$&>");

const contentOf = ({ blocks }) => ({
  text: blocks
    .flatMap(textsIn)
    .map((each) => each.elements?.map(({ text, url }) => text ?? url).join("") ?? unescaped(each.text))
    .join("\n"),
  links: blocks.flatMap(textsIn).flatMap(({ elements = [] }) => elements.flatMap(({ url }) => url ?? [])),
  buttons: blocks.flatMap(buttonsIn).map(({ text, action_id, url }) => ({ label: text.text, action: action_id, url })),
});

function faultsOf(method, { text = "", blocks, unfurl_links, unfurl_media }) {
  const texts = blocks.filter(({ type }) => type !== "rich_text").flatMap(textsIn);
  return [
    text.length > (method === "chat.update" ? 4000 : 40_000) && "msg_too_long",
    (blocks.length > 50 || texts.some((each) => !each.text || each.text.length > 3000)) && "invalid_blocks",
    blocks.flatMap(buttonsIn).some(({ action_id, text }) => action_id.length > 255 || text.text.length > 75) &&
      "invalid_blocks",
    blocks.some(({ type, elements }) => type === "actions" && elements.length > 25) && "invalid_blocks",
    texts.some(({ type }) => type !== "plain_text") && "formatting_on",
    [text, ...texts.map((each) => each.text)].some((each) => /[<>]/.test(each)) && "live_ping_or_link",
    method !== "chat.update" && `${unfurl_links} ${unfurl_media}` !== "false false" && "unfurling_on",
  ].filter(Boolean);
}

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
    flags: {},
    external: ["partners"],
  };
  const [acknowledged, triggers, responders, forms, waitFor] = [
    new Set(),
    new Map(),
    new Map(),
    new Map(),
    rateLimiter(pace),
  ];
  const uploads = new Map();
  let clock = 0;
  // A home remembers the deliveries that it has had, so another stand-in must not repeat their times.
  const startedAt = Math.floor(Date.now() / 1000);
  const nextTs = () => `${startedAt}.${String(++clock).padStart(6, "0")}`;
  const channelId = (name) => (CHANNELS.includes(name) ? `C${name}` : `D${name}`);

  function add(channel, audience, call, more = {}) {
    if (slack.external.includes(channel.slice(1))) slack.violations.push("posted_to_external_channel");
    const message = { id: nextTs(), channel: channel.slice(1), audience, thread: call.thread_ts, ...more };
    slack.messages.push(write(message, contentOf(call)));
    return message;
  }
  const userOf = (who) => ({
    id: idOf(who),
    team_id: "T1",
    ...slack.flags[who],
    profile: slack.scopes.includes("users:read.email") ? { email: people[who] } : {},
  });

  const methods = {
    "auth.test": () => ({ team: "Corp", team_id: "T1", user_id: BOT, bot_id: "B1" }),
    "apps.connections.open": () => ({ url: `ws://${host}/socket` }),
    "users.info": ({ user }) => ({ user: userOf(user.slice(1)) }),
    "users.list"({ cursor = 0, limit }) {
      // Slack may give fewer than were asked for.
      const [names, end] = [Object.keys(people), Number(cursor) + Math.min(limit, 3)];
      const next_cursor = end < names.length ? `${end}` : "";
      return { members: names.slice(cursor, end).map(userOf), response_metadata: { next_cursor } };
    },
    "users.lookupByEmail"({ email }) {
      const who = Object.keys(people).find((name) => people[name].toLowerCase() === email);
      return who ? { user: userOf(who) } : { ok: false, error: "users_not_found" };
    },
    "conversations.info": ({ channel }) =>
      channel.startsWith("C")
        ? { channel: { is_ext_shared: slack.external.includes(channel.slice(1)) } }
        : { ok: false, error: "missing_scope" },
    "chat.postMessage"(call) {
      const channel = call.channel.replace(/^U/, "D");
      if (channel === "Clocked") return { ok: false, error: "not_in_channel" };
      const { id: ts } = add(channel, channel.startsWith("D") ? channel.slice(1) : "everyone", call);
      // Slack tells a bot of its own messages too.
      if (channel.startsWith("D"))
        void event({ type: "message", channel_type: "im", user: BOT, bot_id: "B1", channel, ts, text: call.text });
      return { ts, channel };
    },
    "chat.postEphemeral": (call) => ({
      message_ts: add(call.channel, call.user.slice(1), call, { ephemeral: true }).id,
    }),
    "chat.update"(call) {
      const message = slack.messages.findLast(({ id, ephemeral }) => id === call.ts && !ephemeral);
      return message ? { ts: write(message, contentOf(call)).id } : { ok: false, error: "message_not_found" };
    },
    "files.getUploadURLExternal"({ filename, length }) {
      if (!(length > 0)) return { ok: false, error: "missing_argument" };
      const file_id = `F${nextTs()}`;
      uploads.set(file_id, { name: filename, length: Number(length) });
      return { file_id, upload_url: `http://${host}/upload/${file_id}` };
    },
    "files.completeUploadExternal"({ files, channel_id }) {
      // Unlike a message, a file cannot be sent to a user's id.
      if (!/^[CD]/.test(channel_id)) return { ok: false, error: "invalid_arguments" };
      const { name, length, bytes } = uploads.get(JSON.parse(files)[0].id);
      if (bytes?.length !== length) return { ok: false, error: "file_not_found" };
      slack.files.push({ name, bytes, audience: channel_id.startsWith("D") ? channel_id.slice(1) : "everyone" });
      return { files: [] };
    },
    "views.open"({ trigger_id, view }) {
      const { who, at = 0 } = triggers.get(trigger_id) ?? {};
      if (Date.now() - at > ACKNOWLEDGE_MS) return { ok: false, error: "expired_trigger_id" };
      forms.set(who, { ...JSON.parse(view), id: `V${nextTs()}` });
      return {};
    },
  };

  const app = express().use(express.urlencoded({ limit: "1mb" }), express.json({ limit: "1mb" }));
  app.use((request, _response, next) => (slack.offline && ++slack.droppedCalls ? request.socket.destroy() : next()));
  app.post("/upload/:id", async (request, response) => {
    uploads.get(request.params.id).bytes = (await formOf(request)).file.bytes;
    response.send("OK");
  });
  app.post("/api/:method", (request, response) => {
    const { method } = request.params;
    const { blocks, token = request.get("authorization")?.slice("Bearer ".length), ...fields } = request.body ?? {};
    const call = { ...fields, blocks: blocks && JSON.parse(blocks) };
    const refuse = (error) => response.json({ ok: false, error });
    if (token !== (method === "apps.connections.open" ? "xapp-test" : "xoxb-test")) return refuse("invalid_auth");
    if (!methods[method]) return refuse("unknown_method");
    if (SCOPE_OF[method] && !slack.scopes.includes(SCOPE_OF[method])) return refuse("missing_scope");
    const wait = RATES[method] && waitFor(method === "chat.postMessage" ? call.channel : method, RATES[method]);
    if (wait && ++slack.limited)
      return response
        .status(429)
        .set("retry-after", `${Math.ceil(wait)}`)
        .json({ ok: false, error: "ratelimited" });
    const faults = blocks ? faultsOf(method, call) : [];
    slack.violations.push(...faults);
    if (faults.length) return refuse(faults[0]);
    response.set("x-oauth-scopes", slack.scopes.join(",")).json({ ok: true, ...methods[method](call) });
  });
  app.post("/respond/:id", ({ params, body }, response) => {
    const responder = responders.get(params.id);
    if (++responder.uses > RESPONSE_URL_USES) return response.status(404).send("used_url");
    slack.violations.push(...faultsOf("response", body));
    // After a press, the original is the message with the button.
    const original = responder.pressed ?? responder.own;
    if (body.replace_original && original) write(original, contentOf(body));
    else
      responder.own = add(responder.channel, body.response_type === "in_channel" ? "everyone" : responder.who, body, {
        ephemeral: true,
      });
    response.send("ok");
  });
  const { server, host } = await listen(app);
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
    if (!slack.events.includes(name) || !slack.scopes.includes(SCOPE_OF[name])) return undefined;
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
    mention: (who, channel, text) =>
      event({
        type: "app_mention",
        channel: channelId(channel),
        user: idOf(who),
        text: `<@${BOT}> ${asSent(text)}`,
        ts: nextTs(),
      }),
    slash: (who, channel, text) =>
      sent("slash_commands", {
        command: MANIFEST.features.slash_commands[0].command,
        team_id: "T1",
        user_id: idOf(who),
        channel_id: channelId(channel),
        text: asSent(text),
        ...interaction(who, channelId(channel)),
      }),
    press: (who, message, label) =>
      sent("interactive", {
        type: "block_actions",
        team: { id: "T1" },
        user: { id: idOf(who) },
        container: { channel_id: channelId(message.channel), is_ephemeral: !!message.ephemeral },
        ...(!message.ephemeral && { message: { ts: message.id, thread_ts: message.thread } }),
        actions: [{ type: "button", action_id: buttonOn(message, label), action_ts: nextTs() }],
        ...interaction(who, channelId(message.channel), message),
      }),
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
