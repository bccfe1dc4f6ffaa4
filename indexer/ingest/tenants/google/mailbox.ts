// One Gmail mailbox. Its mail is listed once, and then followed by its history.
import { gmail, type gmail_v1 } from "@googleapis/gmail";
import { Pause } from "../../feeds/feed.ts";
import { type Changes, hasStatus, NoMailbox, type RemoteMail, type RemoteMailbox, unlessMissing } from "../tenant.ts";
import type { Session } from "./session.ts";

const NOT_MAIL = ["DRAFT", "CHAT"];
const TRASH = ["SPAM", "TRASH"];
const [userId, folder] = ["me", ""];
/** A user's quota may allow only 100 mails a minute. A page that a pause cuts short comes again, so it must fit in that. */
const maxResults = 50;

interface Cursor {
  /** The history is read from here. It is taken before a listing starts, so that no change during that is missed. */
  historyId?: string | undefined;
  isListing?: boolean;
  pageToken?: string | undefined;
  /** The labels of trash and junk that are still to be listed. Undefined while those are not read. */
  trashLeft?: string[] | undefined;
  /** Mails that Gmail has refused for the moment, which the next sync asks for again. */
  postponed?: string[] | undefined;
}

const hasAny = (wanted: string[], labels: string[] | null | undefined): boolean =>
  !!labels?.some((id) => wanted.includes(id));

const isPrecondition = (error: unknown): boolean => hasStatus(error, 400) && error.reason === "failedPrecondition";

export function gmailMailbox({ options, dataOf }: Session, address: string, withTrash: boolean): RemoteMailbox {
  const { users } = gmail({ version: "v1", ...options });
  let postpone: ((id: string) => void) | undefined;
  let labelList: Promise<gmail_v1.Schema$ListLabelsResponse> | undefined;

  const mailOf = (id: string): RemoteMail => ({
    id,
    folder,
    link: `https://mail.google.com/mail/?authuser=${encodeURIComponent(address)}#all/${encodeURIComponent(id)}`,
  });

  /** Only an account without Gmail is refused its profile on every try. */
  const profile = () =>
    dataOf(users.getProfile({ userId })).catch((error) =>
      Promise.reject(isPrecondition(error) ? new NoMailbox() : error),
    );

  /** A listing gives no labels, so trash and junk are listed by their own. */
  async function* listing(cursor: Cursor, label?: string): AsyncGenerator<Changes> {
    if (!label && !cursor.pageToken) yield { present: [], removed: [{ folder }] };
    const only = label ? { labelIds: [label], includeSpamTrash: true } : {};
    do {
      const { pageToken } = cursor;
      const page = await dataOf(
        users.messages.list({ userId, q: "-in:drafts -in:chats", ...only, maxResults, pageToken }),
      );
      const ids = (page.messages ?? []).flatMap(({ id }) => id ?? []);
      yield { present: ids.map((id) => ({ ...mailOf(id), isTrashed: Boolean(label) })), removed: [] };
      cursor.pageToken = page.nextPageToken ?? undefined;
    } while (cursor.pageToken);
  }

  /** A record need not give a mail's labels as they are now, so a mail that may have changed sides is fetched. */
  function changesIn(history: gmail_v1.Schema$History[]): Changes {
    const latest = new Map<string, RemoteMail | undefined>();
    const unwanted = withTrash ? NOT_MAIL : [...NOT_MAIL, ...TRASH];
    for (const { messagesAdded = [], labelsAdded = [], labelsRemoved = [], messagesDeleted = [] } of history) {
      for (const { message } of messagesAdded)
        if (message?.id && !hasAny(unwanted, message.labelIds)) latest.set(message.id, mailOf(message.id));
      for (const { message, labelIds } of [...labelsRemoved, ...labelsAdded])
        if (message?.id && hasAny([...NOT_MAIL, ...TRASH], labelIds))
          latest.set(message.id, { ...mailOf(message.id), needsCheck: true });
      const discarded = labelsAdded.filter(({ labelIds }) => hasAny(unwanted, labelIds));
      for (const { message } of [...discarded, ...messagesDeleted]) if (message?.id) latest.set(message.id, undefined);
    }
    return {
      present: [...latest.values()].filter((mail) => mail !== undefined),
      removed: [...latest].flatMap(([id, mail]) => (mail ? [] : [{ id, folder }])),
    };
  }

  async function* history(cursor: Cursor): AsyncGenerator<Changes> {
    do {
      const { historyId: startHistoryId, pageToken } = cursor;
      const page = await dataOf(users.history.list({ userId, startHistoryId, maxResults, pageToken }));
      yield changesIn(page.history ?? []);
      cursor.pageToken = page.nextPageToken ?? undefined;
      if (!cursor.pageToken) cursor.historyId = page.historyId ?? startHistoryId;
    } while (cursor.pageToken);
  }

  async function* fromCursor(cursor: Cursor): AsyncGenerator<Changes> {
    if (!cursor.historyId) {
      const { historyId } = await profile();
      Object.assign(cursor, { historyId, isListing: true, trashLeft: undefined, pageToken: undefined });
    }
    if (cursor.isListing) yield* listing(cursor);
    cursor.isListing = false;
    // A page token is that of the listing or the history which gave it.
    if (withTrash !== Boolean(cursor.trashLeft))
      Object.assign(cursor, { trashLeft: withTrash ? [...TRASH] : undefined, pageToken: undefined });
    for (; cursor.trashLeft?.length; cursor.trashLeft.shift()) yield* listing(cursor, cursor.trashLeft[0]);
    yield* history(cursor);
  }

  return {
    async *changes(cursor: Cursor) {
      const again = cursor.postponed?.slice(0, maxResults) ?? [];
      postpone = (id) => (cursor.postponed = [...(cursor.postponed ?? []), id]);
      try {
        if (again.length)
          yield { present: [...new Set(again)].map((id) => ({ ...mailOf(id), needsCheck: true })), removed: [] };
        cursor.postponed?.splice(0, again.length);
        yield* fromCursor(cursor);
      } catch (error) {
        if (isPrecondition(error)) await profile();
        // Gmail keeps its history for about a week, and a page token for less.
        const isExpired = hasStatus(error, 404) || (hasStatus(error, 400) && /pageToken/i.test(error.message));
        if (!isExpired) throw error;
        Object.assign(cursor, { historyId: undefined, isListing: undefined, pageToken: undefined });
        yield* fromCursor(cursor);
      }
    },
    async fetch({ id }) {
      const mail = await dataOf(users.messages.get({ userId, id, format: "raw" })).catch((error) => {
        if (isPrecondition(error)) postpone?.(id);
        return unlessMissing(error);
      });
      const isTrashed = hasAny(TRASH, mail?.labelIds);
      if (!mail || hasAny(NOT_MAIL, mail.labelIds) || (isTrashed && !withTrash)) return undefined;
      labelList ??= dataOf(users.labels.list({ userId }));
      // Without the labels' names no mail can be told from an excluded one, so this is no failure of one mail.
      const { labels = [] } = await labelList.catch((error) => {
        throw error instanceof Pause ? error : new Error(`Its labels cannot be read. ${error.message}`);
      });
      const names = labels.flatMap(({ id, name }) => (id && name && mail.labelIds?.includes(id) ? [name] : []));
      return {
        mime: Buffer.from(mail.raw ?? "", "base64url"),
        trail: names.flatMap((name) => name.split("/")),
        isTrashed,
      };
    },
    probe: async () => void (await profile()),
  };
}
