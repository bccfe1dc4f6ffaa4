// Which mailbox an import fills. A name that was guessed from a path says nothing about whose mail it is.
import type { Selectable } from "kysely";
import { type Database, transact } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import { findRow, insertMissing } from "../../../core/statements.ts";
import type { Tables } from "../../../core/tables.ts";
import { ensureMailbox } from "../../mailboxes.ts";
import type { ImportOptions } from "./options.ts";

type Mailbox = Selectable<Tables["mailboxes"]>;

export interface Target extends Pick<ImportOptions, "owner" | "isNameGuessed" | "fingerprint"> {
  name: string;
  /** The path or the address that the mail comes from. An upload has none, as files of any two people may share a name. */
  place?: string | undefined;
}

async function filledFrom(db: Database, name: string, origin: string | undefined): Promise<Mailbox[]> {
  if (origin === undefined) return [];
  const ids = db
    .selectFrom("mailbox_origins")
    .select("mailbox_id")
    .where("name", "=", name)
    .where("origin", "=", origin);
  return db.selectFrom("mailboxes").selectAll().where("id", "in", ids).orderBy("id", "desc").execute();
}

/** The mailboxes called `name`, `name (2)` and so on, and the first of those names that is free. */
export async function namesakes(db: Database, name: string): Promise<{ mailboxes: Mailbox[]; freeName: string }> {
  const mailboxes: Mailbox[] = [];
  for (;;) {
    const freeName = mailboxes.length ? `${name.slice(0, 190)} (${mailboxes.length + 1})` : name;
    const found = await findRow(db, "mailboxes", { name: freeName });
    if (!found) return { mailboxes, freeName };
    mailboxes.push(found);
  }
}

/** The mailbox that the target's mail belongs in, if it exists. Throws if the admin has named someone else's. */
export async function findTarget(db: Database, target: Target): Promise<Mailbox | undefined> {
  const { name, owner, place, fingerprint, isNameGuessed } = target;
  const ofSameFiles = await filledFrom(db, name, fingerprint);
  // Only the very files that an owner was inferred from can correct that inference.
  const fitsOwner = ({ id, given_owner, inferred_owner }: Mailbox): boolean =>
    !owner ||
    owner === (given_owner ?? inferred_owner ?? (isNameGuessed ? undefined : owner)) ||
    (!given_owner && ofSameFiles.some((mailbox) => mailbox.id === id));
  const { mailboxes } = await namesakes(db, name);
  if (isNameGuessed) {
    const owned = mailboxes.filter(({ given_owner }) => given_owner === (owner ?? name.toLowerCase()));
    // Two mailboxes of one address may be those of two people who have held it.
    return [...ofSameFiles, ...(await filledFrom(db, name, place)), ...(owned.length === 1 ? owned : [])].find(
      fitsOwner,
    );
  }
  const [named] = mailboxes;
  if (!named || fitsOwner(named)) return named;
  throw new PostbagError(
    "conflict",
    `The mailbox "${name}" is ${named.given_owner ?? named.inferred_owner}'s, and no import changes an owner. ` +
      "Name another mailbox, or correct the owner first with `postbag mailboxes owner`.",
  );
}

/** The mailbox that the target's mail belongs in, which is made if there is none. Call it in a transaction. */
export async function claimTarget(db: Database, target: Target): Promise<{ id: number; name: string }> {
  const name = (await findTarget(db, target))?.name ?? (await namesakes(db, target.name)).freeName;
  const id = await ensureMailbox(db, name, target.owner);
  for (const origin of [target.place, target.fingerprint])
    if (origin !== undefined)
      await insertMissing(db, "mailbox_origins", [{ mailbox_id: id, name: target.name, origin }]);
  return { id, name };
}

/** Settles the one mailbox of a source or an upload at once. The options that it returns name that mailbox. */
export async function settleTarget(db: Database, options: ImportOptions, place?: string) {
  const { mailbox } = options;
  if (mailbox === undefined) return { options, mailboxId: undefined };
  const { id, name } = await transact(db, (db) => claimTarget(db, { ...options, name: mailbox, place }));
  return { options: { ...options, mailbox: name, isNameGuessed: false }, mailboxId: id };
}
