import type { Database } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import type { Vault } from "../../../core/secrets.ts";
import { Pause } from "../feeds/feed.ts";
import { isTenant, listImports } from "../imports/view.ts";
import { openTenant } from "./open.ts";
import { NoMailbox, narrowToGroup } from "./tenant.ts";
import type { Gateways, TenantApp } from "./vendors.ts";

const PROBED_MAILBOXES = 10;
const TIMEOUT_MS = 120_000;

/** Tries each permission that a sync needs, and throws an error that names the first one missing. */
export async function checkTenant(app: TenantApp, gateways: Gateways, group?: string): Promise<{ mailboxes: number }> {
  const tenant = await openTenant(app, gateways, AbortSignal.timeout(TIMEOUT_MS));
  const all = await tenant.members();
  await narrowToGroup(tenant, all, group);
  const members = all.filter(({ isWanted }) => isWanted);
  let failure: unknown = new PostbagError("not_found", `The ${group ? "group" : "tenant"} has no mailbox.`);
  // Single mailboxes may be closed to the app, so one that opens is enough.
  for (const member of members.slice(0, PROBED_MAILBOXES)) {
    try {
      await (await tenant.mailbox(member)).probe();
      return { mailboxes: members.length };
    } catch (error) {
      if (error instanceof Pause) throw error;
      if (!(error instanceof NoMailbox)) failure = error;
    }
  }
  throw failure;
}

/** A check for each tenant that is a source, by its name. Each returns what it found, or throws what is wrong. */
export async function tenantChecks(db: Database, vault: Vault, gateways: Gateways) {
  const checks: Record<string, () => Promise<string>> = {};
  for (const { id, origin, group, state, failingMailboxes } of (await listImports(db, 0)).filter(isTenant)) {
    checks[origin] = async () => {
      const { secret } = await db.selectFrom("imports").select("secret").where("id", "=", id).executeTakeFirstOrThrow();
      const { mailboxes } = await checkTenant(JSON.parse(vault.open(secret ?? "")), gateways, group ?? undefined);
      if (state === "paused") return "paused, so only its leavers are followed";
      if (!failingMailboxes) return `has its permissions, for ${mailboxes} mailboxes`;
      throw new Error(
        `The last sync failed in ${failingMailboxes} of its mailboxes. \`postbag imports failures ${id}\` says why.`,
      );
    };
  }
  return checks;
}
