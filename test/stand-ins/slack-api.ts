// Slack's Web API, and the addresses that it gives out for uploads and responses.
import { setTimeout as sleep } from "node:timers/promises";
import express from "express";
import { formOf, rateLimiter, write } from "./chat.ts";
import { contentOf, faultsOf } from "./slack-blocks.ts";

const SCOPE_OF = {
  "chat.postMessage": "chat:write",
  "chat.postEphemeral": "chat:write",
  "chat.update": "chat:write",
  "conversations.history": "im:history",
  "conversations.open": "im:write",
  "conversations.info": "channels:read",
  "files.getUploadURLExternal": "files:write",
  "files.completeUploadExternal": "files:write",
  "users.info": "users:read",
  "users.list": "users:read",
  "users.lookupByEmail": "users:read.email",
};
const RATES = {
  "chat.postMessage": { burst: 5, perSecond: 1 },
  "chat.update": { burst: 50, perSecond: 50 / 60 },
  "chat.postEphemeral": { burst: 100, perSecond: 100 / 60 },
  "conversations.info": { burst: 50, perSecond: 50 / 60 },
  "users.info": { burst: 100, perSecond: 100 / 60 },
  "users.lookupByEmail": { burst: 50, perSecond: 50 / 60 },
  "users.list": { burst: 20, perSecond: 20 / 60 },
};
const RESPONSE_URL_USES = 5;
export const ACKNOWLEDGE_MS = 3000;
export const BOT = "UBOT";

/** `slack` is what a test sees, and `state` what the API shares with the events. */
export function slackApi(slack, state, { people, pace }) {
  const { triggers, responders, forms, nextTs, userOf } = state;
  const [uploads, blocksOf, waitFor] = [new Map(), new WeakMap(), rateLimiter(pace)];

  function add(channel, audience, call, more = {}) {
    if (slack.external.includes(channel.slice(1))) slack.violations.push("posted_to_external_channel");
    const message = { id: nextTs(), channel: channel.slice(1), audience, thread: call.thread_ts, ...more };
    slack.messages.push(write(message, contentOf(call)));
    blocksOf.set(message, call.blocks);
    return message;
  }

  const methods = {
    "auth.test": () => ({ team: "Corp", team_id: "T1", user_id: BOT, bot_id: "B1" }),
    "apps.connections.open": () => ({ url: `ws://${state.host}/socket` }),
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
    "conversations.open": ({ users }) => ({ channel: { id: users.replace(/^U/, "D") } }),
    "conversations.history"({ channel, limit }) {
      const lasting = slack.messages.filter((each) => `D${each.channel}` === channel && !each.ephemeral);
      return { messages: lasting.slice(-limit).map((each) => ({ ts: each.id, blocks: blocksOf.get(each) })) };
    },
    "views.publish"({ user_id, blocks }) {
      slack.homes[user_id.slice(1)] = write({ isHome: true }, contentOf({ blocks }));
      return {};
    },
    "chat.postMessage"(call) {
      const channel = call.channel.replace(/^U/, "D");
      if (channel === "Clocked") return { ok: false, error: "not_in_channel" };
      const { id: ts } = add(channel, channel.startsWith("D") ? channel.slice(1) : "everyone", call);
      // Slack tells a bot of its own messages too.
      if (channel.startsWith("D"))
        void slack.event({
          type: "message",
          channel_type: "im",
          user: BOT,
          bot_id: "B1",
          channel,
          ts,
          text: call.text,
        });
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
      return { file_id, upload_url: `http://${state.host}/upload/${file_id}` };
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
    await sleep(1000 * slack.uploadSeconds);
    response.send("OK");
  });
  app.post("/api/:method", (request, response) => {
    const { method } = request.params;
    const { blocks, token = request.get("authorization")?.slice("Bearer ".length), ...fields } = request.body ?? {};
    const call = {
      ...fields,
      blocks: method === "views.publish" ? JSON.parse(fields.view).blocks : blocks && JSON.parse(blocks),
    };
    const refuse = (error) => response.json({ ok: false, error });
    if (token !== (method === "apps.connections.open" ? "xapp-test" : "xoxb-test")) return refuse("invalid_auth");
    if (!methods[method]) return refuse("unknown_method");
    if (SCOPE_OF[method] && !slack.scopes.includes(SCOPE_OF[method])) return refuse("missing_scope");
    const bucket = method === "chat.postMessage" ? call.channel : method;
    const wait = slack.retryAfter[method] ?? (RATES[method] && waitFor(bucket, RATES[method]));
    if (wait && ++slack.limited)
      return response
        .status(429)
        .set("retry-after", `${Math.ceil(wait)}`)
        .json({ ok: false, error: "ratelimited" });
    const faults = call.blocks ? faultsOf(method, call) : [];
    slack.violations.push(...faults);
    if (faults.length) return refuse(faults[0]);
    const reply = { ok: true, ...methods[method](call) };
    if (method === "chat.postMessage" && slack.lostReplies && slack.lostReplies--) return request.socket.destroy();
    response.set("x-oauth-scopes", slack.scopes.join(",")).json(reply);
  });
  app.post("/respond/:id", ({ params, body }, response) => {
    const responder = responders.get(params.id);
    if (++responder.uses > RESPONSE_URL_USES) return response.status(404).send("used_url");
    slack.violations.push(...faultsOf("response", body));
    // Only a pressed message can be replaced. A reply in a thread is for everyone there, whatever its type.
    const { who, channel, pressed } = responder;
    const isPublic = body.response_type === "in_channel" || body.thread_ts;
    if (body.replace_original && pressed)
      write(
        slack.messages.find(({ id }) => id === pressed.id),
        contentOf(body),
      );
    else add(channel, isPublic ? "everyone" : who, body, { ephemeral: !isPublic });
    response.send("ok");
  });
  return app;
}
