// An IMAP account. Folders are opened read-only, so not even a "seen" flag changes.
import type { ImapFlow, ListResponse } from "imapflow";
import { PostbagError, rootCause } from "../../../core/errors.ts";
import { isLoopback } from "../../../core/settings/storage.ts";
import { DRAFT, kindOfPath, TRASH, type Unwanted } from "../sources/unwanted.ts";
import { type Feed, type FeedContext, Pause } from "./feed.ts";
import { type FolderCursor, newInFolder, responseOf } from "./imap-folder.ts";
import { ByteBudget, GMAIL_DAILY_MB, isThrottled, type Spending, THROTTLED_MS } from "./imap-limits.ts";
import { fetchAccessToken, type OAuth } from "./oauth.ts";

const TIMEOUT_MS = 120_000;
const MAX_BACKOFF_MS = 3_600_000;
const SPECIAL_USES: Record<string, Unwanted> = { "\\Junk": TRASH, "\\Trash": TRASH, "\\Drafts": DRAFT };
/** Exchange lists its calendar, contacts, tasks, notes and journal as folders, and marks them in no way but by name. */
const EXCHANGE_NOT_MAIL = new Set(
  `Calendar, Contacts, Suggested Contacts, Tasks, Notes, Journal, Sync Issues, Kalender, Kontakte, Aufgaben, Notizen,
  Calendrier, Tâches, Calendario, Contactos, Tareas, Notas, Diario, Contatti, Attività, Note, Agenda, Contactpersonen,
  Taken, Notities, Logboek, Calendário, Contatos, Tarefas, Kontakter, Календарь, Контакты, 予定表, 連絡先, 日历, 联系人`.split(
    /,\s+/,
  ),
);

export interface ImapWork {
  kind: "imap";
  /** imaps://USER@HOST, without a password. */
  url: string;
}

export type Credentials = { password: string } | { oauth: OAuth };

/** Each folder is under its path, after a slash. */
type Cursor = { [folder: `/${string}`]: FolderCursor; spending?: Spending };

async function authOf(secret: FeedContext<unknown>["secret"]): Promise<{ pass: string } | { accessToken: string }> {
  const credentials: Credentials = JSON.parse(secret.read());
  if ("password" in credentials) return { pass: credentials.password };
  const { accessToken, refreshToken } = await fetchAccessToken(credentials.oauth);
  if (refreshToken !== credentials.oauth.refreshToken)
    await secret.replace(JSON.stringify({ oauth: { ...credentials.oauth, refreshToken } }));
  return { accessToken };
}

const pauseFor = (error: unknown): Pause =>
  new Pause(`The server asks for a pause: ${responseOf(error)}.`, Date.now() + THROTTLED_MS);

export async function connectImap({ url }: ImapWork, secret: FeedContext<unknown>["secret"]): Promise<ImapFlow> {
  const address = new URL(url);
  const secure = address.protocol === "imaps:";
  const client = new (await import("imapflow")).ImapFlow({
    host: address.hostname.replace(/^\[|\]$/g, ""),
    port: Number(address.port) || (secure ? 993 : 143),
    secure,
    // Credentials never cross a network in the clear.
    ...(!secure && { doSTARTTLS: !isLoopback(address) }),
    auth: { user: decodeURIComponent(address.username), ...(await authOf(secret)) },
    logger: false,
    disableAutoIdle: true,
    socketTimeout: TIMEOUT_MS,
  });
  // A broken connection also fails the command that is under way, which is where it is handled.
  client.on("error", () => undefined);
  await client.connect().catch((error) => {
    client.close();
    if (isThrottled(error)) throw pauseFor(error);
    const cause = error.authenticationFailed ? "it refused the user name or the credentials" : rootCause(error);
    throw new PostbagError("unavailable", `Cannot sign in to ${address.host}: ${cause}.`);
  });
  return client;
}

const isGmail = (client: ImapFlow): boolean => client.capabilities.has("X-GM-EXT-1");

/** The library marks only one folder of each kind, and not those inside it. Its guess by name may be a person's own folder. */
function kindOf({ parent, name, path }: ListResponse, listed: ListResponse[]): Unwanted | undefined {
  const marked = listed.find(
    (other) =>
      SPECIAL_USES[other.specialUse ?? ""] &&
      (other.specialUseSource === "extension" || !other.parent.length) &&
      (path === other.path || path.startsWith(other.path + other.delimiter)),
  );
  return SPECIAL_USES[marked?.specialUse ?? ""] ?? kindOfPath([...parent, name]);
}

function foldersToRead(client: ImapFlow, listed: ListResponse[], withTrash: boolean): ListResponse[] {
  // Gmail shows a mail under each of its labels, and once more in a folder with all but trash and junk, which is then enough.
  const hasAll = isGmail(client) && listed.some(({ specialUse }) => specialUse === "\\All");
  const isExchange = /Microsoft.*Exchange/i.test(`${client.greeting} ${client.serverInfo?.name}`);
  return listed.filter((folder) => {
    const { flags, specialUse, parent, name } = folder;
    if (flags.has("\\Noselect") || flags.has("\\NonExistent")) return false;
    const kind = kindOf(folder, listed);
    if (kind) return kind === TRASH && withTrash;
    return hasAll ? specialUse === "\\All" : !(isExchange && EXCHANGE_NOT_MAIL.has(parent[0] ?? name));
  });
}

/** Opens the folder, and returns its part of the cursor. */
async function openFolder(client: ImapFlow, { path }: ListResponse, cursor: Cursor): Promise<FolderCursor> {
  const validity = `${(await client.mailboxOpen(path, { readOnly: true })).uidValidity}`;
  const known = cursor[`/${path}`];
  const own = known?.validity === validity ? known : { validity, uid: 0 };
  cursor[`/${path}`] = own;
  return own;
}

export const imapFeed: Feed<ImapWork, Cursor> = {
  start: () => ({}),
  maxBackoffMs: MAX_BACKOFF_MS,
  async *items(work, { cursor, wants, withTrash, dailyMb, secret, signal }) {
    const client = await connectImap(work, secret);
    const close = (): void => client.close();
    signal.addEventListener("abort", close);
    try {
      cursor.spending ??= {};
      const budget = new ByteBudget(cursor.spending, dailyMb ?? (isGmail(client) ? GMAIL_DAILY_MB : undefined));
      const refusals: string[] = [];
      for (const folder of foldersToRead(client, await client.list(), withTrash)) {
        if (!wants([...folder.parent, folder.name])) continue;
        try {
          yield* newInFolder({ client, folder, budget, cursor: await openFolder(client, folder, cursor) });
        } catch (error) {
          if (isThrottled(error)) throw pauseFor(error);
          if (!client.usable || error instanceof Pause) throw error;
          refusals.push(`${folder.path}: ${responseOf(error)}`);
        }
      }
      await client.logout();
      if (refusals.length) throw new Error(`Some folders could not be read. ${refusals.join("; ")}`);
    } finally {
      signal.removeEventListener("abort", close);
      close();
    }
  },
  retry(work, cursor, places) {
    for (const place of places) {
      const read = cursor[`/${place.replace(/^\d+\//, "")}`];
      if (read) read.uid = Math.min(read.uid, Number.parseInt(place, 10) - 1);
    }
    return { work, cursor };
  },
};
