import { describe, expect, test, vi } from "vitest";
import { deleteMail, deleteMailbox } from "../../accounts/erasure/deletions.ts";
import { setHold } from "../../accounts/erasure/keeping.ts";
import { revoke } from "../../accounts/grants.ts";
import { addUser, issueToken, userByToken } from "../../accounts/users.ts";
import { failuresOf, listImports, removeImport, retryImport, viewImport } from "../../indexer/ingest/imports/store.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { eml, folderWith } from "../support/files.ts";
import { VENDORS, workTenants } from "../support/tenants.ts";
import { ANN, BO, company, deliver, FOLLOW, fetches, tenantOf } from "./tenant-world.ts";
import { viewMessage } from "./viewing.ts";

describe.each(Object.keys(VENDORS))("%s", (vendor) => {
  test("every mailbox comes in over several pages, without drafts, junk and deleted items, and with links", async () => {
    const { ann, bo, add, letters, access, messages, db } = await tenantOf(vendor);
    const [first] = deliver(ann, "abcdefg");
    deliver(ann, "h", "Sent");
    deliver(ann, "i", "Inbox/Projects");
    deliver(ann, "p", "Private");
    for (const folder of ["Drafts", "Junk", "Trash"]) deliver(ann, "x", folder);
    deliver(bo, "az");
    company.addUser("unlicensed@corp.example", { hasMailbox: false });
    company.addUser("new@corp.example");
    expect(await add({ excludeFolder: ["private"] })).toMatchObject({
      kind: vendor,
      state: "watching",
      imported: 11,
      failed: 0,
      error: null,
    });
    expect([await letters(ANN), await letters(BO)]).toEqual(["abcdefghi", "az"]);
    expect(await access()).toMatchObject({ [ANN]: [ANN], [BO]: [BO], "new@corp.example": ["new@corp.example"] });
    expect((await listMailboxes(db)).filter(({ incomplete }) => incomplete)).toEqual([]);

    const [{ id, mailbox_id }] = await messages();
    expect((await viewMessage(db, { mailboxIds: [mailbox_id] }, id)).link).toBe(
      vendor === "google"
        ? `https://mail.google.com/mail/?authuser=ann%40corp.example#all/${first}`
        : `https://outlook.office365.com/owa/?ItemID=${first}`,
    );
    expect(JSON.stringify(await db.selectFrom("imports").selectAll().execute())).not.toMatch(/se~|PRIVATE KEY/);
  });

  test("a sync with no change costs a request for the directory, and one for each mailbox and folder", async () => {
    const { ann, add, sync, letters } = await tenantOf(vendor);
    deliver(ann, "abcd");
    await add();
    await sync();
    expect(company.requests.length).toBe(vendor === "google" ? 1 + 2 : 1 + 2 + 4);
    deliver(ann, "efgh", "New");
    expect([await sync(), fetches(), await letters()]).toMatchObject([{ imported: 8, duplicates: 0 }, 4, "abcdefgh"]);
  });

  test("throttling is sat out, and a long wait pauses only that mailbox", async () => {
    const { ann, bo, add, sync, letters, db } = await tenantOf(vendor);
    deliver(ann, "abcdefghijklmn");
    await add();
    deliver(bo, "abcdefghijklmn");
    company.throttleEvery = 6;
    expect([await sync(), await letters(BO)]).toMatchObject([{ failed: 0 }, "abcdefghijklmn"]);
    expect(company.throttled).toBeGreaterThan(2);

    deliver(ann, "o");
    deliver(bo, "o");
    Object.assign(company, { throttleEvery: 1, retrySeconds: 3600 });
    company.onRequest = () => Object.assign(company, { throttleEvery: company.throttled > before ? 0 : 1 });
    const before = company.throttled;
    expect(await sync()).toMatchObject({ imported: 29, failingMailboxes: 1, error: null });
    const paused = await db.selectFrom("import_parts").selectAll().where("error", "like", "%pause%").execute();
    expect(paused.map(({ due_at }) => Math.round((due_at - Date.now()) / 60_000))).toEqual([60]);
  });

  test("a large mailbox gives way to the others, and gets on even if none of its mail is kept", async () => {
    const { ann, bo, add } = await tenantOf(vendor);
    for (const user of [ann, bo]) deliver(user, "abcdefg");
    const order = [];
    vi.useFakeTimers({ toFake: ["Date"] });
    company.onRequest = ({ path }) => {
      const owner = [ann, bo].findIndex(({ id }) => path.includes(`messages/${id.slice(0, 8)}`));
      if (owner < 0) return;
      if (owner !== order.at(-1)) order.push(owner);
      vi.setSystemTime(Date.now() + 21_000);
    };
    expect((await add({ excludeSender: [ANN], everySeconds: 86_400 })).skipped).toEqual({
      "from an excluded sender": 14,
    });
    expect(order.length).toBeGreaterThan(5);
  });

  test("after an expired token the mailbox is listed again, and only what is new is fetched", async () => {
    const { ann, add, sync, letters } = await tenantOf(vendor, FOLLOW);
    const [a] = deliver(ann, "abcde");
    await add();
    ann.move(a);
    deliver(ann, "f");
    ann.expire();
    expect([await sync(), fetches(), await letters()]).toMatchObject([{ duplicates: 0, failed: 0 }, 1, "bcdef"]);
  });

  test("a broken mail or mailbox holds up nothing else, and counts as failing until it is read", async () => {
    const world = await tenantOf(vendor);
    const { ann, bo, add, letters, db, alerts } = world;
    ann.brokenMails.set(deliver(ann, "abcde")[1], 500);
    deliver(bo, "z");
    bo.refusal = 403;
    const { id, ...view } = await add();
    expect([view, await letters()]).toMatchObject([{ failed: 2, failingMailboxes: 1, error: null }, "acde"]);
    expect((await failuresOf(db, id)).map(({ name }) => name.slice(0, 22))).toEqual([BO, `${ANN}, mail`]);
    expect((await listMailboxes(db)).map(({ incomplete }) => incomplete?.state)).toEqual([undefined, "stopped"]);
    expect([(await listMailboxes(db))[1].importedAt, (await alerts()).length]).toEqual([null, 2]);

    ann.brokenMails.clear();
    bo.refusal = undefined;
    await retryImport(db, id);
    expect(await viewImport(db, id)).toMatchObject({ state: "running", failed: 1 });
    await workTenants(world);
    expect([await viewImport(db, id), await letters(), await letters(BO)]).toMatchObject([{ failed: 0 }, "abcde", "z"]);
  });

  test("an outage in the middle of a mailbox loses no mail", async () => {
    const { ann, add, sync, letters } = await tenantOf(vendor);
    await add();
    deliver(ann, "abcdef");
    let refused = 0;
    // It lasts for three tries of one page's mails, and of the probe that follows.
    company.onRequest = () => Object.assign(company, { down: fetches() > 3 && refused++ < 12 });
    expect([await sync(), await letters()]).toMatchObject([{ failed: 0 }, "abcdef"]);
    expect(refused).toBeGreaterThan(12);
  });

  test("mail that is deleted at the source stays by default, without its link", async () => {
    const { ann, add, sync, messages, db } = await tenantOf(vendor);
    const [a] = deliver(ann, "a");
    await add();
    ann.move(a, "Trash");
    await sync();
    const [{ id, mailbox_id }] = await messages();
    expect((await viewMessage(db, { mailboxIds: [mailbox_id] }, id)).link).toBeUndefined();
  });

  test("with follow, deleted mail leaves, but not moved mail, a second copy or held mail", async () => {
    const { ann, bo, add, sync, letters, db } = await tenantOf(vendor, FOLLOW);
    const [a, b, c, d] = deliver(ann, "abcde");
    deliver(ann, "d", "Sent");
    const [f] = deliver(ann, "f", "Sent");
    deliver(ann, "g", "Old");
    const [held] = deliver(bo, "h");
    await add();
    await setHold(db, { mailboxes: [BO], hold: "Case 12" });
    ann.move(a, "Trash");
    for (const id of [b, d]) ann.move(id);
    ann.move(c, "Sent");
    ann.move(f, "Inbox");
    ann.removeFolder("Old");
    bo.move(held);
    expect([await sync(), fetches(), await letters(), await letters(BO)]).toMatchObject([
      { error: null },
      0,
      "cdef",
      "h",
    ]);

    ann.move(a, "Inbox");
    await setHold(db, { mailboxes: [BO], hold: null });
    await sync();
    expect([await letters(), await letters(BO)]).toEqual(["acdef", ""]);
  });

  test("what an admin has deleted or revoked does not come back with a sync", async () => {
    const { ann, add, sync, letters, messages, access, db } = await tenantOf(vendor);
    deliver(ann, "ab");
    await add();
    await deleteMail(db, ANN, (await messages())[0].id);
    await deleteMailbox(db, BO);
    await revoke(db, ANN, ANN);
    ann.expire();
    await sync();
    expect([await letters(), await access(), (await listMailboxes(db)).length]).toEqual([
      "b",
      { [ANN]: [], [BO]: [] },
      1,
    ]);
    await add();
    expect([await access(), (await listImports(db)).length]).toEqual([{ [ANN]: [], [BO]: [BO] }, 1]);
  });

  test("a leaver loses access, and has it again on return unless an admin took it", async () => {
    const { ann, bo, add, sync, letters, access, db } = await tenantOf(vendor);
    const cy = company.addUser("cy@corp.example");
    deliver(cy, "c");
    await add();
    const token = await issueToken(db, ANN);
    await addUser(db, { email: BO, active: false });
    for (const user of [ann, bo]) user.enabled = false;
    company.removeUser(cy);
    expect(await sync()).toMatchObject({ failed: 0 });
    expect(Object.values(await access())).toEqual([false, false, false]);
    expect([await userByToken(db, token), await letters(cy.address)]).toEqual([undefined, "c"]);

    for (const user of [ann, bo]) user.enabled = true;
    await sync();
    expect(Object.values(await access())).toEqual([[ANN], false, false]);
  });

  test("someone who leaves while the source is removed is offboarded when it is added again", async () => {
    const { bo, add, access, db } = await tenantOf(vendor);
    await removeImport(db, (await add()).id);
    company.removeUser(bo);
    await add();
    expect(await access()).toEqual({ [ANN]: [ANN], [BO]: false });
  });

  test("a new address keeps the mailbox, and a new holder of an old address never gets it", async () => {
    const { ann, bo, add, sync, letters, access, alerts } = await tenantOf(vendor);
    deliver(ann, "a");
    deliver(bo, "b");
    await add();
    ann.address = "ann.lee@corp.example";
    deliver(ann, "c");
    company.removeUser(bo);
    deliver(company.addUser(ANN), "x");
    deliver(company.addUser(BO), "y");
    await sync();
    expect(await access()).toEqual({ [ann.address]: [ANN], [ANN]: [`${ANN} (2)`], [BO]: false });
    expect(await Promise.all([ANN, `${ANN} (2)`, BO, `${BO} (2)`].map(letters))).toEqual(["ac", "x", "b", "y"]);
    expect(await alerts()).toEqual([expect.stringMatching(/bo@corp.example has passed to another person/)]);
  });

  test("two people who swap addresses get neither's mail", async () => {
    const { ann, bo, add, sync, access } = await tenantOf(vendor);
    await add();
    [ann.address, bo.address] = [BO, ANN];
    await sync();
    expect(await access()).toEqual({ [ANN]: false, [BO]: false });
  });

  test("a mailbox that only has the same name is not handed to the member", async () => {
    const { add, access, store } = await tenantOf(vendor);
    await store(folderWith({ a: eml({ from: ANN }) }), ANN);
    await store(folderWith({ a: eml({}) }), BO, BO);
    await add();
    expect(await access()).toEqual({ [ANN]: [`${ANN} (2)`], [BO]: [BO] });
  });

  test("with a group only its members come in, and leaving it stops the mail but not the access", async () => {
    const { ann, bo, add, sync, letters, access } = await tenantOf(vendor);
    await expect(add({ group: "pilot" })).rejects.toThrow(/no group pilot/);
    ann.groups = ["pilot"];
    deliver(ann, "a");
    await add({ group: "pilot" });
    expect(await access()).toEqual({ [ANN]: [ANN] });
    [ann.groups, bo.groups] = [[], ["pilot"]];
    deliver(ann, "b");
    await sync();
    expect([await access(), await letters()]).toEqual([{ [ANN]: [ANN], [BO]: [BO] }, "a"]);
  });

  test("a directory that lists nobody offboards nobody", async () => {
    const { add, sync, access } = await tenantOf(vendor);
    await add();
    company.users.length = 0;
    expect([(await sync()).error, await access()]).toEqual([
      expect.stringMatching(/lists nobody/),
      { [ANN]: [ANN], [BO]: [BO] },
    ]);
  });

  test("each missing permission is named, and nothing is stored", async () => {
    const { ann, add, db } = await tenantOf(vendor);
    ann.groups = ["pilot"];
    const needed = [...company.permissions];
    company.permissions.clear();
    for (const permission of needed) {
      await expect(add({ group: "pilot" })).rejects.toThrow(permission);
      expect(await listImports(db)).toEqual([]);
      company.permissions.add(permission);
    }
    expect(await add({ group: "pilot" })).toMatchObject({ error: null, group: "pilot" });
  });
});
