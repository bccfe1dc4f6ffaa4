// The commands about a person's own account.

import * as z from "zod";
import { ConsoleLink, LinkCode, OwnMailboxes } from "../../core/chat-schemas.ts";
import { counted } from "../../core/counted.ts";
import { TimeZone } from "../../core/time.ts";
import { type Card, clip } from "../card.ts";
import { inZone } from "./cards.ts";
import type { Command, JobContext, Presses } from "./context.ts";
import { welcome } from "./welcome.ts";

const MAX_LISTED_MAILBOXES = 25;
const MAX_ZONE_CHARACTERS = 50;
const WHAT_TRAINING_MEANS = `• Practice questions are written from the mail. The model that answers everyone here learns from those, and from your votes.
• A reviewer whom an admin names can read those questions, the answers that you vote on, and the mail that they quote.
• Colleagues are still answered only from mail that they may read.`;

async function mailboxes({ api }: JobContext): Promise<Card> {
  const all = (await api.read(OwnMailboxes, "GET /v1/me/mailboxes")).mailboxes;
  const zone = await api.timeZone();
  const lines = all.slice(0, MAX_LISTED_MAILBOXES).map(({ name, messages, newest, importedAt, waiting, optedIn }) => {
    const facts = [
      counted(messages, "mail"),
      newest && `the newest from ${inZone(newest, zone).toISODate()}`,
      importedAt && `brought up to date ${inZone(importedAt, zone).toFormat("yyyy-MM-dd HH:mm ZZZZ")}`,
      waiting && `${waiting.toLocaleString("en")} not searchable yet`,
      optedIn && "used for training",
    ];
    return `• ${name}: ${facts.filter(Boolean).join(", ")}`;
  });
  if (all.length > lines.length) lines.push(`and ${all.length - lines.length} more`);
  return { text: lines.join("\n") || "You have no mailbox yet. An admin can grant you one." };
}

async function timeZone({ api }: JobContext, zone?: string): Promise<Card> {
  const isAuto = zone?.toLowerCase() === "auto";
  if (zone && !isAuto && !TimeZone.safeParse(zone).success)
    return {
      text: `I don't know the time zone “${clip(zone, MAX_ZONE_CHARACTERS)}”. Name one like this: timezone Europe/Berlin`,
    };
  if (zone) await api.send("PUT /v1/me/time-zone", { timeZone: isAuto ? null : zone });
  return { text: `I read dates such as “yesterday” in ${(await api.timeZone()) ?? "the company's time zone"}.` };
}

async function training(context: JobContext, choice?: string): Promise<Card> {
  if (!choice)
    return { text: `${(await mailboxes(context)).text}\n\nIf you send “training on”:\n${WHAT_TRAINING_MEANS}` };
  const optedIn = choice.toLowerCase() === "on";
  const reply = z.object({ mailboxes: z.array(z.string()) });
  const names = (await context.api.read(reply, "PUT /v1/me/training", { optedIn })).mailboxes.join(", ");
  return {
    text: optedIn
      ? `Training is on for the mail in ${names}.\n${WHAT_TRAINING_MEANS}\nTo stop, and to retire every model that has learnt from it, send: training off`
      : `Training is off for the mail in ${names}. Any model that has learnt from it is retired.`,
  };
}

/** An account with an address gets a code, and one without takes it. */
async function link(context: JobContext, code?: string): Promise<Card> {
  const { api, platform, sender, origin } = context;
  if (sender.address) {
    const issued = await api.read(LinkCode, "POST /v1/me/link-code");
    return {
      text: `I know you here as ${sender.address}. To link another chat account, send me this from it within a day: link ${issued.code}`,
    };
  }
  if (!code) return { text: "Ask an admin for a code, and send me: link CODE" };
  const { email } = await api.read(z.object({ email: z.string() }), `POST /v1/bot/${platform.name}-accounts`, {
    id: origin.account,
    code,
    channel: origin.direct ? origin.channel : undefined,
  });
  return welcome(context, `You are linked as ${email}.`);
}

async function webLink({ api }: JobContext): Promise<Card> {
  const { url } = await api.read(ConsoleLink, "POST /v1/me/console-link");
  return { text: "This link signs you in. It works once, within ten minutes.", link: { label: "Open Postbag", url } };
}

const forgetMe = async (): Promise<Card> => ({
  text: "This deletes all your questions, answers and votes, and ends your brief and your watches. It cannot be undone. Your mail and your access stay.",
  buttons: [{ label: "Delete them", action: "forget", style: "danger" }],
});

export const OWN_COMMANDS: Command[] = [
  { usage: "mailboxes – what you can search, and how fresh it is", pattern: /^mailboxes$/i, run: mailboxes },
  { usage: "timezone Europe/Berlin – or: timezone auto", pattern: /^time ?zone(?:\s+(\S+))?$/i, run: timeZone },
  {
    usage: "training – whether the model may learn from your mail",
    pattern: /^training(?:\s+(on|off))?$/i,
    run: training,
  },
  { usage: "link – tie a chat account to your address", pattern: /^link(?:\s+(\w{4}-?\w{4}-?\w{4}))?$/i, run: link },
  { usage: "web – sign in to Postbag in your browser", pattern: /^(?:web|console)$/i, run: webLink },
  { usage: "forget me – delete your questions and votes", pattern: /^forget\s+me$/i, run: forgetMe },
];

export const OWN_PRESSES: Presses = {
  async forget({ api, show }) {
    await api.send("DELETE /v1/me/history");
    await show({
      text: "Your questions, answers, votes, brief and watches are deleted. The messages in this chat stay until you delete them.",
    });
  },
};
