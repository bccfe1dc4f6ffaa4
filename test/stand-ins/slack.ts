// Slack's servers, as far as a bot in Socket Mode meets them. What Slack would refuse or act on lands in `violations`.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import express from "express";
import { WebSocketServer } from "ws";
import { parse } from "yaml";
import { packagePath } from "../../core/package.ts";

const MANIFEST = parse(readFileSync(packagePath("deploy/slack-manifest.yml"), "utf8"));
const SCOPE_OF = {
  "chat.postMessage": "chat:write",
  "chat.update": "chat:write",
  "users.info": "users:read",
  "message.im": "im:history",
  reaction_added: "reactions:read",
  reaction_removed: "reactions:read",
};
const TEXT_LIMITS = { "chat.postMessage": 40_000, "chat.update": 4000 };
const ACKNOWLEDGE_MS = 3000;
const BOT_USER = "UBOT";

function faultsOf(method, { text = "", blocks = [], unfurl_links, unfurl_media }) {
  const texts = blocks.flatMap((block) => block.text ?? block.elements ?? []);
  const formatted = [text, ...texts.filter(({ type }) => type === "mrkdwn").map((each) => each.text)];
  return [
    text.length > TEXT_LIMITS[method] && "msg_too_long",
    (blocks.length > 50 || texts.some((each) => !each.text || each.text.length > 3000)) && "invalid_blocks",
    formatted.some((each) => /<[!@#]|<\w+:/.test(each)) && "live_ping_or_link",
    method === "chat.postMessage" && (unfurl_links !== "false" || unfurl_media !== "false") && "unfurling_on",
  ].filter(Boolean);
}

/** `users` maps Slack ids to what users.info says of them. The app has the manifest's scopes and events, no more. */
export async function startSlack(users) {
  const slack = { messages: [], violations: [], scopes: [...MANIFEST.oauth_config.scopes.bot], rateLimitNext: false };
  const acknowledged = new Set();
  let clock = 0;
  const nextTs = () => `1700000000.${String(++clock).padStart(6, "0")}`;

  const methods = {
    "auth.test": () => ({ team: "Corp", team_id: "T1", user_id: BOT_USER, bot_id: "B1" }),
    "apps.connections.open": () => ({ url: `ws://127.0.0.1:${server.address().port}/socket` }),
    "users.info"({ user }) {
      const { email, ...flags } = users[user];
      return { user: { id: user, ...flags, profile: slack.scopes.includes("users:read.email") ? { email } : {} } };
    },
    "chat.postMessage"(message) {
      const posted = { ...message, ts: nextTs() };
      slack.messages.push(posted);
      // Slack tells a bot of its own messages too.
      void deliver({ type: "message", channel_type: "im", user: BOT_USER, bot_id: "B1", ...posted });
      return { ts: posted.ts, channel: posted.channel };
    },
    "chat.update"(message) {
      const posted = slack.messages.find(({ ts, channel }) => ts === message.ts && channel === message.channel);
      return posted ? { ts: Object.assign(posted, message).ts } : { ok: false, error: "message_not_found" };
    },
  };

  const app = express().use(express.urlencoded({ limit: "1mb" }));
  app.post("/api/:method", (request, response) => {
    const { method } = request.params;
    const { blocks, token = request.get("authorization")?.slice("Bearer ".length), ...fields } = request.body ?? {};
    const call = { ...fields, blocks: blocks && JSON.parse(blocks) };
    const refuse = (error) => response.json({ ok: false, error });
    if (token !== (method === "apps.connections.open" ? "xapp-test" : "xoxb-test")) return refuse("invalid_auth");
    if (!methods[method]) return refuse("unknown_method");
    if (SCOPE_OF[method] && !slack.scopes.includes(SCOPE_OF[method])) return refuse("missing_scope");
    if (method in TEXT_LIMITS) {
      if (slack.rateLimitNext) {
        slack.rateLimitNext = false;
        return response.status(429).set("retry-after", "1").json({ ok: false, error: "ratelimited" });
      }
      const faults = faultsOf(method, call);
      slack.violations.push(...faults);
      if (faults.length) return refuse(faults[0]);
    }
    response.set("x-oauth-scopes", slack.scopes.join(",")).json({ ok: true, ...methods[method](call) });
  });
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  const sockets = new WebSocketServer({ server }).on("connection", (socket) => {
    socket.on("message", (data) => acknowledged.add(JSON.parse(data).envelope_id));
    socket.send(JSON.stringify({ type: "hello" }));
  });

  /** Sends an event until it is acknowledged, at most three more times. */
  async function deliver(event) {
    const name = event.type === "message" ? `message.${event.channel_type}` : event.type;
    if (!MANIFEST.settings.event_subscriptions.bot_events.includes(name) || !slack.scopes.includes(SCOPE_OF[name]))
      return;
    for (let retry_attempt = 0; retry_attempt <= 3; retry_attempt++) {
      const envelope_id = nextTs();
      const payload = { type: "event_callback", team_id: "T1", event_id: `Ev${event.ts}`, event };
      [...sockets.clients].at(-1)?.send(JSON.stringify({ type: "events_api", envelope_id, retry_attempt, payload }));
      for (const giveUp = Date.now() + ACKNOWLEDGE_MS; Date.now() < giveUp; ) {
        if (acknowledged.has(envelope_id) || !server.listening) return;
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
    }
    slack.violations.push("never_acknowledged");
  }

  const apiUrl = `http://127.0.0.1:${server.address().port}/api/`;
  return Object.assign(slack, {
    account: { botToken: "xoxb-test", appToken: "xapp-test", apiUrl },
    settings: { SLACK_BOT_TOKEN: "xoxb-test", SLACK_APP_TOKEN: "xapp-test", SLACK_API_URL: apiUrl },
    deliver,
    async dm(user, text, more = {}) {
      const event = { type: "message", channel_type: "im", channel: `D${user}`, user, text, ts: nextTs(), ...more };
      await deliver(event);
      return event;
    },
    react: (type, user, reaction, { channel, ts }) =>
      deliver({ type, user, reaction, item_user: BOT_USER, item: { type: "message", channel, ts } }),
    stop() {
      for (const socket of sockets.clients) socket.terminate();
      server.close().closeAllConnections();
    },
  });
}

/** All that a person sees of a message. */
export const visibleText = (message) =>
  (message?.blocks ?? [])
    .flatMap((block) => block.text ?? block.elements ?? [])
    .map(({ text }) => text)
    .join("\n");
