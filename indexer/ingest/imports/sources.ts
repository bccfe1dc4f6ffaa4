// Imports that are read again and again: IMAP accounts, drop folders and tenants.
import { stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import * as z from "zod";
import type { Database } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import { parse } from "../../../core/parse.ts";
import type { Vault } from "../../../core/secrets.ts";
import { deleteRows } from "../../../core/statements.ts";
import { type Credentials, connectImap, type ImapWork } from "../feeds/imap.ts";
import { checkTenant } from "../tenants/check.ts";
import { type Gateways, originOf, type TenantApp } from "../tenants/vendors.ts";
import { ImportOptions } from "./options.ts";
import { type ImportRequest, optionsOf } from "./plan.ts";
import { queueImport } from "./store.ts";
import { findTarget, settleTarget } from "./targets.ts";

export interface SourceRequest extends ImportRequest {
  everySeconds: number;
}

export const EverySeconds = z.coerce.number("must be a number of seconds").int().min(1).max(31_536_000);

export const TENANT_EVERY_SECONDS = 300;
const EVERY_SECONDS = 30;
/** Google advises this, and suspends an account that makes too many requests. */
const GMAIL_EVERY_SECONDS = 900;

/** How often a folder or an IMAP account is read, unless an admin says otherwise. */
export const usualSeconds = (origin: string): number =>
  /^imap\.(gmail|googlemail)\.com$/i.test(URL.parse(origin)?.hostname ?? "") ? GMAIL_EVERY_SECONDS : EVERY_SECONDS;

export const isImapUrl = (origin: string): boolean => /^imaps?:\/\//i.test(origin);

/** Signs in first, so that a wrong address or password is named at once and nothing is stored. */
export async function addImapSource(
  db: Database,
  vault: Vault,
  { url, credentials, everySeconds, ...request }: SourceRequest & { url: string; credentials: Credentials },
): Promise<number> {
  const address = URL.parse(url);
  if (!address?.username || !address.hostname || address.password || request.eachFolder)
    throw new PostbagError(
      "invalid",
      "Write an IMAP account as imaps://USER@HOST, without its password. It fills one mailbox.",
    );
  const user = decodeURIComponent(address.username);
  const given = optionsOf(request, user);
  const work: ImapWork = { kind: "imap", url: `${address.protocol}//${address.username}@${address.host}` };
  let secret = JSON.stringify(credentials);
  const replace = async (replacement: string): Promise<void> => {
    secret = replacement;
  };
  await (await connectImap(work, { read: () => secret, replace })).logout();

  // The user name is only a guess at the owner, so it gives way to one that the mailbox has.
  const known = await findTarget(db, { ...given, name: given.mailbox ?? user, place: work.url });
  if (!known && user.includes("@")) given.owner ??= user.toLowerCase();
  const { options, mailboxId } = await settleTarget(db, given, work.url);
  const source = { everySeconds, mailboxId, secret: vault.seal(secret) };
  return queueImport(db, { origin: work.url, options, parts: [work] }, source);
}

export async function addFolderSource(
  db: Database,
  path: string,
  { everySeconds, ...request }: SourceRequest,
): Promise<number> {
  const root = resolve(path);
  if (!(await stat(root).catch(() => undefined))?.isDirectory())
    throw new PostbagError("not_found", `${path} is neither a folder nor an address such as imaps://USER@HOST.`);
  const { options, mailboxId } = await settleTarget(db, optionsOf(request, basename(root)), root);
  return queueImport(db, { origin: root, options, parts: [{ kind: "folder", root }] }, { everySeconds, mailboxId });
}

export type TenantRequest = Pick<SourceRequest, "everySeconds" | "group" | "excludeFolder" | "excludeSender">;

/** Tries the app's permissions first, so that a missing one is named at once and nothing is stored. */
export async function addTenantSource(
  db: Database,
  vault: Vault,
  gateways: Gateways,
  { app, everySeconds, group, excludeFolder, excludeSender }: TenantRequest & { app: TenantApp },
): Promise<number> {
  const [origin, options] = [originOf(app), parse(ImportOptions, { group, excludeFolder, excludeSender })];
  await checkTenant(app, gateways, options.group);
  // As with any source that is added again, its deleted mailboxes are filled again.
  await deleteRows(db, "tenant_members", { tenant: origin, mailbox_id: null, offboarded: 0 });
  const source = { everySeconds, secret: vault.seal(JSON.stringify(app)) };
  return queueImport(db, { origin, options, parts: [{ kind: "directory", vendor: app.kind }] }, source);
}
