// Fetches the new mail of one IMAP folder. A mail that cannot be fetched is recorded as a failure, and the rest goes on.
import type { FetchMessageObject, FetchQueryObject, ImapFlow, ListResponse } from "imapflow";
import { rootCause } from "../../../core/errors.ts";
import { MAX_MAIL_BYTES, TOO_LARGE } from "../limits.ts";
import { parseMail } from "../parsing/parse.ts";
import { NotMail } from "../parsing/parsed-mail.ts";
import { failed } from "../sources/source.ts";
import { DRAFT } from "../sources/unwanted.ts";
import type { FeedItem } from "./feed.ts";
import { type ByteBudget, isThrottled } from "./imap-limits.ts";

const FETCH_MAILS = 200;
const FETCH_BYTES = 20_000_000;
/** Some servers drop the connection over a damaged mail. After this many drops at one place, that mail is passed over. */
const MAX_DROPS = 3;

export interface FolderCursor {
  /** The folder's UIDVALIDITY. Under a new one it is read again, and what is already stored counts as a duplicate. */
  validity: string;
  /** The last mail that was read. */
  uid: number;
  /** How often the connection has been dropped since. */
  drops?: number | undefined;
}

type Fetched = Map<number, FetchMessageObject | Error>;

export const responseOf = (error: unknown): string =>
  (error as { responseText?: string }).responseText ?? rootCause(error);

/** One damaged mail fails a whole command, so the halves of a failed one are tried apart. A deleted mail is missing. */
async function fetchEach(client: ImapFlow, uids: number[], query: FetchQueryObject): Promise<Fetched> {
  if (!uids.length) return new Map();
  try {
    const mails = await client.fetchAll(uids, query, { uid: true });
    if (!client.usable) throw new Error("the connection was dropped");
    return new Map(mails.map((mail) => [mail.uid, mail]));
  } catch (error) {
    if (!client.usable || isThrottled(error)) throw error;
    if (uids.length === 1)
      return new Map(uids.map((uid) => [uid, new Error(`the server would not give it: ${responseOf(error)}`)]));
    const half = uids.length >> 1;
    return new Map([
      ...(await fetchEach(client, uids.slice(0, half), query)),
      ...(await fetchEach(client, uids.slice(half), query)),
    ]);
  }
}

/** Why a mail's content is not fetched, if it is not. Gmail's All Mail holds the drafts too. */
function reasonAgainst(summary: FetchMessageObject | Error): Error | undefined {
  if (summary instanceof Error) return summary;
  if (summary.flags?.has("\\Draft") || summary.labels?.has("\\Draft")) return new NotMail(DRAFT);
  return (summary.size ?? 0) > MAX_MAIL_BYTES ? new Error(TOO_LARGE) : undefined;
}

interface Fetching {
  client: ImapFlow;
  folder: ListResponse;
  cursor: FolderCursor;
  budget: ByteBudget;
}

/** Moves the cursor to this mail. */
function itemAt(
  { folder: { path, delimiter }, cursor }: Fetching,
  uid: number,
  content: Buffer | Error,
  labels?: Set<string>,
): FeedItem {
  const folders = delimiter ? path.split(delimiter) : [path];
  const item = {
    name: `${path}, UID ${uid}`,
    trail: [...folders, ...[...(labels ?? [])].map((label) => label.replace(/^\\/, ""))],
  };
  Object.assign(cursor, { uid, drops: undefined });
  const read = content instanceof Error ? failed(item, content).read : () => parseMail(content);
  return { ...item, place: `${uid}/${path}`, read };
}

async function* itemsAt(fetching: Fetching, uids: number[]): AsyncGenerator<FeedItem> {
  const { client, budget } = fetching;
  const summaries = await fetchEach(client, uids, { size: true, flags: true, labels: true });
  const mails = uids.flatMap((uid) => {
    const summary = summaries.get(uid);
    if (!summary) return [];
    const reason = reasonAgainst(summary);
    const { size = 0, labels } = summary instanceof Error ? {} : summary;
    return [{ uid, reason, labels, size: reason ? 0 : size }];
  });
  while (mails.length) {
    let room = Math.min(FETCH_BYTES, budget.requireRoom());
    const end = mails.findIndex(({ size }) => {
      room -= size;
      return room < 0;
    });
    const some = mails.splice(0, end < 0 ? mails.length : Math.max(1, end));
    budget.spend(some.reduce((sum, { size }) => sum + size, 0));
    const wanted = some.flatMap(({ uid, reason }) => (reason ? [] : [uid]));
    const fetched = await fetchEach(client, wanted, { source: true });
    for (const { uid, reason, labels } of some) {
      const mail = reason ?? fetched.get(uid);
      if (!mail) continue;
      const content = mail instanceof Error ? mail : (mail.source ?? new Error("the server gave nothing for it"));
      yield itemAt(fetching, uid, content, labels);
    }
  }
}

/** The folder must be open. */
export async function* newInFolder(fetching: Fetching): AsyncGenerator<FeedItem> {
  const { client, folder, cursor } = fetching;
  const found = await client.search({ uid: `${cursor.uid + 1}:*` }, { uid: true });
  if (!found) throw new Error(`the server did not list the mails of ${folder.path}`);
  // "N:*" also matches the last mail when none is as new as N.
  const uids = found.filter((uid) => uid > cursor.uid).sort((a, b) => a - b);
  // After a drop, mails are fetched one by one for a while, to learn whether one of them causes it.
  let singles = cursor.drops ? FETCH_MAILS : 0;
  for (const uid of uids.splice(0, (cursor.drops ?? 0) >= MAX_DROPS ? 1 : 0))
    yield itemAt(fetching, uid, new Error("the server drops the connection each time that it is fetched"));
  try {
    while (uids.length) yield* itemsAt(fetching, uids.splice(0, singles-- > 0 ? 1 : FETCH_MAILS));
  } catch (error) {
    if (!client.usable && !isThrottled(error)) cursor.drops = (cursor.drops ?? 0) + 1;
    throw error;
  }
}
