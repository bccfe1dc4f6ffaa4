import { describe, expect, test } from "vitest";
import { parse } from "../../core/parse.ts";
import { failuresOf } from "../../indexer/ingest/imports/store.ts";
import { checkTenant } from "../../indexer/ingest/tenants/check.ts";
import { GoogleApp } from "../../indexer/ingest/tenants/vendors.ts";
import { workTenants } from "../support/tenants.ts";
import { ANN, BO, company, deliver, FOLLOW, fetches, tenantOf } from "./tenant-world.ts";

describe("Microsoft 365 alone", () => {
  test("a shared mailbox comes in for nobody, and guests and second accounts change nothing", async () => {
    const { ann, add, letters, access } = await tenantOf("microsoft");
    deliver(company.addUser("sales@corp.example", { enabled: false }), "s");
    company.addUser("guest@other.example", { isGuest: true });
    company.addUser(ANN, { enabled: false, hasMailbox: false });
    company.addUser(BO, { hasMailbox: false });
    ann.folders.add("Trash/Kept");
    deliver(ann, "x", "Trash/Kept");
    await add();
    expect([await letters("sales@corp.example"), await letters(), await access()]).toEqual([
      "s",
      "",
      { [ANN]: [ANN], [BO]: [BO] },
    ]);
  });

  test("a mail that is moved in the middle of a sync, to a folder that was read before, is not deleted", async () => {
    const { ann, add, sync, letters } = await tenantOf("microsoft", FOLLOW);
    const [a] = deliver(ann, "a", "Sent");
    await add();
    const isDelta = (path) => path.includes(ann.id) && path.endsWith("messages/delta");
    company.onRequest = ({ path }) =>
      isDelta(path) && company.requests.filter(isDelta).length === 2 && ann.move(a, "Inbox");
    await sync();
    expect([ann.mails.get(a).folder, await letters(), fetches()]).toEqual(["Inbox", "a", 0]);
  });

  test("a wrong secret and the basic permissions are named, and a link to another host is not followed", async () => {
    const { ann, bo, settings } = await tenantOf("microsoft");
    for (const user of [ann, bo]) deliver(user, "a");
    const check = (more) => checkTenant({ ...company.app, ...more }, settings);
    await expect(check({ clientSecret: "old" })).rejects.toThrow(
      /AADSTS7000215: Invalid client secret provided\. Check/,
    );
    company.permissions = new Set(["User.ReadBasic.All", "Mail.ReadBasic.All"]);
    await expect(check()).rejects.toThrow("User.Read.All");
    company.permissions.add("User.Read.All");
    await expect(check()).rejects.toThrow("Mail.Read,");
    Object.assign(company, { pageSize: 1, linkHost: company.url.replace("http:", "https:") });
    await expect(check()).rejects.toThrow("named a page on another host");
  });
});

test("Google: an admin without the role and a wrong key are named, and the key's token_uri is not used", async () => {
  const { settings } = await tenantOf("google");
  const check = async (more, key) =>
    checkTenant(parse(GoogleApp, { ...company.app, ...more, key: { ...company.app.key, ...key } }), settings);
  await expect(check({ admin: BO })).rejects.toThrow(/bo@corp.example lacks an admin role/);
  await expect(check({}, { client_email: "other@corp.example" })).rejects.toThrow(/no access token.*Invalid JWT/);
  await expect(check({}, { private_key: "-----BEGIN PRIVATE KEY-----" })).rejects.toThrow(/must be a private key/);
  expect(await check({}, { token_uri: `${company.url}/elsewhere` })).toEqual({ mailboxes: 2 });
  expect(company.requests).not.toContain("/elsewhere");
});

test("Google: an address that changes hands before the directory is read again brings no mail of its new holder", async () => {
  const world = await tenantOf("google");
  const { ann, add, letters, db, importer } = world;
  deliver(ann, "a");
  await add();
  ann.address = "ann.lee@corp.example";
  deliver(company.addUser(ANN), "xyz");
  // A worker that has no token yet takes the mailbox's turn first.
  const app = { ...company.app, key: { ...company.app.key, private_key: `${company.app.key.private_key}\n` } };
  await db
    .updateTable("imports")
    .set({ secret: importer.vault.seal(JSON.stringify(app)) })
    .execute();
  await db.updateTable("import_parts").set({ due_at: 0 }).where("mailbox_id", "is not", null).execute();
  await workTenants(world);
  expect([await letters(), await failuresOf(db, world.id)]).toEqual([
    "a",
    [{ name: ANN, cause: expect.stringMatching(/renamed/) }],
  ]);
});
