import type { Database } from "../../../core/database.ts";
import { rootCause } from "../../../core/errors.ts";
import { findRow, updateRows } from "../../../core/statements.ts";
import { mailboxesWith } from "../../mailboxes.ts";
import { findCopy, mayHaveCopies } from "../copies.ts";
import type { FeedItem } from "../feeds/feed.ts";
import { leftOutOf } from "../left-out.ts";
import { arrivalOf, newMessageOf } from "../new-message.ts";
import { type Originals, PackWriter } from "../originals/packs.ts";
import { originalOf } from "../parsing/compose.ts";
import { idOf } from "../parsing/identity.ts";
import type { ParsedMail } from "../parsing/parsed-mail.ts";
import { releasedIdFinder } from "../released-ids.ts";
import { rereadNow } from "../reread.ts";
import { findStored, identify, type NewMessage, storeMessage } from "../store.ts";
import { type RemoteChange, recordRemoteChange } from "../tenants/remote-messages.ts";
import { classify } from "./classify.ts";
import { storeFailures } from "./failures.ts";
import { MAILBOX_DELETED, mailboxOfImport } from "./mailboxes.ts";
import type { ImportOptions } from "./options.ts";
import { type Failure, skip, sumOf, type Tally } from "./tally.ts";

const BATCH_ITEMS = 1000;
const BATCH_CHARACTERS = 8_000_000;
/** This is also about the size of a pack of originals, which is written again when one of its mails is deleted. */
const BATCH_ORIGINAL_BYTES = 16_000_000;
/** A slow feed's mail is stored this soon all the same. */
const BATCH_MS = 5000;

const idsOf = (messages: NewMessage[]): string[] => messages.map(({ id }) => id);

/** Items that have been read and wait to be stored together. Call `upload`, and then `store` in a transaction. */
export class Batch {
  private readonly parts: Originals;
  private readonly importId: number;
  private readonly options: ImportOptions;
  private readonly tenantMailboxId: number | null;
  private readonly mailboxIds = new Map<string, number | null>();
  private readonly messages: NewMessage[] = [];
  /** The original of the first copy of each message, by its id. */
  private readonly originals = new Map<string, Buffer>();
  private readonly pack = new PackWriter();
  private readonly failures: (Failure & { place: string })[] = [];
  private readonly remoteChanges: RemoteChange[] = [];
  private readonly releasedIdsOf: ReturnType<typeof releasedIdFinder>;
  private readonly tally = sumOf([]);
  private readonly startedAt = Date.now();
  private items = 0;
  private characters = 0;
  private originalBytes = 0;

  /** `tenantMailboxId` is the id of the options' mailbox, where that is a tenant's. */
  constructor(parts: Originals, importId: number, options: ImportOptions, tenantMailboxId: number | null) {
    this.parts = parts;
    this.releasedIdsOf = releasedIdFinder(parts.db);
    this.importId = importId;
    this.options = options;
    this.tenantMailboxId = tenantMailboxId;
    if (tenantMailboxId && options.mailbox) this.mailboxIds.set(options.mailbox, tenantMailboxId);
  }

  get isFull(): boolean {
    return (
      this.items >= BATCH_ITEMS ||
      this.characters >= BATCH_CHARACTERS ||
      this.originalBytes >= BATCH_ORIGINAL_BYTES ||
      Date.now() - this.startedAt > BATCH_MS
    );
  }

  async add(item: FeedItem | RemoteChange): Promise<void> {
    this.items++;
    if (!("read" in item)) return void this.remoteChanges.push(item);
    const classified = await classify(item, this.options);
    if ("cause" in classified) this.failures.push({ name: item.name, place: item.place, cause: classified.cause });
    else if ("skipped" in classified) skip(this.tally, classified.skipped);
    else await this.addParsedMail(item, classified.parsedMail, classified.mailbox);
  }

