// The tree of folders of an Exchange Online mailbox.
import type { MailFolder } from "@microsoft/microsoft-graph-types";
import { unlessMissing } from "../tenant.ts";
import { type Entry, type Graph, isExpired, isFull, listAll, type Page } from "./graph.ts";

/** Well-known names, which hold in any language. */
const NOT_MAIL = ["drafts", "outbox", "conversationhistory", "syncissues"];
const TRASH = ["deleteditems", "junkemail"];
/** Mail that is deleted from Deleted Items lies here for some days. The tree does not show this folder. */
const RECOVERABLE = "recoverableitemsdeletions";
const SELECT = "$select=displayName,parentFolderId,childFolderCount";

type Tree = Record<string, { name: string; parent: string }>;

export interface FoldersCursor {
  /** The ids of well-known folders, by their names. Empty for one that the mailbox lacks. */
  wellKnown?: Record<string, string>;
  folders?: Tree;
  foldersLink?: string | undefined;
}

export interface Folder {
  /** The names that lead to it. */
  trail: string[];
  isTrash: boolean;
}

function note(tree: Tree, { id, displayName, parentFolderId, ...entry }: Entry<MailFolder>): void {
  if (entry["@removed"] || entry["@odata.type"]?.endsWith("mailSearchFolder")) delete tree[id];
  else tree[id] = { name: displayName ?? tree[id]?.name ?? "", parent: parentFolderId ?? tree[id]?.parent ?? "" };
}

/** The cursor changes only at the end, because half a tree would make the other half seem deleted. */
async function followTree(graph: Graph, user: string, cursor: FoldersCursor): Promise<void> {
  const folders = cursor.foldersLink ? { ...cursor.folders } : {};
  for (let next = cursor.foldersLink ?? `${user}/mailFolders/delta?${SELECT}`; ; ) {
    const page: Page<Entry<MailFolder>> = await graph.get(next);
    for (const entry of page.value) note(folders, entry);
    next = page["@odata.nextLink"] ?? "";
    if (!next) return void Object.assign(cursor, { folders, foldersLink: page["@odata.deltaLink"] });
  }
}

/** For a full mailbox. A listing may miss a folder that moves, so none is forgotten until a delta works again. */
async function listTree(graph: Graph, user: string, cursor: FoldersCursor): Promise<void> {
  const [folders, paths] = [{ ...cursor.folders }, [`${user}/mailFolders`]];
  for (const path of paths)
    for (const entry of await listAll<Entry<MailFolder>>(graph, `${path}?${SELECT}&$top=100`)) {
      note(folders, entry);
      if (entry.childFolderCount) paths.push(`${user}/mailFolders/${encodeURIComponent(entry.id)}/childFolders`);
    }
  Object.assign(cursor, { folders, foldersLink: undefined });
}

/** The folders that hold mail, by their ids. */
export async function findFolders(
  graph: Graph,
  user: string,
  cursor: FoldersCursor,
  withTrash: boolean,
): Promise<Map<string, Folder>> {
  await followTree(graph, user, cursor)
    .catch((error) => {
      if (!isExpired(error)) throw error;
      cursor.foldersLink = undefined;
      return followTree(graph, user, cursor);
    })
    .catch((error) => (isFull(error) ? listTree(graph, user, cursor) : Promise.reject(error)));
  cursor.wellKnown ??= {};
  const { folders = {}, wellKnown } = cursor;
  for (const name of [...NOT_MAIL, ...TRASH, ...(withTrash ? [RECOVERABLE] : [])])
    wellKnown[name] ??=
      (await graph.get<MailFolder>(`${user}/mailFolders/${name}?$select=id`).catch(unlessMissing))?.id ?? "";

  const found = new Map<string, Folder>();
  for (const id of Object.keys(folders)) {
    const line: string[] = [];
    for (let at = id; folders[at] && !line.includes(at); at = folders[at]?.parent ?? "") line.unshift(at);
    const isInside = (names: string[]): boolean => names.some((name) => line.includes(wellKnown[name] ?? ""));
    if (!isInside(NOT_MAIL) && (withTrash || !isInside(TRASH)))
      found.set(id, { trail: line.map((at) => folders[at]?.name ?? ""), isTrash: isInside(TRASH) });
  }
  if (withTrash && wellKnown[RECOVERABLE]) found.set(wellKnown[RECOVERABLE], { trail: [], isTrash: true });
  return found;
}
