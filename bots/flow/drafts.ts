import { Draft } from "../../core/assistant-schemas.ts";
import { SearchPage, type SearchResult } from "../../core/mail-schemas.ts";
import type { Source } from "../../core/schemas.ts";
import { path } from "../api/connection.ts";
import { type Card, clip } from "../card.ts";
import { citesNothing, headingOf, openButton } from "./cards.ts";
import { type Command, checked, type JobContext } from "./context.ts";
import { showWithFile } from "./files.ts";
import { lastAnswerIn } from "./threads.ts";

const MAX_NAME_CHARACTERS = 100;
/** The queue cuts a message at 2,000 characters, and no draft may lose its end. */
const MAX_TYPED_CHARACTERS = 1500;
const TypedDraft = Draft.shape.text.max(
  MAX_TYPED_CHARACTERS,
  `is longer than ${MAX_TYPED_CHARACTERS} characters; shorten it`,
);
const HOW_TO_SEND =
  "Copy the text above, or open the .eml file, which is an unsent reply to that mail. I send no mail.";

/** The card's text is the draft alone, so that it can be copied. */
export async function sendDraft(context: JobContext, mail: Source, text: string): Promise<undefined> {
  const heading = `In reply to: ${headingOf({ ...mail, attachment: undefined, quoted: undefined }, await context.api.timeZone())}`;
  const notes = [...(mail.cautions ?? []).map((caution) => `⚠️ ${caution}`), HOW_TO_SEND];
  const card = { text, quotes: [{ heading, text: notes.join("\n"), button: openButton(mail.id) }] };
  return showWithFile(context, card, path`POST /v1/messages/${mail.id}/draft`, { text });
}

async function newestFrom({ api }: JobContext, name: string): Promise<SearchResult | undefined> {
  const query = `from:"${name.replaceAll('"', " ")}" -is:bulk`;
  return (await api.read(SearchPage, path`GET /v1/search?q=${query}&exact=true&sort=newest&limit=1`)).results[0];
}

async function lastSource(context: JobContext): Promise<Source | undefined> {
  const id = await lastAnswerIn(context);
  const answer = id && (await context.api.answer(id));
  return answer && !citesNothing(answer) ? answer.sources[0] : undefined;
}

async function draft(context: JobContext, name?: string, typed = ""): Promise<Card | undefined> {
  const text = checked(TypedDraft, typed, "Your draft");
  const mail = await (name ? newestFrom(context, name) : lastSource(context));
  if (mail) return sendDraft(context, mail, text);
  return name
    ? { text: `I found no mail from “${clip(name, MAX_NAME_CHARACTERS)}” to reply to.` }
    : { text: "Whom do you want to reply to? Send it like this: draft to helen: Thursday suits me." };
}

export const DRAFT_COMMAND: Command = {
  usage: "draft to helen: Thursday suits me. – a reply to her latest mail, for you to send",
  pattern: /^draft(?:\s+to\s+([^:\n]{1,100}))?:(.*)/is,
  takes: "text",
  run: draft,
};
