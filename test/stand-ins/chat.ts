// What the Slack and Discord stand-ins share. Both keep `messages` in one form, so that one suite can read either:
// `audience` is the person who alone sees it, or "everyone"; `text` is what they read, and `history` what they read before.
import { once } from "node:events";
import { buffer } from "node:stream/consumers";

export const CHANNELS = ["general", "partners", "locked"];

export async function listen(app) {
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  return { server, host: `127.0.0.1:${server.address().port}` };
}

/** Token buckets. Returns the seconds to wait, or 0 if the call may pass. `pace` multiplies every limit. */
export function rateLimiter(pace) {
  const buckets = new Map();
  return (key, { burst, perSecond }) => {
    const { tokens, at } = buckets.get(key) ?? { tokens: burst * pace, at: Date.now() };
    const left = Math.min(burst * pace, tokens + ((Date.now() - at) / 1000) * perSecond * pace);
    buckets.set(key, { tokens: left >= 1 ? left - 1 : left, at: Date.now() });
    return left >= 1 ? 0 : (1 - left) / (perSecond * pace);
  };
}

export function write(message, { text, links, buttons }) {
  message.createdAt ??= performance.now();
  message.history = [...(message.history ?? []), text];
  return Object.assign(message, { text, links, buttons, changedAt: performance.now() });
}

/** `line` picks among the lines of a list, each of which has a button of that label or an entry in such a menu. */
export function buttonOn(message, label, line = "") {
  const button = message.buttons.find((each) => each.label.includes(label) && (each.line ?? "").includes(line));
  if (!button) throw new Error(`There is no "${label}" button on: ${message.text}`);
  return button;
}

/** The first file of a multipart request, and its JSON part if it has one. */
export async function formOf(request) {
  const form = await new Response(await buffer(request), {
    headers: { "content-type": request.get("content-type") },
  }).formData();
  const file = [...form.values()].find((part) => typeof part !== "string");
  const bytes = Buffer.from(await file.arrayBuffer());
  return { file: { name: file.name, bytes }, json: JSON.parse(form.get("payload_json") ?? "{}") };
}
