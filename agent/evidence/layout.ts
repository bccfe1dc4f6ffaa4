// Mail as the model reads it.
import type { DateTime } from "luxon";
import type { Database } from "../../core/database.ts";
import type { Asker } from "../../core/scope.ts";
import { eventLinesOf } from "../../indexer/calendar/describe.ts";
import { displayName } from "../../indexer/directory/names.ts";
import { type Correspondent, type Message, topicOf } from "../../indexer/message.ts";
import { cautionsOf } from "../../indexer/retrieval/reading/cautions.ts";
import type { Excerpt } from "../../indexer/retrieval/reading/pages.ts";
import type { Listing } from "../../indexer/retrieval/search/listing.ts";
import { formatQuery } from "../../indexer/retrieval/search/syntax.ts";
import type { RetrievedContext, ShownMail } from "../retrieved-context.ts";

/** How many recipients and attachments a header names: in a list of results, and for the mail that is read. */
const NAMED = { listed: 3, read: 100 };
const MAX_FIELD_CHARACTERS = 120;
const MAX_NOTE_CHARACTERS = 300;

interface Showing {
  archive: { db: Database };
  asker: Asker;
  retrievedContext: RetrievedContext;
}

/** Text that cannot pass for a chat template's control token. */
export const withoutControlTokens = (text: string): string => text.replace(/<(?=[|｜]|\/?(?:tool_|think|s>))/g, "< ");

/** Text that can pass neither for a control token nor for a mail's handle. */
export const sanitizeForPrompt = (text: string): string =>
  withoutControlTokens(text)
    .replace(/[^\S\n]+/g, " ")
    .replace(/ ?\n\s*/g, "\n")
    .replace(/\[(\d[\d, ]*)\]/g, "($1)")
    .trim();

export const oneLine = (text: string): string => sanitizeForPrompt(text.replace(/\s+/g, " "));

export const formatDay = (day: DateTime): string => day.toFormat("ccc d LLL yyyy");

export const field = (text: string, characters = MAX_FIELD_CHARACTERS): string =>
  oneLine(text.slice(0, 2 * characters))
    .slice(0, characters)
    .toWellFormed();

function someOf(items: string[], most: number): string {
  const named = items.length > most + 1 ? items.slice(0, most) : items;
  return named.join(", ") + (named.length < items.length ? ` and ${items.length - most} more` : "");
}

/** "Ann Lee <ann@x.example> to me, Bo Diaz, cc Cy Wu". In a mail that is read, recipients have their addresses too. */
function peopleOf({ retrievedContext: { owner } }: Showing, { from, to, cc, bcc }: Message, isRead: boolean): string {
  function spell(person: Correspondent, withAddress: boolean): string {
    if (owner?.addresses.includes(person.address)) return "me";
    const name = field(displayName(person)) || "unknown";
    return withAddress && person.address ? `${name} <${field(person.address)}>` : name;
  }
  const lists = Object.entries({ " to": to, ", cc": cc, ", bcc": bcc }).map(([label, people]) => {
    const names = people.map((person, at) => (at <= NAMED.read ? spell(person, isRead) : ""));
    return names.length ? `${label} ${someOf(names, isRead ? NAMED.read : NAMED.listed)}` : "";
  });
  return spell(from, true) + lists.join("");
}

/** `isRead`: the model has asked for this mail. `subjectAbove` is that of the mail above it in its thread. */
async function headerOf(context: Showing, mail: ShownMail, isRead: boolean, subjectAbove?: string): Promise<string> {
  const { archive, asker, retrievedContext } = context;
  const { message, handle } = mail;
  const files = message.attachments.flatMap(({ name }) => (name ? [field(name)] : []));
  const isSameSubject = subjectAbove !== undefined && topicOf(subjectAbove) === topicOf(message.subject);
  const [people, subject] = [peopleOf(context, message, isRead), isSameSubject ? "" : field(message.subject)];
  const notes = [
    ...(files.length ? [`Attached: ${someOf(files, isRead ? NAMED.read : NAMED.listed)}`] : []),
    ...(await eventLinesOf(archive.db, asker, message)).map((line) => field(line, MAX_NOTE_CHARACTERS)),
  ];
  mail.headings.push([people, subject, ...notes].join("\n"));
  mail.cautions = await cautionsOf(archive.db, asker.scope, message);
  const sent = retrievedContext.dayOf(message);
  const when = sent ? `${formatDay(sent)} ${sent.toFormat("HH:mm")}` : "undated";
  const cautions = mail.cautions.map((caution) => `Caution: ${field(caution, MAX_NOTE_CHARACTERS)}`);
  return [`[${handle}] ${people}, ${when}${subject && `: ${subject}`}`, ...notes, ...cautions].join("\n");
}

/** The line above the mails of one thread. No mail can forge it, since rules are taken out of their text. */
function threadLine({ thread = [] }: Excerpt, shown: number): string {
  if (thread.length < 2) return "---";
  return `--- Thread of ${thread.length} mails${shown < thread.length ? `, ${shown} shown` : ""}`;
}

/**
 * Records excerpts as shown, and lays them out in their order. They are numbered by rank, so that the best match has the
 * lowest handle wherever its thread puts it. `read` is the id of the mail that the model has asked for.
 */
export async function showExcerpts(context: Showing, excerpts: Excerpt[], read?: string): Promise<string> {
  const ranked = excerpts.toSorted((a, b) => (a.rank ?? 0) - (b.rank ?? 0));
  const mails = new Map(ranked.map((excerpt) => [excerpt, context.retrievedContext.add(excerpt)]));
  const laidOut = excerpts.map(async (excerpt, at) => {
    const { message, text, thread = [], isCut } = excerpt;
    const above = excerpts[at - 1]?.message;
    const subjectAbove = above && thread.includes(above.id) ? above.subject : undefined;
    const header = await headerOf(context, mails.get(excerpt) as ShownMail, message.id === read, subjectAbove);
    const shown = excerpts.filter((other) => thread.includes(other.message.id)).length;
    return [
      subjectAbove === undefined && threadLine(excerpt, shown),
      header,
      sanitizeForPrompt(text) + (isCut ? " …" : ""),
    ];
  });
  return (await Promise.all(laidOut)).map((lines) => lines.filter(Boolean).join("\n")).join("\n\n");
}

/** The sentence that gives the total of an exact search, with the handles of its mails. Those are shown first. */
export function showTotal({ retrievedContext }: Showing, { query, total, messages }: Listing): string {
  retrievedContext.facts.push(`${total}`);
  const handles = messages.flatMap(({ id }) => retrievedContext.byId(id)?.handle ?? []).map((handle) => `[${handle}]`);
  const which = handles.length ? `${total > handles.length ? ", among them" : ":"} ${handles.join(", ")}` : "";
  return `${total === 1 ? "1 mail matches" : `${total} mails match`} (${oneLine(formatQuery(query))}) exactly${which}.`;
}

export const NO_MAIL = "No mail matches.";
