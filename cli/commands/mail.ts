import type { Command } from "@commander-js/extra-typings";
import { auditRead, terminalActor } from "../../accounts/audit.ts";
import { type ListedMail, mailAsText, type SearchPage } from "../../core/mail-schemas.ts";
import { parse } from "../../core/parse.ts";
import { withWholeText } from "../../indexer/long-texts.ts";
import { threadOf } from "../../indexer/retrieval/reading/threads.ts";
import { findMessage, viewOf } from "../../indexer/retrieval/reading/view.ts";
import { SearchOptions, searchPage } from "../../indexer/retrieval/search/page.ts";
import type { Archive } from "../../indexer/retrieval/search/search.ts";
import { openArchive } from "../archive.ts";
import { askerFor } from "../asker.ts";
import { type Context, engineOf, withServices } from "../context.ts";
import { inMailboxes, withQueryHelp } from "../options.ts";
import { resultText } from "../output.ts";

const SHOWN_RECIPIENTS = 2;

function listedText(result: ListedMail): string {
  const { mailbox, to, recipients, quoted } = result;
  const more = recipients > SHOWN_RECIPIENTS ? ` and ${recipients - SHOWN_RECIPIENTS} more` : "";
  const details = [
    `in ${mailbox}`,
    recipients && `to ${to.slice(0, SHOWN_RECIPIENTS).join(", ")}${more}`,
    quoted && `quoting ${quoted.author || "an earlier mail"}`,
  ];
  return resultText(result).replace(/^.*\n.*\n/, (heading) => `${heading}  ${details.filter(Boolean).join(", ")}\n`);
}

function pageText({ results, total, cut, nextOffset, notSearched }: SearchPage): string {
  const notes = [
    total ? `${total} ${total === 1 ? "mail matches" : "mails match"}.` : !results.length && "No mail found.",
    nextOffset !== null && `For the next page, add --offset ${nextOffset}.`,
    cut && "More mails match than ranked search lists. --exact counts and lists them all.",
  ];
  const ending = [notes.filter(Boolean).join(" "), ...notSearched.map(({ note }) => note)];
  return [...results.map(listedText), ending.join("\n")].join("\n\n").trimEnd();
}

/** Only ranking needs encoders. */
async function openForSearch(context: Context, isRanked: boolean): Promise<Archive> {
  if (!isRanked) return { db: context.db, engine: await engineOf(await withServices(context, ["search"])) };
  return openArchive(context, { searchesNow: true });
}

export const search = (command: Command): void =>
  inMailboxes(withQueryHelp(command))
    .argument("[query]")
    .option("--exact", "every mail that has all the words as written, with a total")
    .option("--sort <order>", "relevance, newest or oldest (default: relevance, or newest with --exact)")
    .option("--from <person>", 'a name, an address, a domain or "me"')
    .option("--to <person>", "the same, for a recipient")
    .option("--after <date>", "from this day on")
    .option("--before <date>", "up to but not including this day")
    .option("--limit <n>", "how many mails (default: 10)")
    .option("--offset <n>", "how many to skip")
    .run(async (context, text, options) => {
      const filters = parse(SearchOptions, options);
      const asker = await askerFor(context, options);
      const archive = await openForSearch(context, filters.sort ? filters.sort === "relevance" : !filters.exact);
      const page = await searchPage(archive, asker, text ?? "", filters);
      await auditRead(context.db, terminalActor(), "search", asker.scope.mailboxIds);
      return { value: page, text: pageText(page) };
    });

export const show = (command: Command): void =>
  inMailboxes(command)
    .argument("<id>")
    .option("--thread", "with the other mails of its thread")
    .run(async (context, id, options) => {
      const { db, settings } = context;
      const { scope } = await askerFor(context, options);
      const message = await withWholeText(db, await findMessage(db, scope, id));
      const action = options.thread ? "read thread" : "read mail";
      await auditRead(db, terminalActor(), [action, { id: message.id }], [message.mailboxId]);
      const shown = options.thread ? await threadOf(db, scope, message) : [message];
      const messages = await Promise.all(shown.map((member) => viewOf(db, member)));
      const text = messages
        .map((view) => mailAsText(view, settings.POSTBAG_TIME_ZONE))
        .join(`\n\n${"=".repeat(40)}\n\n`);
      return { value: options.thread ? { messages } : messages[0], text };
    });
