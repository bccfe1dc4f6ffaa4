import { OwnMailboxes } from "../core/chat-schemas.ts";
import type { Database } from "../core/database.ts";
import { listMailboxes } from "../indexer/mailboxes.ts";
import { grantedMailboxes, type User } from "./users.ts";

/** What a user can search, and how fresh it is. */
export async function ownMailboxes(db: Database, user: User): Promise<OwnMailboxes> {
  const ids = (await grantedMailboxes(db, user.id)).map(({ id }) => id);
  const mailboxes = (await listMailboxes(db, ids)).map((each) => ({ ...each, owned: each.owner === user.email }));
  // Parsing drops what only admins may know, such as holds.
  return OwnMailboxes.parse({ mailboxes });
}
