import type { Database } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import type { Item } from "../sources/source.ts";
import type { RemoteChange } from "../tenants/remote-messages.ts";
import type { RemoteMail } from "../tenants/tenant.ts";
import type { Gateways } from "../tenants/vendors.ts";

export interface FeedItem extends Item {
  /** Where the item is in its feed, so that `retry` can have it read again. */
  place: string;
  /** Which mail of a tenant it is. */
  remote?: RemoteMail;
}

export interface FeedContext<Cursor> {
  /** How far the feed has got. The feed updates it with each item, and it is stored as JSON together with the items. */
  cursor: Cursor;
  /** Whether anything in these folders is wanted. */
  wants(trail: string[]): boolean;
  /** Whether trash and junk are read too. A legal hold keeps what its owner throws away, also between two syncs. */
  withTrash: boolean;
  /** The most that the source may fetch in a day, if an admin has said so. */
  dailyMb?: number | undefined;
  secret: { read(): string; replace(secret: string): Promise<unknown> };
  db: Database;
  gateways: Gateways;
  signal: AbortSignal;
}

/** A feed throws this when its server must be left alone until a moment. */
export class Pause extends PostbagError {
  readonly until: number;

  constructor(reason: string, until: number) {
    super("unavailable", reason);
    this.until = until;
  }
}

/** A feed throws this when it has more to give, but other parts should have their turn first. */
export class TurnOver extends Error {}

/** Where an import's mail comes from. */
export interface Feed<Work, Cursor> {
  start(): Cursor;
  /** With this, a source that keeps failing is tried less and less often, down to once in this time. */
  maxBackoffMs?: number;
  items(work: Work, context: FeedContext<Cursor>): AsyncIterable<FeedItem | RemoteChange>;
  /** Returns the work and the cursor with which the items at these places are read again. */
  retry(work: Work, cursor: Cursor, places: string[]): { work: Work; cursor: Cursor };
}
