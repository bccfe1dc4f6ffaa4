// What admins are told about an import. They hear of a new trouble once, and not for each mailbox of a tenant.
import type { Database } from "../../../core/database.ts";
import { DIRECTORY_GRACE_HOURS } from "../limits.ts";
import { countCauses, countFailures } from "./failures.ts";
import type { Import, Part } from "./parts.ts";
import { viewImport } from "./view.ts";

/** Mailboxes that begin to fail in the same way within this time have one trouble. */
const ONE_TROUBLE_MS = 3_600_000;

/** A failure without the addresses, ids and times in it. */
const kindOf = (failure: string): string =>
  failure
    .split(" ")
    .filter((word) => !/@|\d{4}/.test(word))
    .join(" ");

const nameOf = ({ id, origin }: Import): string => `Import ${id}, of ${origin},`;
const listOf = ({ id }: Import): string => `\`postbag imports failures ${id}\``;

/** For a part that has begun to fail. */
export async function alertOfStop(
  db: Database,
  part: Part,
  imported: Import,
  failure: string,
): Promise<string | false> {
  const lockOut = ` Its people lose their access if its directory cannot be read for ${DIRECTORY_GRACE_HOURS} hours.`;
  if (!part.mailbox_id)
    return `${nameOf(imported)} has stopped. ${failure}${imported.directory_read_at ? lockOut : ""}`;
  const recent = await db
    .selectFrom("import_parts")
    .select("error")
    .distinct()
    .where("import_id", "=", imported.id)
    .where("id", "!=", part.id)
    .where("mailbox_id", "is not", null)
    .where("failing_since", ">", Date.now() - ONE_TROUBLE_MS)
    .execute();
  if (recent.some(({ error }) => kindOf(error ?? "") === kindOf(failure))) return false;
  return `${nameOf(imported)} cannot read a mailbox. ${failure} ${listOf(imported)} lists any others.`;
}

/** What counts as news among a source's failed items: each of them, or for a tenant each new cause. */
export const countNews = (db: Database, { mailbox_id, import_id }: Part): Promise<number> =>
  (mailbox_id ? countCauses : countFailures)(db, import_id);

/** `known` is what `countNews` gave before the part was read. */
export async function alertOfItems(db: Database, part: Part, imported: Import, known: number): Promise<string | false> {
  const more = (await countNews(db, part)) - known;
  if (more <= 0 || (!part.mailbox_id && (await viewImport(db, imported.id)).state === "running")) return false;
  return `${nameOf(imported)} could not read ${part.mailbox_id ? "some mails" : `${more} items`}. ${listOf(imported)} lists them.`;
}
