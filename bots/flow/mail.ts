// An open mail. It starts with what its writer wrote, and the rest is one press away.
import { counted } from "../../core/counted.ts";
import { MessageView, mailAsText, type Section } from "../../core/mail-schemas.ts";
import { path } from "../api/connection.ts";
import { noLongerYours } from "../api/person.ts";
import { type Card, clip } from "../card.ts";
import type { JobContext, Presses } from "./context.ts";
import { downloadButtons } from "./files.ts";

const MAX_CONTEXT_CHARACTERS = 200;

/** A quotation that the writer answers below it is kept in short, since the answer may make no sense without it. */
const shortened = ({ kind, text }: Section): string =>
  kind === "own" ? text : `> ${clip(text.replace(/\s+/g, " "), MAX_CONTEXT_CHARACTERS)}`;

/** The mail up to its writer's last word, and a name for what that leaves out. A bare forward keeps the forwarded mail. */
function folded(message: MessageView): { mail: MessageView; rest: string | undefined } {
  const { attachments } = message;
  const sections = message.sections?.filter(({ kind }) => kind !== "boilerplate") ?? [];
  const end = sections.findLastIndex(({ kind }) => kind === "own") + 1;
  const quoted = sections.slice(end);
  const forwarded = end ? undefined : quoted.shift();
  const text = forwarded
    ? `Forwarded from ${forwarded.author || "an earlier mail"}:\n${forwarded.text}`
    : sections.slice(0, end).map(shortened).join("\n\n") || message.text;
  const left = [
    quoted.length && counted(quoted.length, "quoted mail"),
    attachments.some(({ text }) => text) && "the attached text",
  ].filter(Boolean);
  return {
    mail: { ...message, text, attachments: attachments.map((file) => ({ ...file, text: undefined })) },
    rest: left.join(" and ") || (text === message.text ? undefined : "the whole mail"),
  };
}

/** Also the name of the buttons that turn its pages. */
type View = "open" | "whole";

async function mailCard({ api, platform }: JobContext, view: View, id: string, page: number): Promise<Card> {
  const message = await api.read(MessageView, path`GET /v1/messages/${id}`).catch(noLongerYours("mail"));
  const { mail, rest } = view === "open" ? folded(message) : { mail: message, rest: undefined };
  const text = mail.text + (message.parts ? "\n\n(The text goes on in the original.)" : "");
  const cautions = (message.cautions ?? []).map((caution) => `⚠️ ${caution}\n`).join("");
  const whole = cautions + mailAsText({ ...mail, text }, await api.timeZone());
  // A page must not end between the two halves of a character.
  const edge = (at: number): number => at - Number(/[\udc00-\udfff]/.test(whole[at] ?? ""));
  const pages = Math.ceil(whole.length / platform.pageCharacters);
  const card = {
    text: whole.slice(edge(page * platform.pageCharacters), edge((page + 1) * platform.pageCharacters)),
    buttons: page + 1 < pages ? [{ label: `Page ${page + 2} of ${pages}`, action: `${view}:${id}:${page + 1}` }] : [],
  };
  if (page) return card;
  const unfold = rest ? [{ label: `Show ${rest}`, action: `whole:${id}:0` }] : [];
  const { link: url } = message;
  return {
    ...card,
    buttons: [...card.buttons, ...unfold, ...downloadButtons(message)],
    ...(url && { link: { label: url.startsWith("https://mail.google.") ? "Open in Gmail" : "Open in Outlook", url } }),
  };
}

export const MAIL_PRESSES: Presses = {
  open: async (context, id = "", page = "0") => context.show(await mailCard(context, "open", id, Number(page))),
  whole: async (context, id = "", page = "0") => context.show(await mailCard(context, "whole", id, Number(page))),
};
