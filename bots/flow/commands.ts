import { z } from "zod";
import { ConsoleLink, LinkCode, OwnMailboxes, UserSummary } from "../../core/chat-schemas.ts";
import { PostbagError } from "../../core/errors.ts";
import { SearchPage } from "../../core/mail-schemas.ts";
import { parse } from "../../core/parse.ts";
import { Question } from "../../core/schemas.ts";
import { LINKED_TITLES, PLATFORMS } from "../../core/settings/chat.ts";
import { TimeZone } from "../../core/time.ts";
import type { Card } from "../platform.ts";
import { ADMIN_COMMANDS } from "./admin-commands.ts";
import { quotesOf } from "./cards.ts";
import type { Command } from "./command.ts";
import type { JobContext } from "./context.ts";

const MAX_NOTES = 4;
const SEARCH_RESULTS = 5;
const MAX_LISTED_MAILBOXES = 25;

const usageOf = (commands: Command[]): string => commands.map(({ usage }) => `• ${usage}`).join("\n");

async function help({ api }: JobContext): Promise<Card> {
  const me = await api.read(UserSummary, "GET /v1/me").catch((error) => {
    if (error instanceof PostbagError && error.code === "forbidden") return error;
    throw error;
  });
  const intro = "Ask me a question about your mail. Only you see the answer, with the mails that prove it. Or send:";
  const ending = me instanceof Error ? me.message : me.admin ? `As an admin:\n${usageOf(ADMIN_COMMANDS)}` : "";
  return { text: `${intro}\n${usageOf(COMMANDS)}\n\n${ending}`.trim() };
}

async function mailboxes({ api }: JobContext): Promise<Card> {
  const all = (await api.read(OwnMailboxes, "GET /v1/me/mailboxes")).mailboxes;
  const lines = all.slice(0, MAX_LISTED_MAILBOXES).map(({ name, messages, newest, importedAt, waiting, optedIn }) => {
    const facts = [
      `${messages} mails`,
      newest && `the newest from ${newest.slice(0, 10)}`,
      importedAt && `brought up to date ${importedAt.slice(0, 16).replace("T", " ")} UTC`,
      waiting && `${waiting} not searchable yet`,
      optedIn && "used for training",
    ];
    return `• ${name}: ${facts.filter(Boolean).join(", ")}`;
  });
  if (all.length > lines.length) lines.push(`and ${all.length - lines.length} more`);
  return { text: lines.join("\n") || "You have no mailbox yet. An admin can grant you one." };
}

function leadOf({ results, nextOffset, total, cut }: SearchPage): string {
  if (!results.length) return "No mail found.";
  if (total === null)
    return cut || nextOffset !== null
      ? "These mails match best, and there are more. Narrow the search, or start it with “search exact” to count them:"
      : "These mails match best:";
  const matches = total === 1 ? "One mail matches" : `${total.toLocaleString("en")} mails match`;
  return total > results.length ? `${matches}. These are the newest ${results.length}:` : `${matches}:`;
}

async function search({ api, sender }: JobContext, exact?: string, text = ""): Promise<Card> {
  const timeZone = await api.timeZone(sender);
  const query = new URLSearchParams({
    q: parse(Question, text, "Your search"),
    limit: `${SEARCH_RESULTS}`,
    ...(timeZone && { timeZone }),
    ...(exact && { exact: "true", sort: "newest" }),
  });
  const found = await api.read(SearchPage, `GET /v1/search?${query}`);
  const notes = found.notSearched.map(({ note }) => note);
  const more = notes.length > MAX_NOTES ? ["More was not searched in other mailboxes."] : [];
  return { text: [...notes.slice(0, MAX_NOTES), ...more, leadOf(found)].join("\n"), quotes: quotesOf(found.results) };
}

async function timeZone({ api, sender }: JobContext, zone?: string): Promise<Card> {
  if (zone) {
    const timeZone = zone.toLowerCase() === "auto" ? null : parse(TimeZone, zone, "That");
    await api.send("PUT /v1/me/time-zone", { timeZone });
  }
  return { text: `I read dates such as "yesterday" in ${(await api.timeZone(sender)) ?? "the company's time zone"}.` };
}

