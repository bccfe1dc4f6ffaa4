// Originals, attachments and drafts, sent as files to the person who asks for them.
import libmime from "libmime";
import * as z from "zod";
import { FoundFile } from "../../core/assistant-schemas.ts";
import { PostbagError } from "../../core/errors.ts";
import type { MessageView } from "../../core/mail-schemas.ts";
import { Question } from "../../core/schemas.ts";
import { path } from "../api/connection.ts";
import { noLongerYours } from "../api/person.ts";
import { type Button, type Card, clip } from "../card.ts";
import { headingOf, openButton } from "./cards.ts";
import { type Command, checked, type JobContext, type Presses } from "./context.ts";

const MAX_ATTACHMENT_BUTTONS = 9;
const MAX_LABEL_CHARACTERS = 50;
const DOWNLOAD_MS = 60_000;

const downloadButton = (id: string, position: number, name: string): Button => ({
  // Slack counts a label's length after these characters are escaped.
  label: clip(`Download ${name.replace(/[&<>\p{Cc}]/gu, " ")}`, MAX_LABEL_CHARACTERS),
  action: `download:${id}:${position}`,
});

export function downloadButtons({ id, hasOriginal, attachments }: MessageView): Button[] {
  if (!hasOriginal) return [];
  const attached = attachments
    .slice(0, MAX_ATTACHMENT_BUTTONS)
    .map(({ name, type }, position) => downloadButton(id, position, name || type));
  return [{ label: "Download the original", action: `download:${id}` }, ...attached];
}

/** Whether files go to the direct messages, while the person is somewhere else. */
const goesElsewhere = ({ origin, platform }: JobContext): boolean =>
  Boolean(origin.channel) && !origin.direct && !platform.needsTokenReply;

const IN_DIRECT_MESSAGES = "The file is in our direct messages.";

/** Fetches a file from the API. The function that it returns sends the file to the person. */
async function fetchFile({ api, platform, origin }: JobContext, request: string, json?: object) {
  const { body, headers } = await api
    .send(request, json, { accept: "*/*", timeoutMs: DOWNLOAD_MS })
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
  return () => platform.sendFile(origin, { name, bytes: Buffer.concat(chunks) });
}

/** Shows a card, and sends after it the file that a request to the API returns. */
export async function showWithFile(
  context: JobContext,
  card: Card,
  request: string,
  json?: object,
): Promise<undefined> {
  const send = await fetchFile(context, request, json);
  const showWith = (note: string) =>
    context.show({ ...card, quotes: [...(card.quotes ?? []), { heading: note, text: "" }] });
  await (goesElsewhere(context) ? showWith(IN_DIRECT_MESSAGES) : context.show(card));
  // A draft's text is of use also without its file.
  await send().catch((error) =>
    error instanceof PostbagError ? showWith(`⚠️ ${error.message}`) : Promise.reject(error),
  );
}

export async function sendFound(context: JobContext, { name, position, mail }: FoundFile): Promise<undefined> {
  const quotes = [{ heading: headingOf(mail, await context.api.timeZone()), text: "" }];
  const card = { text: `Here is ${name}, from this mail:`, quotes, buttons: [openButton(mail.id)] };
  return showWithFile(context, card, path`GET /v1/messages/${mail.id}/attachments/${position}`);
}

/** The search always finds something, so a file is sent at once only if its name has all of the words. */
async function findFile(context: JobContext, typed = ""): Promise<Card | undefined> {
  const { api } = context;
  const query = checked(Question, typed, "Your search");
  const { files } = await api.read(z.object({ files: z.array(FoundFile) }), path`GET /v1/files?q=${query}`);
  const words = query.toLowerCase().split(/\s+/);
  const [named, ...alike] = files.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
  if (named && !alike.length) return sendFound(context, named);
  const timeZone = await api.timeZone();
  const quotes = files.map(({ name, position, mail }) => ({
    heading: headingOf(mail, timeZone),
    text: name,
    button: downloadButton(mail.id, position, name),
  }));
  return { text: files.length ? "Which file do you want?" : "I found no such file.", quotes };
}

export const FILE_COMMAND: Command = {
  usage: "file acme contract – get an attached document",
  pattern: /^files?(?:\s+(.*))?$/is,
  takes: "query",
  run: findFile,
};

export const FILE_PRESSES: Presses = {
  /** Sends the attachment at `position` or, without one, the whole mail. */
  async download(context, id = "", position?: string) {
    const file = position ? path`attachments/${position}` : "original";
    await (await fetchFile(context, path`GET /v1/messages/${id}/` + file))();
    if (goesElsewhere(context)) await context.show({ text: IN_DIRECT_MESSAGES });
  },
};
