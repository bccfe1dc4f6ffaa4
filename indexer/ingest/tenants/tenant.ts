// What Postbag needs of a company's mail service. Each vendor's folder implements it.
import { PostbagError } from "../../../core/errors.ts";

/** An account in a tenant's directory. */
export interface Member {
  /** The directory's own id, which outlasts a change of address. */
  id: string;
  /** In lower case. */
  address: string;
  /** Whether the account may sign in. A shared mailbox's may not. */
  isActive: boolean;
  /** Whether the vendor would hand out its mail, and it is in the source's group if that has one. */
  isWanted: boolean;
}

export interface RemoteMail {
  id: string;
  /** The folder's id. Empty where mail has labels instead. */
  folder: string;
  link?: string | undefined;
  /** Whether only fetching the mail shows if it is wanted, also when it has been stored. */
  needsCheck?: boolean;
  /** It lies in the trash or junk, and so counts as deleted once it is stored. */
  isTrashed?: boolean | undefined;
}

/** Without an id, all of the folder's mail is gone, until it is listed again. */
export type Removal = { folder: string; id?: string };

/** One page of a mailbox's changes. No mail is in both lists. */
export interface Changes {
  present: RemoteMail[];
  removed: Removal[];
}

export interface Fetched {
  mime: Buffer;
  /** The names of its folders or labels. */
  trail: string[];
  isTrashed: boolean;
}

/** The account has no mailbox, as one without a licence, or no longer has one. */
export class NoMailbox extends Error {}

export interface RemoteMailbox {
  /** `cursor` starts empty. It moves past a page when the next is asked for, so a page may come twice but is never lost. */
  changes(cursor: object, wants: (trail: string[]) => boolean): AsyncIterable<Changes>;
  /** Undefined for a mail that has been deleted since, or is a draft or junk. Only a `Refusal` may be about this mail alone. */
  fetch(mail: RemoteMail): Promise<Fetched | undefined>;
  /** Throws unless whole mails may be read here. */
  probe(): Promise<void>;
}

export interface Tenant {
  /** Every account that has an address. */
  members(): Promise<Member[]>;
  /** Those of the groups inside it count too. */
  idsInGroup(group: string): Promise<Set<unknown>>;
  /** With `withTrash`, the mailbox also gives the mail in its trash and junk. */
  mailbox(member: Pick<Member, "id" | "address">, withTrash?: boolean): Promise<RemoteMailbox>;
}

/** Marks those outside the group as not wanted. */
export async function narrowToGroup(tenant: Tenant, members: Member[], group: string | undefined): Promise<void> {
  const ids = group === undefined ? undefined : await tenant.idsInGroup(group);
  for (const member of members) member.isWanted &&= ids?.has(member.id) ?? true;
}

export interface Connection {
  /** Takes every request in place of the vendor's hosts. */
  gateway: string | undefined;
  signal: AbortSignal;
}

/** A vendor's error reply. */
export class Refusal extends PostbagError {
  readonly status: number;
  /** The vendor's name for the error. */
  readonly reason: string;

  constructor(status: number, reason: string, message: string) {
    super("unavailable", message);
    this.status = status;
    this.reason = reason;
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): error is Refusal =>
  error instanceof Refusal && statuses.includes(error.status);

/** For a `catch`: what is not there is undefined. */
export function unlessMissing(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error;
}
