import type { Kysely } from "kysely";
import type { Tables } from "../tables.ts";

/** Where SQLite and PostgreSQL differ. */
export interface Engine {
  /** Starts a transaction, and waits until no other one of this kind is under way in any process. */
  beginWriting: string[];
  /** As `beginWriting`, but those of this kind need not wait for each other. */
  beginAppending: string[];
  /** Starts a transaction that sees one moment, and holds nobody up. */
  beginReading: string[];
  /** Removes what is left of deleted rows, as far as that can be done at once. */
  scrub: string[];
  /** Writes the database anew, where that can be done in a moment, to be rid of what `scrub` misses. */
  compact(db: Kysely<Tables>): Promise<void>;
  /** The last id that each numbered table has given out. No id may be given twice, even after a deletion. */
  readCounters(db: Kysely<Tables>): Promise<{ name: string; last: number }[]>;
  setCounter(db: Kysely<Tables>, table: string, last: number): Promise<unknown>;
}
