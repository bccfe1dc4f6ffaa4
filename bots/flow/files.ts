// A mail's original and its attachments, sent as files to the person who asks for them.
import libmime from "libmime";
import { PostbagError } from "../../core/errors.ts";
import type { MessageView } from "../../core/mail-schemas.ts";
import { path } from "../api/connection.ts";
import { noLongerYours } from "../api/person.ts";
import { type Button, clip } from "../card.ts";
import type { JobContext, Presses } from "./context.ts";

const MAX_ATTACHMENT_BUTTONS = 9;
const MAX_LABEL_CHARACTERS = 50;
const DOWNLOAD_MS = 60_000;

export function downloadButtons({ id, hasOriginal, attachments }: MessageView): Button[] {
  if (!hasOriginal) return [];
  const attached = attachments.slice(0, MAX_ATTACHMENT_BUTTONS).map(({ name, type }, position) => ({
    // Slack counts a label's length after these characters are escaped.
    label: clip(`Download ${(name || type).replace(/[&<>\p{Cc}]/gu, " ")}`, MAX_LABEL_CHARACTERS),
    action: `download:${id}:${position}`,
  }));
  return [{ label: "Download the original", action: `download:${id}` }, ...attached];
}

/** Sends the attachment at `position` or, without one, the whole mail. */
async function download({ api, platform, origin, show }: JobContext, id = "", position?: string): Promise<void> {
  const route = position ? path`GET /v1/messages/${id}/attachments/${position}` : path`GET /v1/messages/${id}/original`;
  const { body, headers } = await api
    .send(route, undefined, { accept: "*/*", timeoutMs: DOWNLOAD_MS })
    .catch(noLongerYours("mail"));
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > platform.maxFileBytes)
      throw new PostbagError(
        "invalid",
        `That file is over the ${platform.maxFileBytes / 2 ** 20} MB that I can send here. You can download it in the web app. For a link, send: web`,
      );
    chunks.push(chunk);
  }
  if (!size) throw new PostbagError("invalid", "That file is empty.");
  const name = libmime.parseHeaderValue(headers.get("content-disposition") ?? "").params.filename ?? "download";
  await platform.sendFile(origin, { name, bytes: Buffer.concat(chunks) });
  if (!origin.direct && !platform.needsTokenReply) await show({ text: "The file is in our direct messages." });
}

export const FILE_PRESSES: Presses = { download };
