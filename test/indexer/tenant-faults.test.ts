import { describe, expect, test, vi } from "vitest";
import { setHold } from "../../accounts/erasure/keeping.ts";
import { revoke } from "../../accounts/grants.ts";
import { requireConfirmed } from "../../accounts/leavers.ts";
import { issueToken, userByToken } from "../../accounts/users.ts";
import { identify } from "../../api/identity.ts";
import { DAY_MS } from "../../core/time.ts";
import { failuresOf, setPaused, viewImport } from "../../indexer/ingest/imports/store.ts";
import { VENDORS, workTenants } from "../support/tenants.ts";
import { ANN, BO, company, deliver, FOLLOW, fetches, tenantOf } from "./tenant-world.ts";

const later = (ms) => vi.setSystemTime(Date.now() + ms);

describe.each(Object.keys(VENDORS))("%s", (vendor) => {
  test("a paused tenant's leavers lose their access, and no mail or joiner arrives", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const world = await tenantOf(vendor);
    const { ann, bo, add, access, letters, db } = world;
    await setPaused(db, (await add()).id, true);
    bo.enabled = false;
    ann.address = "ann.lee@corp.example";
    deliver(ann, "a");
    company.addUser("cy@corp.example");
    later(301_000);
    await workTenants(world);
    expect([await access(), await letters()]).toEqual([{ [ann.address]: [ANN], [BO]: false }, ""]);
  });

  test("a leaver loses access although the group cannot be read", async () => {
    const { ann, bo, add, sync, access } = await tenantOf(vendor);
    for (const user of [ann, bo]) user.groups = ["pilot"];
    await add({ group: "pilot" });
    for (const user of [ann, bo]) user.groups = [];
    bo.enabled = false;
    expect((await sync()).error).toMatch(/no group pilot/);
    expect(await access()).toEqual({ [ANN]: [ANN], [BO]: false });
  });

  test("after a day without its directory a tenant's people are refused, until it is read again", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { add, sync, alerts, db } = await tenantOf(vendor);
    await add();
    const token = await issueToken(db, ANN);
    company.onRequest = (request) => request.path.endsWith("/users") && delete request.headers.authorization;
    later(DAY_MS - 60_000);
    await sync();
    await requireConfirmed(db, { email: ANN });
    expect(await alerts()).toEqual([expect.stringMatching(/has stopped.*lose their access.*24 hours/)]);
    later(120_000);
    await expect(identify(db, undefined, { get: () => `Bearer ${token}`, headers: {} })).rejects.toThrow(
      /cannot confirm your account/,
    );
    await requireConfirmed(db, { email: "contractor@other.example" });

    company.onRequest = undefined;
    await sync();
    await requireConfirmed(db, await userByToken(db, token));
  });

  test("neither a return nor a new address restores a revoked grant or an erased account", async () => {
    const { ann, bo, add, sync, access, db } = await tenantOf(vendor);
    const cy = company.addUser("cy@corp.example", { enabled: false });
    await add();
    await revoke(db, ANN, ANN);
    for (const user of [ann, bo]) user.enabled = false;
    await sync();
    await db.deleteFrom("users").where("email", "=", BO).execute();
    for (const user of [ann, bo, cy]) user.enabled = true;
    await sync();
    expect(await access()).toEqual({ [ANN]: [], [cy.address]: [cy.address] });
    bo.address = "bo.berg@corp.example";
    await sync();
    expect(await access()).toEqual({ [ANN]: [], [cy.address]: [cy.address] });
  });

  test("a hold keeps mail that is thrown away before a sync sees it, until it is lifted", async () => {
    const { ann, bo, add, sync, letters, db } = await tenantOf(vendor, FOLLOW);
    deliver(ann, "a");
    deliver(ann, "b", "Trash");
    await add();
    await setHold(db, { mailboxes: [ANN], hold: "Case 12" });
    for (const [letter, folder] of [
      ["c", "Trash"],
      ["d", "Junk"],
    ]) {
      for (const user of [ann, bo]) user.move(deliver(user, letter)[0], folder);
      deliver(ann, "x", "Drafts");
      await sync();
    }
    expect([await letters(), await letters(BO)]).toEqual(["abcd", ""]);
    await setHold(db, { mailboxes: [ANN], hold: null });
    await sync();
    expect(await letters()).toBe("a");
  });

  test("a mail that is moved away and back between two syncs stays", async () => {
    const { ann, add, sync, letters } = await tenantOf(vendor, FOLLOW);
    const [a] = deliver(ann, "a");
    await add();
    for (const id of [a, ...deliver(ann, "b")]) for (const folder of ["Trash", "Inbox"]) ann.move(id, folder);
    await sync();
    expect(await letters()).toBe("ab");
  });

  test("an account without a mailbox is no failure, keeps its mail, and is read again with its licence", async () => {
    const { ann, add, sync, letters, alerts } = await tenantOf(vendor, FOLLOW);
    company.addUser("cy@corp.example", { hasMailbox: false, isUnlicensed: true });
    deliver(ann, "a");
    expect(await add()).toMatchObject({ failed: 0 });
    Object.assign(ann, { hasMailbox: false, isUnlicensed: true });
    await sync();
    expect([await sync(), await letters(), await alerts()]).toMatchObject([
      { failed: 0 },
      "a",
      [expect.stringMatching(/ann@corp.example no longer has a mailbox/)],
    ]);
    ann.hasMailbox = true;
    deliver(ann, "b");
    expect([await sync(), await letters()]).toMatchObject([{ failed: 0 }, "ab"]);
  });

  test("an old failure does not hide a new one, and one trouble of many mailboxes is told once", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { ann, bo, add, sync, alerts } = await tenantOf(vendor);
    const cy = company.addUser("cy@corp.example");
    await add();
    for (const user of [ann, bo]) user.refusal = 403;
    await sync();
    expect(await alerts()).toHaveLength(1);
    later(DAY_MS);
    cy.refusal = 403;
    await sync();
    expect(await alerts()).toHaveLength(2);
  });

  test("a throttled mailbox gives up its worker's slot, and is no failure", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const world = await tenantOf(vendor);
    const { ann, add, sync, letters, alerts } = world;
    await add();
    deliver(ann, "a");
    Object.assign(company, { throttleEvery: 1, retrySeconds: 50 });
    expect([await sync(), company.throttled, await alerts()]).toMatchObject([{ state: "running", failed: 0 }, 2, []]);
    company.throttleEvery = 0;
    later(51_000);
    await workTenants(world);
    expect(await letters()).toBe("a");
  });
});