async function training(context: JobContext, choice?: string): Promise<Card> {
  if (!choice) return mailboxes(context);
  const optedIn = choice.toLowerCase() === "on";
  const changed = await context.api.read(z.object({ mailboxes: z.array(z.string()) }), "PUT /v1/me/training", {
    optedIn,
  });
  const effect = optedIn
    ? "may be used for training"
    : "is not used for training, and any model that trained on it is retired";
  return { text: `${changed.mailboxes.join(", ")} ${effect}.` };
}

/** A platform that knows addresses gives a code, and one that links accounts takes it. */
async function link({ api, platform, origin }: JobContext, code?: string): Promise<Card> {
  if (!PLATFORMS[platform.name].accountId) {
    const issued = await api.read(LinkCode, "POST /v1/me/link-code");
    return { text: `Within a day, send the Postbag bot in ${LINKED_TITLES}: link ${issued.code}` };
  }
  if (!code) return { text: "Ask an admin for a code, and send me: link CODE" };
  const { email } = await api.read(z.object({ email: z.string() }), `POST /v1/bot/${platform.name}-accounts`, {
    id: origin.account,
    code,
    channel: origin.direct ? origin.channel : undefined,
  });
  return { text: `You are linked as ${email}. Ask away.` };
}

async function consoleLink({ api }: JobContext): Promise<Card> {
  const { url } = await api.read(ConsoleLink, "POST /v1/me/console-link");
  return { text: "This link signs you in. It works once, within ten minutes.", link: { label: "Open Postbag", url } };
}

const forgetMe = async (): Promise<Card> => ({
  text: "This deletes all your questions, answers and votes, and cannot be undone. Your mail and your access stay.",
  buttons: [{ label: "Delete them", action: "forget", danger: true }],
});

const COMMANDS: Command[] = [
  { usage: "help", pattern: /^(?:help|)$/i, run: help },
  { usage: "mailboxes: what you can search, and how fresh it is", pattern: /^mailboxes$/i, run: mailboxes },
  {
    usage:
      'search WORDS: a list of mails. It takes from: to: subject: has:attachment after: before: "a phrase" -word. “search exact WORDS” counts every match',
    pattern: /^search(?:\s+(exact)(?=\s))?(?:\s+(.*))?$/is,
    run: search,
  },
  { usage: "timezone Europe/Berlin, or timezone auto", pattern: /^time ?zone(?:\s+(\S+))?$/i, run: timeZone },
  {
    usage: "training on, or training off: for your own mailbox",
    pattern: /^training(?:\s+(on|off))?$/i,
    run: training,
  },
  {
    usage: `link: tie your ${LINKED_TITLES} account to your address`,
    pattern: /^link(?:\s+(\w{4}-?\w{4}-?\w{4}))?$/i,
    run: link,
  },
  {
    usage: "web: a link that signs you in to Postbag in your browser",
    pattern: /^(?:web|console)$/i,
    run: consoleLink,
  },
  { usage: "forget me: delete your questions and votes", pattern: /^forget\s+me$/i, run: forgetMe },
];

/** What a message asks for if it is a command. The patterns are narrow, so that "Grant said what?" stays a question. */
export function commandIn(text: string): ((context: JobContext) => Promise<Card>) | undefined {
  // Phones add a full stop, and people paste commands with their backticks.
  const bare = text.replace(/^[\s`]+/, "").replace(/(?<![\s`.!?])[\s`.!?]+$/, "");
  for (const { pattern, run, isOnce } of [...COMMANDS, ...ADMIN_COMMANDS]) {
    const match = bare.match(pattern);
    if (!match) continue;
    return async (context) =>
      isOnce && context.isRetry
        ? { text: "I was restarted while doing that, and may not have finished. Send status to see." }
        : run(context, ...match.slice(1));
  }
  return undefined;
}
