// A person's first minute: questions to try or, without a mailbox, a way to ask for one.
import * as z from "zod";
import { PostbagError } from "../../core/errors.ts";
import { PLATFORMS } from "../../core/settings/chat.ts";
import { type Button, type Card, MAX_ACTION_CHARACTERS } from "../card.ts";
import type { JobContext, Presses } from "./context.ts";

const INTRO = `Ask me about your mail. Only you see the answer, with the mails that prove it.
I can also send you a daily brief, tell you when a mail comes, find a document and draft a reply. I never send mail.`;
const NO_MAILBOX = "You have no mailbox here yet.";

/** The person's account, or why they have none that works. */
const accountOf = ({ api }: JobContext) =>
  api
    .me()
    .catch((error) => (error instanceof PostbagError && error.code === "forbidden" ? error : Promise.reject(error)));

/** Undefined for someone who has a mailbox. */
export async function withoutMailbox(context: JobContext): Promise<Card | undefined> {
  const me = await accountOf(context);
  const buttons: Button[] = [{ label: "Ask the admins for my mailbox", action: "request", style: "primary" }];
  if (!(me instanceof Error)) return me.mailboxes.length ? undefined : { text: NO_MAILBOX, buttons };
  // The admins must not be asked to grant an address that nobody has confirmed.
  const canAsk = context.sender.address || PLATFORMS[context.platform.name].accountId;
  return { text: me.message, buttons: canAsk ? buttons : [] };
}

export async function welcomeCard(context: JobContext): Promise<Card> {
  const lacking = await withoutMailbox(context);
  if (lacking) return { ...lacking, text: `${INTRO}\n\n${lacking.text}` };
  const { questions } = await context.api.read(z.object({ questions: z.array(z.string()) }), "GET /v1/me/examples");
  const lines = questions
    .filter((text) => `ask:${text}`.length <= MAX_ACTION_CHARACTERS)
    .map((text) => ({ text, buttons: [{ label: "Ask", action: `ask:${text}` }] }));
  return {
    text: context.origin.home ? `${INTRO}\nMy replies are under Messages, above.` : INTRO,
    lists: lines.length ? [{ heading: "Try a question", lines }] : [],
    buttons: [{ label: "Today's brief", action: "brief" }],
  };
}

export async function welcome(context: JobContext, lead = "Welcome to Postbag."): Promise<Card> {
  const card = await welcomeCard(context);
  const help = { label: "All commands", action: "help" };
  return { ...card, text: `${lead} ${card.text}`, buttons: [...(card.buttons ?? []), help] };
}

/** Someone who has a mailbox is welcomed once. The others are reminded whenever the job comes again. */
export async function welcomeOnce(context: JobContext): Promise<void> {
  const isDue = (await withoutMailbox(context)) || (await context.api.claim("welcome"));
  if (isDue) await context.show(await welcome(context));
}

export const WELCOME_PRESSES: Presses = {
  async request(context) {
    const { api, platform, sender, show } = context;
    const me = await accountOf(context);
    const member = { platform: platform.name, recipient: sender.address ?? sender.account, name: sender.name };
    const Requested = z.object({ isNew: z.boolean() });
    const { isNew } = await (me instanceof Error
      ? api.read(Requested, "POST /v1/bot/mailbox-requests", member)
      : api.read(Requested, "POST /v1/me/mailbox-request"));
    await show({
      text: `${isNew ? "I have asked the admins" : "The admins have your request"}. I will tell you once it is granted.`,
    });
  },
};