test("Microsoft 365: a hold also keeps mail that is deleted from Deleted Items", async () => {
  const { ann, add, sync, letters, db } = await tenantOf("microsoft", FOLLOW);
  await add();
  await setHold(db, { mailboxes: [ANN], hold: "Case 12" });
  ann.move(deliver(ann, "a", "Trash")[0]);
  await sync();
  expect(await letters()).toBe("a");
});

test("Microsoft 365: a full mailbox is read by listing, and its deletions are followed once it has room", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const { ann, bo, add, sync, letters } = await tenantOf("microsoft", FOLLOW);
  const [a] = deliver(ann, "abcde");
  deliver(bo, "z", "Inbox/Projects");
  bo.isFull = true;
  later(DAY_MS);
  expect([await add(), await letters(BO)]).toMatchObject([{ failed: 0, state: "watching" }, "z"]);
  ann.isFull = true;
  ann.move(a);
  deliver(ann, "f", "Inbox/New");
  deliver(ann, "x", "Trash");
  expect([await sync(), fetches(), await letters()]).toMatchObject([{ failed: 0 }, 1, "abcdef"]);
  deliver(ann, "g");
  await sync();
  expect([await letters(), company.requests.filter((path) => path.endsWith("/messages")).length]).toEqual([
    "abcdefg",
    6,
  ]);
  ann.isFull = false;
  await sync();
  expect(await letters()).toBe("bcdefg");
});

test("Google: a 400 that passes skips no mail and no mailbox, however long it lasts", async () => {
  const { ann, add, sync, letters, db } = await tenantOf("google");
  const [a] = deliver(ann, "ab");
  const seen = new Set();
  company.stumbles = (path) => path.includes(a) || (!seen.has(path) && seen.add(path));
  const { id } = await add();
  expect([await letters(), (await failuresOf(db, id)).length]).toEqual(["b", 1]);
  await sync();
  company.stumbles = () => false;
  expect([await sync(), await letters()]).toMatchObject([{ failed: 0 }, "ab"]);
});

test("Google: a mailbox larger than a minute's quota is read over several, without a failure", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const world = await tenantOf("google");
  company.pageSize = 500;
  deliver(
    world.ann,
    Array.from({ length: 120 }, (_, at) => `${at}`),
  );
  const { id, ...first } = await world.add();
  expect(first).toMatchObject({ state: "running", failed: 0 });
  expect(first.imported).toBeLessThan(100);
  later(61_000);
  await workTenants(world);
  expect([await viewImport(world.db, id), await world.alerts()]).toMatchObject([{ imported: 120, failed: 0 }, []]);
});
