import { auditRead, terminalActor } from "../../accounts/audit.ts";
import { type ListedMail, mailAsText, type SearchPage } from "../../core/mail-schemas.ts";
import { parse } from "../../core/parse.ts";
import { withWholeText } from "../../indexer/long-texts.ts";
import { threadOf } from "../../indexer/retrieval/reading/threads.ts";
import { findMessage, viewOf } from "../../indexer/retrieval/reading/view.ts";
import { SearchOptions, searchPage } from "../../indexer/retrieval/search/page.ts";
import type { Archive } from "../../indexer/retrieval/search/search.ts";
import { openArchive } from "../archive.ts";
import { askerFor, type MailboxOptions } from "../asker.ts";
import { type Context, engineOf, withServices } from "../context.ts";
import { print, resultText } from "../output.ts";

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

const openStores = async (context: Context): Promise<Archive> => ({
  db: context.db,
  engine: await engineOf(await withServices(context, ["search"])),
});

export async function search(context: Context, text: string | undefined, options: MailboxOptions): Promise<void> {
  const filters = parse(SearchOptions, options);
  const asker = await askerFor(context, options);
  // Without ranking, the encoders would be loaded for nothing.
  const isUnranked = filters.exact && filters.sort !== "relevance";
  const page = await searchPage(await (isUnranked ? openStores : openArchive)(context), asker, text ?? "", filters);
  await auditRead(context.db, terminalActor(), "search", asker.scope.mailboxIds);
  print(options, page, pageText);
}

export async function show(context: Context, id: string, options: MailboxOptions & { thread?: true }): Promise<void> {
  const { db, settings } = context;
  const { scope } = await askerFor(context, options);
  const message = await withWholeText(db, await findMessage(db, scope, id));
  await auditRead(
    db,
    terminalActor(),
    [options.thread ? "read thread" : "read mail", { id: message.id }],
    [message.mailboxId],
  );
  const zone = settings.POSTBAG_TIME_ZONE;
  if (!options.thread) return print(options, await viewOf(db, message), (view) => mailAsText(view, zone));
  const messages = await Promise.all((await threadOf(db, scope, message)).map((member) => viewOf(db, member)));
  print(options, { messages }, () => messages.map((view) => mailAsText(view, zone)).join(`\n\n${"=".repeat(40)}\n\n`));
}