  private async addParsedMail({ name, place, remote }: FeedItem, parsedMail: ParsedMail, mailbox: string) {
    const { db, originals } = this.parts;
    if (!this.mailboxIds.has(mailbox)) this.mailboxIds.set(mailbox, await mailboxOfImport(db, this.importId, mailbox));
    const mailboxId = this.mailboxIds.get(mailbox);
    if (!mailboxId) return skip(this.tally, MAILBOX_DELETED);

    const id = idOf(mailboxId, parsedMail.identity);
    const releasedIds = await this.releasedIdsOf(mailboxId, parsedMail);
    if (releasedIds.length) await rereadNow(this.parts, mailboxId, parsedMail.date);
    // Reading attachments is the slow part, so a mail that is stored with their text is spared it.
    const stored = parsedMail.files.length ? (await findStored(db, [id])).get(id) : undefined;
    const withAttachments = !(stored?.isCurrent && stored.hasAttachmentTexts);
    const message = await newMessageOf(mailboxId, parsedMail, { withAttachments });
    for (const { length } of [message.text, message.hiddenText, ...message.attachmentTexts]) this.characters += length;
    this.messages.push({ ...message, releasedIds });
    if (remote) this.remoteChanges.push({ present: remote, messageId: id });

    if (!originals.keepsNew || stored?.hasOriginal || this.originals.has(id)) return;
    try {
      const original = await originalOf(parsedMail);
      this.originals.set(id, original);
      this.originalBytes += original.length;
    } catch (error) {
      const cause = `stored without an original, as none could be made: ${rootCause(error)}`;
      this.failures.push({ name, place, cause });
    }
  }

  /** Puts the originals in their store. This is slow, so it is kept out of the transaction. */
  async upload(): Promise<void> {
    const stored = await findStored(this.parts.db, [...this.originals.keys()]);
    for (const [id, original] of this.originals) if (!stored.get(id)?.hasOriginal) this.pack.add(id, original);
    await this.pack.upload(this.parts);
  }

  /** `storedAs` gains, for each message that has no original yet, its id and the one that it is stored under. */
  private async storeMailbox(db: Database, mailboxId: number, storedAs: Map<string, string>): Promise<void> {
    const { tally } = this;
    const messages = this.messages.filter((message) => message.mailboxId === mailboxId);
    if (!messages.length) return;
    const mailbox = await findRow(db, "mailboxes", { id: mailboxId });
    const stored = await findStored(db, idsOf(messages));
    // A new owner changes the contacts too.
    let areContactsStale = !!this.options.owner;
    const reasonFor = mailbox ? await leftOutOf(db, mailboxId) : async () => MAILBOX_DELETED;
    const hasItems = messages.some(({ isItem }) => isItem);
    const seeksCopies = hasItems || (await mayHaveCopies(db, mailboxId));
    for (const message of messages) {
      const known = stored.get(message.id);
      const before = known ?? (seeksCopies ? await findCopy(db, message) : undefined);
      const reason = await reasonFor(arrivalOf(message, !!before));
      if (reason) {
        skip(tally, reason);
        continue;
      }
      const { id, change } = await storeMessage(db, message, before);
      if (before && !known) await identify(db, id, message);
      const hasOriginal = !!before?.hasOriginal;
      const hasAttachmentTexts = !!before?.hasAttachmentTexts || message.attachmentTexts.length > 0;
      for (const each of [id, message.id]) stored.set(each, { id, isCurrent: true, hasAttachmentTexts, hasOriginal });
      if (!hasOriginal) storedAs.set(message.id, id);
      areContactsStale ||= change !== "none";
      tally[change === "added" ? "imported" : "duplicates"]++;
      if (change === "added")
        tally.unreadableAttachments += message.attachments.filter(({ unreadable }) => unreadable).length;
    }
    const changes = { imported_at: Date.now(), contacts_stale: areContactsStale ? 1 : undefined };
    await updateRows(db, "mailboxes", { id: mailboxId }, changes);
  }

  /** Call this after the messages are stored. Returns the ids of the tenant's mails that are stored or gone. */
  private async storeRemoteChanges(db: Database): Promise<string[]> {
    const { tenantMailboxId, remoteChanges } = this;
    if (!tenantMailboxId) return [];
    const stored = await findStored(db, idsOf(this.messages));
    for (const change of remoteChanges) {
      const messageId = "present" in change ? stored.get(change.messageId ?? "")?.id : undefined;
      await recordRemoteChange(db, tenantMailboxId, { ...change, messageId });
    }
    return remoteChanges.flatMap((change) => ("present" in change ? change.present : change.removed).id ?? []);
  }

  /** Returns what the batch adds to its import's tally. */
  async store(db: Database, partId: number): Promise<Tally> {
    const storedAs = new Map<string, string>();
    for (const mailboxId of this.mailboxIds.values()) if (mailboxId) await this.storeMailbox(db, mailboxId, storedAs);
    await this.pack.record(db, storedAs);
    const settled = await this.storeRemoteChanges(db);
    await storeFailures(db, partId, this.failures, settled);
    // A guessed name may have led to a mailbox of another name.
    const ids = [...this.mailboxIds.values()].filter((id) => id !== null);
    const rows = await mailboxesWith(db, ids).execute();
    return { ...this.tally, mailboxes: ids.flatMap((id) => rows.find((row) => row.id === id)?.name ?? []) };
  }
}
