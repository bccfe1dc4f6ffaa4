import type { Command } from "commander";
import { type Declarer, repeated } from "./declarer.ts";

const load = {
  mail: () => import("../commands/mail.ts"),
  export: () => import("../commands/export.ts"),
};

const QUERY_HELP = `
A query has words, "phrases", -word, word*, *word, a OR b, (brackets), and these filters:
  from:  to:  cc:  bcc:        a name, an address, a domain or me
  subject:  body:  filename:   a word or a "phrase"
  after:  before:              YYYY-MM-DD, or an age such as 7d
  has:attachment  has:unreadable  is:unanswered  is:awaiting  is:bulk  in:MAILBOX
Put -- before a query that starts with a minus.`;

const inMailboxes = (command: Command): Command =>
  command
    .option("--mailbox <name>", "a mailbox to look in; may be repeated (default: all)", repeated)
    .option("--as-of <date>", "take this day (YYYY-MM-DD) as today, and hide mail from it on");

export function declareSearch({ command, run }: Declarer): void {
  inMailboxes(command("search [query]", "list the mails that match best, or all that match"))
    .option("--exact", "every mail that has all the words as written, with a total")
    .option("--sort <order>", "relevance, newest or oldest (default: relevance, or newest with --exact)")
    .option("--from <person>", 'a name, an address, a domain or "me"')
    .option("--to <person>", "the same, for a recipient")
    .option("--after <date>", "from this day on")
    .option("--before <date>", "up to but not including this day")
    .option("--limit <n>", "how many mails (default: 10)")
    .option("--offset <n>", "how many to skip")
    .addHelpText("after", QUERY_HELP)
    .action(run(load.mail, "search"));
  inMailboxes(command("show <id>", "print a whole mail, by its id or Message-ID"))
    .option("--thread", "with the other mails of its thread")
    .action(run(load.mail, "show"));
  inMailboxes(command("export <query>", "write every mail that matches to a file, with a manifest"))
    .requiredOption("--out <file>", "FILE.mbox, or FILE.zip for .eml files")
    .addHelpText("after", QUERY_HELP)
    .action(run(load.export, "exportMail"));
}
