import { afterEach, expect, vi } from "vitest";
import { listUsers } from "../../accounts/users.ts";
import { addTenantSource } from "../../indexer/ingest/imports/sources.ts";
import { makeDue, viewImport } from "../../indexer/ingest/imports/store.ts";
import { archiveWith } from "../support/archive.ts";
import { eml } from "../support/files.ts";
import { VENDORS, workTenants } from "../support/tenants.ts";

export const [ANN, BO] = ["ann@corp.example", "bo@corp.example"];
export const FOLLOW = { POSTBAG_SOURCE_DELETIONS: "follow" };

export let company;
afterEach(() => {
  company.stop();
  vi.useRealTimers();
  expect(company.violations).toEqual([]);
});

/** A tenant with Ann and Bo, who have no mail yet. Each mail's subject is one letter. */
export async function tenantOf(vendor, given = {}) {
  company = await VENDORS[vendor]();
  company.pageSize = 3;
  const world = await archiveWith({}, { ...company.settings, ...given });
  const { db, settings, importer } = world;
  const tenant = {
    ...world,
    ann: company.addUser("Ann@corp.example"),
    bo: company.addUser(BO),
    async add(more = {}) {
      tenant.id = await addTenantSource(db, importer.vault, settings, { app: company.app, everySeconds: 300, ...more });
      return tenant.sync();
    },
    async sync() {
      company.requests.length = 0;
      await makeDue(db, tenant.id);
      await workTenants(world);
      return viewImport(db, tenant.id);
    },
    messages: (mailbox = ANN) =>
      db
        .selectFrom("messages")
        .innerJoin("mailboxes", "mailboxes.id", "mailbox_id")
        .select(["messages.id", "subject", "mailbox_id"])
        .where("name", "=", mailbox)
        .orderBy("subject")
        .execute(),
    letters: async (mailbox) => (await tenant.messages(mailbox)).map(({ subject }) => subject).join(""),
    /** Each user's mailboxes, or false for a deactivated one. */
    access: async () =>
      Object.fromEntries((await listUsers(db)).map(({ email, active, mailboxes }) => [email, active && mailboxes])),
    alerts: async () => (await db.selectFrom("alerts").select("text").execute()).map(({ text }) => text),
  };
  return tenant;
}

export const deliver = (user, letters, folder) => [...letters].map((subject) => user.deliver(eml({ subject }), folder));
export const fetches = () =>
  company.requests.filter((path) => /^\/gmail.*messages\/[\da-f]{16}|\$value$/.test(path)).length;
