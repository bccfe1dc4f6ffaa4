// Tells a mailbox's owner when an admin gives someone a way to read it. Every new reader is reported, and not only the
// admin, who could otherwise go through a second account.
import { type Database, transact } from "../core/database.ts";
import type { Actor } from "./audit.ts";
import { notifyAddress } from "./chat-notices.ts";
import { rightsOf, type User } from "./rights.ts";

const MAX_NAMED = 10;

const named = (names: string[]): string =>
  names.slice(0, MAX_NAMED).join(", ") + (names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "");

type Narrowing = { user_id: number } | { mailbox_id: number };

/** Rights that a claim gave are listed even while they have lapsed, since the next sign-in brings them back. */
function readersOf(db: Database, only?: Narrowing) {
  return db
    .selectFrom(rightsOf(db, 0))
    .innerJoin("users", "users.id", "user_id")
    .innerJoin("mailboxes", "mailboxes.id", "mailbox_id")
    .select(({ fn }) => ["email", "mailbox_id", fn.coalesce("given_owner", "inferred_owner").as("owner")])
    .distinct()
    .$if(only !== undefined, (query) => query.where((where) => where.and({ ...only })))
    .orderBy("email")
    .execute();
}

/** An owner who was only inferred is told only if they are a user. */
export async function tellOwner(
  db: Database,
  mailboxId: number,
  readers: string[],
  text: (readers: string, mailbox: string) => string,
): Promise<void> {
  const mailbox = await db.selectFrom("mailboxes").selectAll().where("id", "=", mailboxId).executeTakeFirstOrThrow();
  const owner = mailbox.given_owner ?? mailbox.inferred_owner;
  const others = readers.filter((email) => email !== owner);
  if (owner && others.length)
    await notifyAddress(db, owner, text(named(others), mailbox.name), { usersOnly: !mailbox.given_owner });
}

const watched = new WeakSet<Database>();

/** Runs `work` in a transaction. Each owner gets one message, however many changes it makes. `only` bounds what may change. */
export function tellingOwners<Result>(
  db: Database,
  { actor, via }: Actor,
  only: Narrowing | undefined,
  work: (db: Database) => Promise<Result>,
): Promise<Result> {
  return transact(db, async (db) => {
    if (via === "directory" || via === "worker" || watched.has(db)) return work(db);
    const before = new Set((await readersOf(db, only)).map(({ mailbox_id, email }) => `${mailbox_id} ${email}`));
    watched.add(db);
    const result = await work(db).finally(() => watched.delete(db));
    const gained = new Map<number, string[]>();
    for (const { mailbox_id, email } of await readersOf(db, only))
      if (!before.has(`${mailbox_id} ${email}`)) gained.get(mailbox_id)?.push(email) ?? gained.set(mailbox_id, [email]);
    const admin = via === "terminal" ? "An admin" : actor;
    for (const [mailboxId, readers] of gained)
      await tellOwner(db, mailboxId, readers, (readers, mailbox) =>
        readers === actor
          ? `${admin} has granted themselves your mailbox ${mailbox}, and can now read it.`
          : `${admin} has let ${readers} read your mailbox ${mailbox}.`,
      );
    return result;
  });
}

/** Whoever makes a credential for another user can read that user's mailboxes with it. `exceptUser` is for a user who is told anyway. */
export async function tellOfCredential(
  db: Database,
  user_id: number,
  issuer: User | undefined,
  what: string,
  { exceptUser = false } = {},
): Promise<void> {
  if (!issuer || issuer.id === user_id) return;
  for (const { mailbox_id, email, owner } of await readersOf(db, { user_id }))
    if (!exceptUser || owner !== email)
      await tellOwner(
        db,
        mailbox_id,
        [issuer.email],
        (admin, mailbox) =>
          `${admin} has made ${what} for ${email}. Whoever holds it can read your mailbox ${mailbox}.`,
      );
}
