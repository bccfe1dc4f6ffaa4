// Drafts, trash and junk, as each mail program marks them. What was never sent, or thrown away, is no evidence.
import { names } from "imapflow/lib/special-use.js";
import type { ParsedMail } from "../parsing/parsed-mail.ts";

export const DRAFT = "a draft";
export const TRASH = "trash or junk";
export type Unwanted = typeof DRAFT | typeof TRASH;

/** Gmail labels one mail, in the singular, and Exchange exports deleted mail in these folders. */
const MORE_DRAFTS = ["entwurf", "brouillon", "bozza", "concept", "koncept", "rascunho", "wersja robocza", "черновик"];
const MORE_TRASH = ["recoverable items", "recoverable-items"];

/** In the languages that the IMAP library knows. */
const FOLDERS = new Map<string, Unwanted>([
  ...[...(names["\\Drafts"] ?? []), ...MORE_DRAFTS].map((name) => [name, DRAFT] as const),
  ...[...(names["\\Trash"] ?? []), ...(names["\\Junk"] ?? []), ...MORE_TRASH].map((name) => [name, TRASH] as const),
]);

/** Folders that an account's own ones may be inside. */
const ACCOUNT_ROOT = /^(inbox|\[(gmail|google mail)\])$/i;

const kindOf = (name = ""): Unwanted | undefined => FOLDERS.get(name.trim().toLowerCase().normalize("NFKC"));

/** For a path from the top of an account. "Trash/Old" is trash, and "Contracts/Drafts" is a person's own folder. */
export const kindOfPath = ([first = "", second]: string[]): Unwanted | undefined =>
  kindOf(ACCOUNT_ROOT.test(first) ? second : first);

/** A folder of Thunderbird or Apple Mail, from which on a path is an account's. */
const MAIL_FOLDER = /\.(sbd|mbox)$/i;
const PACKED = /(\.(sbd|mbox|mbx|mbs|pst|ost|zip|tar|tgz|gz|xz))+$/i;

/** For a path on disk or in an archive, where an account may start at any depth. */
export function kindOfFolders(folders: string[]): Unwanted | undefined {
  for (const [at, folder] of folders.entries()) {
    const name = folder.replace(PACKED, "");
    // A Maildir writes a folder inside another as ".Inbox.Old".
    const kind = MAIL_FOLDER.test(folder)
      ? kindOfPath(folders.slice(at).map((each) => each.replace(PACKED, "")))
      : kindOfPath(name.replace(/^\./, "").split(/^\.|^inbox\./i.test(name) ? "." : "/"));
    if (kind || MAIL_FOLDER.test(folder)) return kind;
  }
  return undefined;
}

/** A Maildir keeps a mail's flags in its file's name. */
export function kindOfFile(name: string): Unwanted | undefined {
  const flags = name.match(/[:;!]2,([A-Za-z]*)$/)?.[1] ?? "";
  return flags.includes("D") ? DRAFT : flags.includes("T") ? TRASH : undefined;
}

const HEADER_BYTES = 16 * 1024;
const headersOf = ({ original, headers = "" }: ParsedMail): string =>
  original?.toString("latin1", 0, HEADER_BYTES).split(/\r?\n\r?\n/, 1)[0] ?? headers;

/** A mail that came through a server was sent, whatever its folder is called and whatever marks its sender put in it. */
export const wasDelivered = (mail: ParsedMail): boolean => /^received:/im.test(headersOf(mail));

/** By what the mail itself says: Gmail's labels, and the marks of Outlook, Thunderbird and Dovecot. */
export function kindOfMail(mail: ParsedMail): Unwanted | undefined {
  const labelled = (mail.labels ?? []).map((label) => kindOfPath(label.split("/")));
  if (mail.isDraft || labelled.includes(DRAFT)) return DRAFT;
  const headers = headersOf(mail);
  if (/^(x-unsent: *1|x-mozilla-draft-info:|x-status: *[A-Z]*T[A-Z]*\s*$)/im.test(headers) && !wasDelivered(mail))
    return DRAFT;
  return labelled.includes(TRASH) || /^X-Status: *[AFT]*D[AFT]*\s*$/m.test(headers) ? TRASH : undefined;
}
