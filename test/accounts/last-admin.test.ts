import { expect, test } from "vitest";
import { listAudit } from "../../accounts/audit.ts";
import { activeAdmins } from "../../accounts/rights.ts";
import { addUser } from "../../accounts/users.ts";
import { ANN, BO, tenantOf } from "../indexer/tenant-world.ts";
import { SERVICE_TOKEN, startApi } from "../support/api.ts";
import { VENDORS } from "../support/tenants.ts";

const ADMIN = "admin@corp.example";
const admins = async (db) => (await activeAdmins(db)).map(({ email }) => email);
const alerts = async (db) => (await db.selectFrom("alerts").select("text").execute()).map(({ text }) => text);

test.each(Object.keys(VENDORS))("%s offboards the only admin once there is another, and not before", async (vendor) => {
  const { ann, add, sync, db } = await tenantOf(vendor);
  await add();
  await addUser(db, { email: ANN, admin: true });
  ann.enabled = false;
  await sync();
  await sync();
  expect([await admins(db), await alerts(db)]).toEqual([[ANN], [expect.stringContaining("the only admin")]]);
  await addUser(db, { email: BO, admin: true });
  await sync();
  expect(await admins(db)).toEqual([BO]);
});

test("Slack offboards all admins but the last, and nobody erases the last", async ({ onTestFinished }) => {
  const api = await startApi();
  onTestFinished(api.stop);
  const report = (...emails) =>
    api.call(SERVICE_TOKEN, "PUT", "/v1/bot/members", {
      platform: "slack",
      members: emails.map((email) => ({ email, left: true })),
    });
  await addUser(api.db, { email: "owen@corp.example", admin: true });
  await report("owen@corp.example", ADMIN);
  expect(await admins(api.db)).toEqual([ADMIN]);
  expect(await listAudit(api.db, { limit: 1, offset: 0 })).toMatchObject([{ actor: "Slack", outcome: "refused" }]);
  expect((await api.call("admin", "DELETE", `/v1/admin/people/${ADMIN}`)).status).toBe(409);

  await addUser(api.db, { email: "zoe@corp.example", admin: true });
  await report(ADMIN);
  expect(await admins(api.db)).toEqual(["zoe@corp.example"]);
});
