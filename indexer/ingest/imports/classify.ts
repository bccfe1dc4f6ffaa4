import { rootCause } from "../../../core/errors.ts";
import { MailboxName } from "../../mailboxes.ts";
import { unwrap } from "../parsing/containers.ts";
import { NotMail, type ParsedMail } from "../parsing/parsed-mail.ts";
import type { Item } from "../sources/source.ts";
import { DRAFT, kindOfFolders, kindOfMail, TRASH, type Unwanted, wasDelivered } from "../sources/unwanted.ts";
import { exclusionOf, type ImportOptions, isInExcludedFolder, mailboxFor } from "./options.ts";

export type Classified = { parsedMail: ParsedMail; mailbox: string } | { skipped: string } | { cause: string };

/** Reads an item, unless it is excluded, and says what is to become of it. */
export async function classify(item: Item, options: ImportOptions): Promise<Classified> {
  if (isInExcludedFolder(options, item.trail)) return { skipped: "in an excluded folder" };
  const name = mailboxFor(options, item.trail);
  const unlessHeld = (kind: Unwanted | undefined) =>
    kind === TRASH && options.held?.includes(name) ? undefined : kind;
  // With --each-folder, the first folders are named after people.
  const byFolder = unlessHeld(
    kindOfFolders(item.folders?.slice(options.mailbox ? 0 : (options.mailboxLevel ?? 0) + 1) ?? []),
  );
  const marked = unlessHeld(item.unwanted) ?? (byFolder === TRASH ? TRASH : undefined);
  if (marked) return { skipped: marked };
  try {
    const parsedMail = await unwrap(await item.read());
    const isDraft = byFolder === DRAFT && !wasDelivered(parsedMail);
    const skipped = exclusionOf(options, parsedMail) ?? (isDraft ? DRAFT : unlessHeld(kindOfMail(parsedMail)));
    if (skipped) return { skipped };
    const { data: mailbox } = MailboxName.safeParse(name);
    return mailbox ? { parsedMail, mailbox } : { cause: "its folder's name cannot be a mailbox's" };
  } catch (error) {
    return error instanceof NotMail ? { skipped: error.message } : { cause: rootCause(error) };
  }
}
