// The options and the help that several commands share.
import { type Command, Option } from "@commander-js/extra-typings";
import { repeated } from "./command.ts";

const QUERY_HELP = `
A query has words, "phrases", -word, word*, *word, a OR b, (brackets), and these filters:
  from:  to:  cc:  bcc:        a name, an address, a domain or me
  subject:  body:  filename:   a word or a "phrase"
  after:  before:              YYYY-MM-DD, or an age such as 7d
  has:attachment  has:unreadable  is:unanswered  is:awaiting  is:bulk  in:MAILBOX
Put -- before a query that starts with a minus.`;

export const withQueryHelp = (command: Command): Command => command.addHelpText("after", QUERY_HELP);

export const AS_OF = new Option("--as-of <date>", "take this day (YYYY-MM-DD) as today, and hide mail from it on");
export const YES = new Option("--yes", "do it, and do not only say what would be deleted");
export const DRY_RUN = new Option("--dry-run", "check every row, and change nothing");

export const splitOption = () =>
  new Option("--split <name>", "which questions").choices(["train", "validation", "test"]);

export const inMailboxes = (command: Command) =>
  command.option("--mailbox <name>", "a mailbox to look in; may be repeated (default: all)", repeated).addOption(AS_OF);
