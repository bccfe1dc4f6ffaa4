// Discord's servers, as far as a bot meets them. What Discord would refuse or act on lands in `violations`.
import express from "express";
import { WebSocketServer } from "ws";
import { buttonOn, CHANNELS, formOf, listen, rateLimiter, write } from "./chat.ts";
import { contentOf, faultsOf } from "./discord-messages.ts";

const [BOT, GUILD, OTHER_GUILD] = ["900001", "800001", "800002"];
const BOT_ROLE = "700001";
const TOKEN = "discord-test-token";
const INTENTS = { guilds: 1, guildMessages: 1 << 9, directMessages: 1 << 12, directReactions: 1 << 13 };
const PRIVILEGED_INTENTS = (1 << 1) | (1 << 8) | (1 << 15);
const CHANNEL_RATE = { burst: 5, perSecond: 1 };
const GLOBAL_RATE = { burst: 50, perSecond: 50 };
/** Discord does not publish this limit. */
const OPENING_RATE = { burst: 3, perSecond: 0.2 };
const MAX_FILE_BYTES = 10 * 2 ** 20;
const DEFER_MS = 3000;
const EPHEMERAL = 64;

/** `people` are names. They are members of the company's server, unless they are removed. */
export async function startDiscord(people, { pace = 1 } = {}) {
  const discord = {
    name: "discord",
    messages: [],
    violations: [],
    limited: 0,
    commands: [],
    files: [],
    openedDms: 0,
    closedDms: [],
    /** So many of the next posts arrive, but their replies do not. */
    lostReplies: 0,
    permissions: "274877926400",
    invited: true,
  };
  const members = new Set(people);
  const [interactions, forms, typed, sessions, waitFor] = [new Map(), new Map(), [], new Map(), rateLimiter(pace)];
  let clock = 0;
  const nextId = () => `${5_000_000 + ++clock}`;
  const idOf = (who) => `${100_000 + people.indexOf(who)}`;
  const places = [...CHANNELS, ...people];
  const channelId = (name) => `${200_000 + places.indexOf(name)}`;
  const nameOf = (channel) => places[channel - 200_000];
  const guildOf = (name) => (name === "partners" ? OTHER_GUILD : CHANNELS.includes(name) ? GUILD : undefined);
  const userOf = (who) => ({ id: idOf(who), username: who });
  const messageOf = (id) => discord.messages.findLast((each) => each.id === id);
  const botUser = { id: BOT, username: "Postbag", bot: true };

  function dispatch(t, d, intent = 0) {
    // One session gets each event, as with one shard.
    const session = [...sessions.values()].at(-1);
    if (!session || (intent && !(session.intents & intent))) return;
    const packet = JSON.stringify({ op: 0, t, d, s: session.packets.length + 1 });
    session.packets.push(packet);
    session.socket.send(packet);
  }

  const api = express.Router();
  const fail = (response, status, code, message) => response.status(status).json({ code, message });
  const checked = ({ body }, response, next) => {
    discord.violations.push(...faultsOf(body));
    return faultsOf(body).length ? fail(response, 400, 50035, "Invalid Form Body") : next();
  };
  const limited = (keyOf, rate) => (request, response, next) => {
    const wait = waitFor(keyOf(request), rate);
    if (!wait) return next();
    discord.limited++;
    response.status(429).set("retry-after", `${wait}`).json({ retry_after: wait });
  };

  api.post("/interactions/:id/:token/callback", ({ params, body: { type, data } }, response) => {
    const interaction = interactions.get(params.token);
    if (interaction.answered) return fail(response, 400, 40060, "Interaction has already been acknowledged.");
    if (Date.now() - interaction.at > DEFER_MS) return fail(response, 404, 10062, "Unknown interaction");
    // A deferred reply is a new message. After a deferred update, the original is the message that was pressed.
    Object.assign(interaction, { answered: true, deferred: type === 5 || type === 6, flags: data?.flags });
    if (type === 6) interaction.reply = interaction.pressed;
    if (type === 9) forms.set(interaction.who, { ...data, channel: interaction.channel });
    response.status(204).end();
  });
  const uploading = (audienceOf) => async (request, response, next) => {
    if (!request.is("multipart")) return next();
    const { file, json } = await formOf(request);
    if (file.bytes.length > MAX_FILE_BYTES) return fail(response, 413, 40005, "Request entity too large");
    discord.files.push({ ...file, audience: audienceOf(request.params, json) });
    response.json({ id: nextId() });
  };
  const audienceOf = ({ token }, { flags }) => (flags & EPHEMERAL ? interactions.get(token).who : "everyone");
  function addReply(params, given) {
    const { channel } = interactions.get(params.token);
    const reply = { id: nextId(), channel, audience: audienceOf(params, given), ephemeral: true };
    discord.messages.push(reply);
    return reply;
  }
  api.use("/webhooks/:app/:token", ({ params }, response, next) =>
    interactions.get(params.token).deferred ? next() : fail(response, 404, 10015, "Unknown Webhook"),
  );
  api.post("/webhooks/:app/:token", uploading(audienceOf), checked, ({ params, body }, response) =>
    response.json({ id: write(addReply(params, body), contentOf(body)).id }),
  );
  api.patch("/webhooks/:app/:token/messages/:id", checked, ({ params, body }, response) => {
    const interaction = interactions.get(params.token);
    if (params.id === "@original") interaction.reply ??= addReply(params, interaction);
    const reply = params.id === "@original" ? interaction.reply : messageOf(params.id);
    response.json({ id: write(reply, contentOf(body)).id });
  });
  api.use((request, response, next) =>
    request.get("authorization") === `Bot ${TOKEN}` ? next() : fail(response, 401, 0, "401: Unauthorized"),
  );
  api.use(limited(() => "global", GLOBAL_RATE));
  api.get("/applications/:me", (_request, response) =>
    response.json({ id: BOT, bot: botUser, interactions_endpoint_url: discord.endpoint }),
  );
  api.post("/applications/:id/commands", ({ body }, response) => response.json(discord.commands.push(body) && body));
  api.get("/gateway/bot", (_request, response) =>
    response.json({
      url: `ws://${host}`,
      shards: 1,
      session_start_limit: { total: 1000, remaining: 1000, reset_after: 1, max_concurrency: 1 },
    }),
  );
  api.get("/guilds/:id", ({ params: { id } }, response) =>
    id === GUILD && discord.invited
      ? response.json({
          id,
          name: "Corp",
          roles: [
            { id, permissions: discord.permissions },
            { id: BOT_ROLE, permissions: "0", tags: { bot_id: BOT } },
          ],
        })
      : fail(response, 404, 10004, "Unknown Guild"),
  );
  api.get("/guilds/:guild/members/:id", ({ params: { id } }, response) =>
    id === BOT || members.has(people[id - 100_000])
      ? response.json({ roles: [], user: { id, username: people[id - 100_000] } })
      : fail(response, 404, 10007, "Unknown Member"),
  );
  api.post("/users/:me/channels", ({ body }, response) => {
    discord.openedDms++;
    if (!waitFor("opening", OPENING_RATE))
      return response.json({ id: channelId(people[body.recipient_id - 100_000]), type: 1 });
    discord.violations.push("opened_dms_too_fast");
    fail(response, 400, 40003, "You are opening direct messages too fast");
  });
  api.get("/channels/:id", ({ params: { id } }, response) => response.json({ id, guild_id: guildOf(nameOf(id)) }));
  api.get("/channels/:id/messages", ({ params, query }, response) =>
    response.json(
      typed
        .filter(({ channel_id }) => channel_id === params.id)
        .slice(-query.limit)
        .reverse(),
    ),
  );
  const perChannel = limited(({ method, params }) => `${method} ${params.id}`, CHANNEL_RATE);
  api.post(
    "/channels/:id/messages",
    uploading(({ id }) => (guildOf(nameOf(id)) ? "everyone" : nameOf(id))),
  );
  api.post("/channels/:id/messages", perChannel, checked, ({ params, body }, response) => {
    const channel = nameOf(params.id);
    if (channel === "locked") return fail(response, 403, 50013, "Missing Permissions");
    if (discord.closedDms.includes(channel)) return fail(response, 403, 50007, "Cannot send messages to this user");
    if (channel === "partners") discord.violations.push("posted_to_external_channel");
    const first = body.enforce_nonce && discord.messages.findLast(({ nonce }) => nonce === body.nonce);
    if (first) return response.json({ id: first.id });
    const message = { id: nextId(), channel, audience: guildOf(channel) ? "everyone" : channel, nonce: body.nonce };
    discord.messages.push(write(message, contentOf(body)));
    // Discord tells a bot of its own messages too.
    dispatch("MESSAGE_CREATE", {
      id: message.id,
      type: 0,
      channel_id: params.id,
      guild_id: guildOf(channel),
      author: botUser,
      content: "",
    });
    if (discord.lostReplies && discord.lostReplies--) return response.socket.destroy();
    response.json({ id: message.id });
  });
  api.get("/channels/:id/messages/:message", ({ params }, response) => {
    const components = messageOf(params.message)?.buttons.map(({ action }) => ({ type: 2, custom_id: action }));
    response.json({ components: [{ type: 1, components: components ?? [] }] });
  });
  api.patch("/channels/:id/messages/:message", perChannel, checked, ({ params, body }, response) => {
    const message = messageOf(params.message);
    return message
      ? response.json({ id: write(message, contentOf(body)).id })
      : fail(response, 404, 10008, "Unknown Message");
  });

  const { server, host } = await listen(
    express()
      .use(express.json({ limit: "1mb" }))
      .use("/api/v10", api),
  );
  const sockets = new WebSocketServer({ server }).on("connection", (socket) => {
    socket.on("error", () => undefined).send(JSON.stringify({ op: 10, d: { heartbeat_interval: 40_000 } }));
    socket.on("message", (data) => {
      const { op, d } = JSON.parse(data);
      if (op === 1) socket.send(JSON.stringify({ op: 11 }));
      if (op === 6) {
        for (const packet of Object.assign(sessions.get(d.session_id), { socket }).packets.slice(d.seq))
          socket.send(packet);
        dispatch("RESUMED", {});
      }
      if (op !== 2) return;
      if (d.token !== TOKEN) return socket.close(4004);
      if (d.intents & PRIVILEGED_INTENTS || discord.refusesIntents) return socket.close(4014);
      const session_id = nextId();
      sessions.set(session_id, { socket, intents: d.intents, packets: [] });
      dispatch("READY", {
        session_id,
        resume_gateway_url: `ws://${host}`,
        user: botUser,
        application: { id: BOT, flags: 0 },
        guilds: [],
      });
    });
  });

  function sent(t, d, intent) {
    dispatch(t, d, intent);
    return { id: d.id, again: () => dispatch(t, d, intent) };
  }
  function message(who, channel, content, more = {}) {
    const guild_id = guildOf(channel);
    const d = {
      id: nextId(),
      type: 0,
      channel_id: channelId(channel),
      guild_id,
      author: userOf(who),
      // Without the privileged intent, a bot gets the text only of direct messages and of those that mention it.
      content: !guild_id || content.includes(`<@${BOT}>`) ? content : "",
      mention_roles: [...content.matchAll(/<@&(\d+)>/g)].map(([, id]) => id),
      timestamp: new Date().toISOString(),
      ...more,
    };
    typed.push(d);
    return sent("MESSAGE_CREATE", d, guild_id ? INTENTS.guildMessages : INTENTS.directMessages);
  }
  function interaction(who, channel, type, data, more = {}) {
    const [id, guild_id] = [nextId(), guildOf(channel)];
    interactions.set(`token${id}`, { who, channel, at: Date.now(), pressed: messageOf(more.message?.id) });
    const by = guild_id
      ? { guild_id, member: { user: userOf(who), roles: [], permissions: "0" } }
      : { user: userOf(who) };
    const place = { channel_id: channelId(channel), channel: { id: channelId(channel), type: guild_id ? 0 : 1 } };
    const rest = {
      application_id: BOT,
      version: 1,
      app_permissions: "0",
      entitlements: [],
      authorizing_integration_owners: {},
    };
    return sent("INTERACTION_CREATE", { id, token: `token${id}`, type, data, ...by, ...place, ...rest, ...more });
  }

  return Object.assign(discord, {
    settings: { DISCORD_BOT_TOKEN: TOKEN, DISCORD_GUILD_ID: GUILD, DISCORD_API_URL: `http://${host}/api` },
    idOf,
    dm: (who, text, { thread } = {}) =>
      message(who, who, text, thread && { type: 19, message_reference: { message_id: thread } }),
    mention: (who, channel, text) => message(who, channel, `<@${BOT}> ${text}`),
    mentionRole: (who, channel, text, { role = BOT_ROLE, withText = false } = {}) =>
      message(who, channel, `<@&${role}> ${text}`, withText && { content: `<@&${role}> ${text}` }),
    slash(who, channel, value) {
      const [{ name, options }] = discord.commands;
      return interaction(who, channel, 2, {
        id: "1",
        type: 1,
        name,
        options: [{ type: 3, name: options[0].name, value }],
      });
    },
    press(who, { id, channel, ...rest }, label, line) {
      const { action, menu } = buttonOn(rest, label, line);
      const data = menu
        ? { component_type: 3, custom_id: menu, values: [action] }
        : { component_type: 2, custom_id: action };
      return interaction(who, channel, 3, data, { message: { id, channel_id: channelId(channel) } });
    },
    hasForm: (who) => forms.has(who),
    fillForm(who, values) {
      const { custom_id, components, channel } = forms.get(who);
      forms.delete(who);
      const filled = components.map(({ type, component }) => ({
        type,
        component: { ...component, value: values[component.custom_id] ?? "" },
      }));
      return interaction(who, channel, 5, { custom_id, components: filled });
    },
    react: (who, { id, channel }, name, added = true) =>
      sent(
        `MESSAGE_REACTION_${added ? "ADD" : "REMOVE"}`,
        { user_id: idOf(who), channel_id: channelId(channel), message_id: id, emoji: { id: null, name } },
        INTENTS.directReactions,
      ),
    add(who) {
      for (const names of [people, places]) names.push(who);
      members.add(who);
    },
    remove: (who) => members.delete(who),
    dropSockets() {
      for (const socket of sockets.clients) socket.terminate();
    },
    stop() {
      discord.dropSockets();
      server.close().closeAllConnections();
    },
  });
}
