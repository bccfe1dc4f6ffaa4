import * as z from "zod";
import type { ParsedMail } from "../parsing/parsed-mail.ts";

const Sender = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^\S*@\S+$/, "must be an address, or a domain written as @example.com");

/** What an import does with each mail. It is stored as JSON, so add fields only as optional ones. */
export const ImportOptions = z.object({
  mailbox: z.string().optional(),
  /** With --each-folder: the depth of the folder that names a mail's mailbox. */
  mailboxLevel: z.number().optional(),
  /** Whether names come from a path or a user name, and so may also be those of other people's mailboxes. */
  isNameGuessed: z.boolean().optional(),
  /** The same for the same files, wherever they lie. */
  fingerprint: z.string().optional(),
  owner: z.string().optional(),
  /** The most that an IMAP source may fetch in a day. */
  dailyMb: z.coerce.number("must be a number of megabytes").positive("must be above 0").optional(),
  /** Only the mailboxes of this group of a tenant are read. */
  group: z.string().trim().min(1).optional(),
  excludeFolder: z.array(z.string().trim().min(1)).default([]),
  excludeSender: z.array(Sender).default([]),
});
export type ImportOptions = z.output<typeof ImportOptions> & {
  /** While a part is read: the names that lead to mailboxes under a legal hold, which take trash and junk too. */
  held?: string[];
};

const EXTENSIONS = /(?<=.)(\.(mbox|eml|emlx|msg|pst|ost|zip|tar|tgz|gz|xz))+$/i;

export const mailboxNameOf = (file: string): string => file.replace(EXTENSIONS, "");

export const mailboxFor = ({ mailbox, mailboxLevel = 0 }: ImportOptions, trail: string[]): string =>
  mailbox ?? mailboxNameOf(trail[Math.min(mailboxLevel, trail.length - 1)] ?? "");

/** Names between slashes. An mbox is a folder too, and a Maildir writes a folder inside another as ".Inbox.Old". */
const asPath = (names: string[]): string =>
  `/${names
    .map((name) =>
      mailboxNameOf(name.trim())
        .replace(/\.sbd$/i, "")
        .replace(/^\.(.*)/, (_, path) => path.replaceAll(".", "/")),
    )
    .join("/")}/`
    .normalize()
    .toLowerCase();

export const isInExcludedFolder = ({ excludeFolder }: ImportOptions, trail: string[]): boolean =>
  excludeFolder.some((folder) => asPath(trail).includes(asPath(folder.split("/").filter(Boolean))));

/** Why a mail is left out, if it is. */
export function exclusionOf(
  options: ImportOptions,
  { from: { address }, labels = [] }: ParsedMail,
): string | undefined {
  if (labels.some((label) => isInExcludedFolder(options, [label]))) return "in an excluded folder";
  const isMeant = (sender: string): boolean => (sender.startsWith("@") ? address.endsWith(sender) : address === sender);
  return options.excludeSender.some(isMeant) ? "from an excluded sender" : undefined;
}
