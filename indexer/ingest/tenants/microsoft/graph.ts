// Signs in to Microsoft Graph as an application, and words its errors.
import { ConfidentialClientApplication, type NetworkRequestOptions } from "@azure/msal-node";
import { LRUCache } from "lru-cache";
import { rootCause } from "../../../../core/errors.ts";
import { type Connection, NoMailbox, Refusal } from "../tenant.ts";
import { pauseFor, vendorFetch } from "../transport.ts";
import type { MicrosoftApp } from "../vendors.ts";

const GRAPH = "https://graph.microsoft.com";
const SCOPES = [`${GRAPH}/.default`];
/** With immutable ids, a mail keeps its id when it is moved, and so is not fetched again. */
const PREFER = 'IdType="ImmutableId", odata.maxpagesize=100';

/** An account without a licence may answer AuthenticationError. A bad token is InvalidAuthenticationToken. */
const NO_MAILBOX = /^(MailboxNotEnabledForRESTAPI|ResourceNotFound|ErrorInvalidUser|AuthenticationError)$/;
/** A mailbox over its quota refuses deltas, but can be listed. */
const MAILBOX_FULL = "ErrorQuotaExceeded";

/** An application keeps its token for an hour, so it is kept between syncs. */
const applications = new LRUCache<string, ConfidentialClientApplication>({ max: 20 });

function applicationOf(app: MicrosoftApp, gateway: string | undefined): ConfidentialClientApplication {
  const { tenant, clientId, clientSecret } = app;
  const send =
    (method: string) =>
    async <Body>(url: string, options?: NetworkRequestOptions) => {
      const response = await vendorFetch(gateway)(url, { ...options, method });
      const { status, headers } = response;
      return { status, headers: Object.fromEntries(headers), body: (await response.json()) as Body };
    };
  const key = JSON.stringify([app, gateway]);
  const application =
    applications.get(key) ??
    new ConfidentialClientApplication({
      auth: { clientId, clientSecret, authority: `https://login.microsoftonline.com/${tenant}` },
      system: { networkClient: { sendGetRequestAsync: send("GET"), sendPostRequestAsync: send("POST") } },
    });
  applications.set(key, application);
  return application;
}

function signInRefusal(error: unknown): Refusal {
  const cause = rootCause(error);
  const reason = cause.match(/AADSTS\d+: .*?\.(?=\s|$)/)?.[0] ?? `${cause}.`;
  return new Refusal(401, "", `Microsoft gave no access token. ${reason} Check the tenant, client id and secret.`);
}

export const isFull = (error: unknown): boolean => error instanceof Refusal && error.reason === MAILBOX_FULL;

export const isExpired = (error: unknown): boolean =>
  error instanceof Refusal && (error.status === 410 || /SyncState|resyncRequired/i.test(error.reason));

export type Entry<Item> = Item & { id: string; "@removed"?: object; "@odata.type"?: string };

export interface Page<Entry> {
  value: Entry[];
  "@odata.nextLink"?: string;
  "@odata.deltaLink"?: string;
}

/** `path` may also be a link from an earlier page. */
export interface Graph {
  get<Reply>(path: string): Promise<Reply>;
  bytes(path: string): Promise<Buffer>;
  /** The error for a reply that shows that the permission is missing. */
  denial(): Refusal;
}

/** `permission` is the one that these requests need. A refusal names it. */
export function openGraph(app: MicrosoftApp, { gateway, signal }: Connection, permission: string): Graph {
  const application = applicationOf(app, gateway);

  function denial(status = 403): Refusal {
    // A token holds the permissions of its time, and an admin may be about to add the missing one.
    application.clearCache();
    const policy = permission === "Mail.Read" ? ", or an access policy keeps it from this mailbox" : "";
    const cure = "Add it as an application permission, and grant admin consent.";
    return new Refusal(status, "", `The app lacks the permission ${permission}${policy}. ${cure}`);
  }

  async function refusalOf(response: Response): Promise<Error> {
    const { status, statusText, headers } = response;
    const body = (await response.json().catch(() => null)) as { error?: { code?: string; message?: string } } | null;
    const { code = "", message = statusText } = body?.error ?? {};
    if (status === 429) return pauseFor("Microsoft", headers);
    if (NO_MAILBOX.test(code) && permission === "Mail.Read") return new NoMailbox();
    if ((status === 401 || status === 403) && code !== MAILBOX_FULL) return denial(status);
    return new Refusal(status, code, `Microsoft Graph answered ${status} (${code}): ${message}`);
  }

  async function request(path: string): Promise<Response> {
    const token = await application.acquireTokenByClientCredential({ scopes: SCOPES }).catch((error) => {
      throw signInRefusal(error);
    });
    const headers = { authorization: `Bearer ${token?.accessToken}`, prefer: PREFER };
    const url = path.startsWith("/") ? `${GRAPH}/v1.0${path}` : path;
    // `vendorFetch` also allows Google's hosts, which must not get this token.
    if (!url.startsWith(`${GRAPH}/`)) throw new Refusal(0, "", "Microsoft Graph named a page on another host.");
    const response = await vendorFetch(gateway)(url, { headers, signal }).catch((error) => {
      throw new Refusal(0, "", `Microsoft Graph cannot be reached (${rootCause(error)}).`);
    });
    if (response.ok) return response;
    throw await refusalOf(response);
  }

  return {
    denial,
    get: async <Reply>(path: string) => (await (await request(path)).json()) as Reply,
    bytes: async (path) => Buffer.from(await (await request(path)).arrayBuffer()),
  };
}

export async function listAll<Entry>(graph: Graph, path: string): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (let next: string | undefined = path; next; ) {
    const page: Page<Entry> = await graph.get(next);
    entries.push(...page.value);
    next = page["@odata.nextLink"];
  }
  return entries;
}
