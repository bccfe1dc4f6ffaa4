// One mailbox of a tenant, whichever vendor's it is.
import { raiseAlert } from "../../../core/alerts.ts";
import { MAX_MAIL_BYTES, TOO_LARGE } from "../limits.ts";
import { parseMail } from "../parsing/parse.ts";
import { failed } from "../sources/source.ts";
import { openTenant } from "../tenants/open.ts";
import { knownRemoteIds, type RemoteChange } from "../tenants/remote-messages.ts";
import { hasStatus, type Member, NoMailbox, Refusal, type RemoteMail, type RemoteMailbox } from "../tenants/tenant.ts";
import { type Feed, type FeedContext, type FeedItem, TurnOver } from "./feed.ts";

/** Graph allows four requests at once to a mailbox. */
const FETCHED_AT_ONCE = 4;
const MAX_BACKOFF_MS = 3_600_000;
const TURN_MS = 60_000;

export interface TenantMailboxWork {
  kind: "tenant-mailbox";
  member: Pick<Member, "id" | "address">;
  mailboxId: number;
  mailbox: string;
}

/** The items for mails that are fetched together. A mail that cannot be fetched fails alone. */
async function fetchItems(source: RemoteMailbox, name: string, mails: RemoteMail[]) {
  const results = await Promise.all(mails.map((mail) => source.fetch(mail).catch((error: Error) => error)));
  const errors = results.filter((result) => result instanceof Error);
  for (const error of errors) if (!(error instanceof Refusal) || hasStatus(error, 401, 404)) throw error;
  // In an outage every mail would fail. The probe then fails too, which leaves them all for the next try.
  if (errors.length) await source.probe();
  return mails.map((remote, at): FeedItem | RemoteChange => {
    const fetched = results[at];
    if (!fetched) return { removed: remote };
    const item = { name: `${name}, mail ${remote.id}`, place: remote.id, trail: [], remote };
    if (fetched instanceof Error) return { ...item, ...failed(item, fetched) };
    if (fetched.mime.length > MAX_MAIL_BYTES) return { ...item, ...failed(item, TOO_LARGE) };
    const { trail, isTrashed, mime } = fetched;
    return { ...item, trail, remote: { ...remote, isTrashed }, read: () => parseMail(mime) };
  });
}

async function* itemsOf(
  { member, mailbox, mailboxId }: TenantMailboxWork,
  { db, gateways, cursor, wants, withTrash, secret, signal }: FeedContext<object>,
): AsyncGenerator<FeedItem | RemoteChange> {
  const source = await (await openTenant(JSON.parse(secret.read()), gateways, signal)).mailbox(member, withTrash);
  let turnEnd = Number.POSITIVE_INFINITY;
  for await (const { present, removed } of source.changes(cursor, wants)) {
    // A turn starts with its first fetch and ends between pages, so each one moves the cursor on.
    if (Date.now() > turnEnd) throw new TurnOver();
    for (const removal of removed) yield { removed: removal };
    const known = await knownRemoteIds(db, mailboxId, present);
    const unread: RemoteMail[] = [];
    for (const mail of present) {
      if (known.has(mail.id) && !mail.needsCheck) yield { present: mail };
      else unread.push(mail);
    }
    if (unread.length) turnEnd = Math.min(turnEnd, Date.now() + TURN_MS);
    while (unread.length) yield* await fetchItems(source, mailbox, unread.splice(0, FETCHED_AT_ONCE));
  }
}

export const tenantMailboxFeed: Feed<TenantMailboxWork, object> = {
  start: () => ({}),
  maxBackoffMs: MAX_BACKOFF_MS,
  async *items(work, context) {
    const hadMailbox = Object.keys(context.cursor).length > 0;
    try {
      yield* itemsOf(work, context);
    } catch (error) {
      if (!(error instanceof NoMailbox)) throw error;
      // An empty cursor says that there is no mailbox.
      for (const key of Object.keys(context.cursor)) Reflect.deleteProperty(context.cursor, key);
      const effect = "Its mail stays, and it is read again if it comes back.";
      if (hadMailbox)
        await raiseAlert(context.db, `The account ${work.member.address} no longer has a mailbox. ${effect}`);
    }
  },
  /** The mailbox is listed again, and only what has not been stored is fetched. */
  retry: (work, cursor, places) => ({ work, cursor: places.length ? {} : cursor }),
};
