// Which command a message is, and which handler a button has.
import { PostbagError } from "../../core/errors.ts";
import type { Card } from "../card.ts";
import { ADMIN_COMMANDS, ADMIN_PRESSES } from "./admin-commands.ts";
import { ANSWER_PRESSES } from "./answers.ts";
import { BRIEF_COMMANDS, BRIEF_PRESSES } from "./briefs.ts";
import { OWN_COMMANDS, OWN_PRESSES } from "./commands.ts";
import type { Command, JobContext, Presses } from "./context.ts";
import { DRAFT_COMMAND } from "./drafts.ts";
import { FILE_COMMAND, FILE_PRESSES } from "./files.ts";
import { MAIL_PRESSES } from "./mail.ts";
import { PROPOSAL_PRESSES } from "./proposals.ts";
import { answerQuestion, QUESTION_PRESSES } from "./questions.ts";
import { SEARCH_COMMANDS } from "./search.ts";
import { NEW_COMMAND } from "./threads.ts";
import { WATCH_COMMANDS, WATCH_PRESSES } from "./watches.ts";
import { WELCOME_PRESSES, welcomeCard } from "./welcome.ts";

/** More plain words than this after a command's name are a sentence. */
const MAX_QUERY_WORDS = 4;
/** A filter, a phrase, an exclusion, a wildcard or an alternative. */
const QUERY_SYNTAX = /\w:\S|["“*{]|(^|\s)-\S|\sOR\s/;

const COMMANDS: Command[] = [
  { pattern: /^(?:help|)$/i, run: help },
  ...BRIEF_COMMANDS,
  ...WATCH_COMMANDS,
  DRAFT_COMMAND,
  FILE_COMMAND,
  ...SEARCH_COMMANDS,
  NEW_COMMAND,
  ...OWN_COMMANDS,
];

const PRESSES: Presses = {
  help: async (context) => context.show(await help(context)),
  ...QUESTION_PRESSES,
  ...ANSWER_PRESSES,
  ...PROPOSAL_PRESSES,
  ...BRIEF_PRESSES,
  ...WATCH_PRESSES,
  ...WELCOME_PRESSES,
  ...MAIL_PRESSES,
  ...FILE_PRESSES,
  ...OWN_PRESSES,
  ...ADMIN_PRESSES,
};

const usageOf = (commands: Command[]) => commands.flatMap(({ usage }) => (usage ? [{ text: `• ${usage}` }] : []));

async function help(context: JobContext): Promise<Card> {
  const card = await welcomeCard(context);
  const me = await context.api.me().catch(() => undefined);
  const forAdmins = me?.admin ? [{ heading: "For admins", lines: usageOf(ADMIN_COMMANDS) }] : [];
  return { ...card, lists: [...(card.lists ?? []), { heading: "Commands", lines: usageOf(COMMANDS) }, ...forAdmins] };
}

/** The command's arguments, unless the message only begins like it. That is told from its form, not from its meaning. */
function argumentsFor({ pattern, takes }: Command, text: string): (string | undefined)[] | undefined {
  if (takes === "text") return text.match(pattern)?.slice(1);
  // Phones add a full stop, and people paste commands with their backticks.
  const bare = text.replace(/^[\s`]+/, "").replace(/(?<![\s`.!?])[\s`.!?]+$/, "");
  const values = bare.match(pattern)?.slice(1);
  const last = values?.at(-1);
  if (!last) return values;
  if (text.slice(text.lastIndexOf(bare) + bare.length).includes("?")) return undefined;
  const isSentence = takes === "query" && last.split(/\s+/).length > MAX_QUERY_WORDS && !QUERY_SYNTAX.test(last);
  return isSentence ? undefined : values;
}

export async function hear(context: JobContext, text: string): Promise<unknown> {
  for (const command of [...COMMANDS, ...ADMIN_COMMANDS]) {
    const values = argumentsFor(command, text);
    if (!values) continue;
    if (command.isOnce && context.isRetry)
      return context.show({
        text: "I was restarted while doing that, and may not have finished. To see, send: status",
      });
    const reply = await command.run(context, ...values);
    return reply && context.show(reply);
  }
  return answerQuestion(context, text);
}

export async function press(context: JobContext, action: string): Promise<void> {
  const [name = "", ...values] = action.split(":");
  if (!Object.hasOwn(PRESSES, name)) throw new PostbagError("invalid", "That button no longer works.");
  await PRESSES[name]?.(context, ...values);
}
