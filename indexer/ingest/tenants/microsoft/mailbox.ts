// One Exchange Online mailbox. Graph has a delta for the mail of each folder.
import type { Message } from "@microsoft/microsoft-graph-types";
import { rootCause } from "../../../../core/errors.ts";
import { type Changes, hasStatus, NoMailbox, type RemoteMail, type RemoteMailbox, unlessMissing } from "../tenant.ts";
import { type Folder, type FoldersCursor, findFolders } from "./folders.ts";
import { type Entry, type Graph, isExpired, isFull, type Page } from "./graph.ts";

const SELECT = "$select=isDraft,webLink,parentFolderId";
/** Listings overlap by this much, as the server's clock may differ from Microsoft's. */
const OVERLAP_MS = 3_600_000;

interface Cursor extends FoldersCursor {
  /** Where the delta of each folder that is read goes on. Empty while that folder must be listed from its start. */
  links?: Record<string, string>;
  /** While the mailbox is full: where each folder's listing goes on, and when that listing began. */
  listings?: Record<string, { next: string; startedAt?: number }>;
}

export function graphMailbox(graph: Graph, user: string, withTrash: boolean): RemoteMailbox {
  /** The folders that are read, by their ids. */
  let folders = new Map<string, Folder>();

  const pathOf = (id: string): string => `${user}/messages/${encodeURIComponent(id)}`;
  const messagesIn = (folder: string): string => `${user}/mailFolders/${encodeURIComponent(folder)}/messages`;
  const mailOf = ({ id, webLink }: Entry<Message>, folder: string): RemoteMail => ({
    id,
    folder,
    link: webLink ?? undefined,
    isTrashed: folders.get(folder)?.isTrash,
  });

  async function changesIn(entries: Entry<Message>[], folder: string): Promise<Changes> {
    const changes: Changes = { present: [], removed: [] };
    // A page may name a mail twice, and the later entry holds.
    for (const entry of new Map(entries.map((mail) => [mail.id, mail])).values()) {
      // A mail that was moved away and back comes as removed, and never again, so only the mail can say where it is.
      const mail = entry["@removed"]
        ? await graph.get<Entry<Message>>(`${pathOf(entry.id)}?${SELECT}`).catch(unlessMissing)
        : { ...entry, parentFolderId: folder };
      if (!mail?.parentFolderId || !folders.has(mail.parentFolderId)) changes.removed.push({ id: entry.id, folder });
      else if (!mail.isDraft) changes.present.push(mailOf(mail, mail.parentFolderId));
    }
    return changes;
  }

  async function* delta(folder: string, links: Record<string, string>): AsyncGenerator<Changes> {
    for (let hasMore = true; hasMore; ) {
      links[folder] ??= "";
      const page = await graph
        .get<Page<Entry<Message>>>(links[folder] || `${messagesIn(folder)}/delta?${SELECT}`)
        .catch((error) => {
          if (!links[folder] || !isExpired(error)) throw error;
        });
      if (!links[folder]) yield { present: [], removed: [{ folder }] };
      yield await changesIn(page?.value ?? [], folder);
      links[folder] = page?.["@odata.nextLink"] ?? page?.["@odata.deltaLink"] ?? "";
      hasMore = !page || !!page["@odata.nextLink"];
    }
  }

  /** Brings what has changed since the last listing. It cannot tell what is gone, which waits for the next delta. */
  async function* listing(folder: string, listings: NonNullable<Cursor["listings"]>): AsyncGenerator<Changes> {
    const start = `${messagesIn(folder)}?${SELECT}&$top=100`;
    for (;;) {
      const { next, startedAt = Date.now() } = listings[folder] ?? { next: start };
      const page = await graph.get<Page<Entry<Message>>>(next);
      yield await changesIn(page.value, folder);
      const since = `${start}&$filter=lastModifiedDateTime ge ${new Date(startedAt - OVERLAP_MS).toISOString()}`;
      const more = page["@odata.nextLink"];
      listings[folder] = more ? { next: more, startedAt } : { next: since };
      if (!more) return;
    }
  }

  async function* folderChanges(folder: string, cursor: Cursor): AsyncGenerator<Changes> {
    const { links = {}, listings = {} } = cursor;
    try {
      yield* delta(folder, links);
      delete listings[folder];
    } catch (error) {
      if (!isFull(error)) throw error;
      Object.assign(cursor, { listings });
      links[folder] = "";
      yield* listing(folder, listings);
    }
  }

  /** Reads each folder's changes once. A folder that fails does not hold up the others. */
  async function* round(cursor: Cursor): AsyncGenerator<Changes> {
    cursor.links ??= {};
    for (const folder of Object.keys(cursor.links).filter((id) => !folders.has(id))) {
      yield { present: [], removed: [{ folder }] };
      delete cursor.links[folder];
      delete cursor.listings?.[folder];
    }
    const refusals: string[] = [];
    for (const [folder, { trail }] of folders) {
      try {
        yield* folderChanges(folder, cursor);
      } catch (error) {
        if (!hasStatus(error, 400, 404, 500)) throw error;
        refusals.push(`${trail.join("/")}: ${rootCause(error)}`);
      }
    }
    if (refusals.length) throw new Error(`Some folders could not be read. ${refusals.join("; ")}`);
  }

  const mimeOf = (id: string): Promise<Buffer> => graph.bytes(`${pathOf(id)}/$value`);

  return {
    async *changes(cursor: Cursor, wants) {
      // A removed mail may have been moved to a new folder, so another round follows a removal.
      for (let hasRemoved = true; hasRemoved; ) {
        hasRemoved = false;
        folders = new Map(
          [...(await findFolders(graph, user, cursor, withTrash))].filter(([, { trail }]) => wants(trail)),
        );
        for await (const changes of round(cursor)) {
          hasRemoved ||= changes.removed.length > 0;
          yield changes;
        }
      }
    },
    async fetch({ id, folder }) {
      const mime = await mimeOf(id).catch(unlessMissing);
      const { trail = [], isTrash = false } = folders.get(folder) ?? {};
      return mime && { mime, trail, isTrashed: isTrash };
    },
    async probe() {
      const page = await graph.get<Page<Entry<Message>>>(`${user}/messages?$select=id&$top=1`).catch(unlessMissing);
      if (!page) throw new NoMailbox();
      // Mail.ReadBasic.All lists mail too, but does not open it.
      for (const { id } of page.value)
        await mimeOf(id).catch((error) => (hasStatus(error, 401, 403) ? Promise.reject(error) : undefined));
    },
  };
}
