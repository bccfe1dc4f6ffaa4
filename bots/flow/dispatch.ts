// Which command a message is, and which handler a button has.
import { PostbagError } from "../../core/errors.ts";
import type { Card } from "../card.ts";
import { ADMIN_COMMANDS, ADMIN_PRESSES } from "./admin-commands.ts";
import { ANSWER_PRESSES } from "./answers.ts";
import { OWN_COMMANDS, OWN_PRESSES } from "./commands.ts";
import type { Command, JobContext, Presses } from "./context.ts";
import { FILE_PRESSES } from "./files.ts";
import { MAIL_PRESSES } from "./mail.ts";
import { answerQuestion, NEW_COMMAND, QUESTION_PRESSES } from "./questions.ts";
import { SEARCH_COMMANDS } from "./search.ts";

/** More plain words than this after a command's name are a sentence. */
const MAX_QUERY_WORDS = 4;
/** A filter, a phrase, an exclusion, a wildcard or an alternative. */
const QUERY_SYNTAX = /\w:\S|["“*{]|(^|\s)-\S|\sOR\s/;

const COMMANDS: Command[] = [{ pattern: /^(?:help|)$/i, run: help }, NEW_COMMAND, ...SEARCH_COMMANDS, ...OWN_COMMANDS];

const PRESSES: Presses = {
  help: async (context) => context.show(await help(context)),
  ...QUESTION_PRESSES,
  ...ANSWER_PRESSES,
  ...MAIL_PRESSES,
  ...FILE_PRESSES,
  ...OWN_PRESSES,
  ...ADMIN_PRESSES,
};

const usageOf = (commands: Command[]) => commands.flatMap(({ usage }) => (usage ? [{ text: `• ${usage}` }] : []));

async function help({ api }: JobContext): Promise<Card> {
  const me = await api.me().catch((error) => {
    if (error instanceof PostbagError && error.code === "forbidden") return error;
    throw error;
  });
  const intro = "Ask me a question about your mail. Only you see the answer, with the mails that prove it.";
  const lists = [{ heading: "Commands", lines: usageOf(COMMANDS) }];
  if (me instanceof Error) return { text: `${intro}\n\n${me.message}`, lists };
  return {
    text: intro,
    lists: me.admin ? [...lists, { heading: "For admins", lines: usageOf(ADMIN_COMMANDS) }] : lists,
  };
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
