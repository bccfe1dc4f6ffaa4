import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { listAudit } from "../../accounts/audit.ts";
import { sweepUploads } from "../../indexer/ingest/imports/uploads.ts";
import { startGoogle } from "../stand-ins/google.ts";
import { startMicrosoft } from "../stand-ins/microsoft.ts";
import { startApi } from "../support/api.ts";
import { PASSWORD, startDovecot } from "../support/dovecot.ts";
import { eml, folderWith, mboxOf } from "../support/files.ts";

let [api, imap, microsoft, google] = [];
beforeAll(async () => {
  [imap, microsoft, google] = await Promise.all([startDovecot(), startMicrosoft(), startGoogle()]);
  api = await startApi({
    ...microsoft.settings,
    ...google.settings,
    POSTBAG_MAX_UPLOAD_MB: "1",
    POSTBAG_GRANT_OWNERS: "on",
    POSTBAG_IMAP_SERVERS: `imap://${new URL(imap.urlOf("x")).host}`,
  });
});
afterAll(() => Promise.all([api, imap, microsoft, google].map((each) => each.stop())));

const upload = (query, content) =>
  api.call("admin", "POST", `/v1/admin/uploads?${new URLSearchParams(query)}`, content);
const addSource = (source) => api.call("admin", "POST", "/v1/admin/sources", { source });
const get = async (path) => (await api.call("admin", "GET", `/v1/admin/${path}`)).body;
const grantsOf = async (address) => (await get("users")).users.find(({ email }) => email === address)?.mailboxes;
function waitingFiles() {
  const folder = join(api.settings.POSTBAG_HOME, "originals", "uploads");
  return existsSync(folder) ? readdirSync(folder) : [];
}
function startUpload(headers = {}) {
  const url = `${api.url}/v1/admin/uploads?file=big.mbox`;
  return request(url, { method: "POST", headers: { authorization: `Bearer ${api.tokens.admin}`, ...headers } }).on(
    "error",
    () => undefined,
  );
}

test("an upload's name is never a path, two of one name are both read, and the files then go", async () => {
  const query = { file: "../../ida.mbox", mailbox: "ida", owner: "ida@corp.example" };
  for (const subject of ["a", "b"])
    expect((await upload(query, mboxOf([eml({ subject }), eml({ text: subject.repeat(50_000) })]))).body).toMatchObject(
      { kind: "upload", origin: query.file, state: "running" },
    );
  await sweepUploads(api.db, api.settings);
  expect(waitingFiles()).toEqual([0, 1].map(() => expect.stringMatching(/^[\da-f-]{36}$/)));
  await api.work();
  await sweepUploads(api.db, api.settings);
  const ida = (await get("mailboxes")).mailboxes.find(({ name }) => name === "ida");
  expect([ida, waitingFiles(), await grantsOf("ida@corp.example")]).toMatchObject([
    { messages: 4, incomplete: null },
    [],
    ["ida"],
  ]);
});

test("two people's uploads of one name stay apart, and each new user and grant is in the audit log", async () => {
  for (const owner of ["eva@corp.example", "finn@corp.example"])
    await upload({ file: "Inbox.mbox", owner }, mboxOf([eml({ to: owner })]));
  await api.work();
  await sweepUploads(api.db, api.settings);
  expect([await grantsOf("eva@corp.example"), await grantsOf("finn@corp.example")]).toEqual([["Inbox"], ["Inbox (2)"]]);
  const entries = (await listAudit(api.db, { limit: 3, offset: 0 })).map((entry) => JSON.stringify(entry));
  expect(entries.reverse()).toEqual(
    [/add.*finn/, /finn.*Inbox \(2\)/, /upload/].map((says) => expect.stringMatching(says)),
  );
  const taken = await upload({ file: "a.mbox", mailbox: "Inbox", owner: "finn@corp.example" }, mboxOf([eml({})]));
  expect([taken.status, await grantsOf("finn@corp.example"), waitingFiles()]).toEqual([409, ["Inbox (2)"], []]);
});

test("what fails in an upload is named by the uploaded file, and cannot be retried", async () => {
  const { body } = await upload({ file: "torn.pst" }, `!BDN${"\0".repeat(600)}`);
  await api.work();
  expect((await get(`imports/${body.id}/failures`)).failures).toMatchObject([{ name: "torn.pst" }]);
  expect((await api.call("admin", "POST", `/v1/admin/imports/${body.id}/retry`)).status).toBe(409);
  await sweepUploads(api.db, api.settings);
});

test("an upload that is too large, empty or broken off leaves nothing", async () => {
  const before = await get("mailboxes");
  const announced = startUpload({ "content-length": 5_000_000_000 });
  announced.flushHeaders();
  const chunked = startUpload();
  chunked.write(mboxOf([eml({ text: "a".repeat(1_000_001) })]));
  const replies = await Promise.all([announced, chunked].map((sending) => once(sending, "response")));
  for (const [reply] of replies) expect(`${reply.statusCode} ${await reply.toArray()}`).toMatch(/^400 .*limit of 1 MB/);
  for (const sending of [announced, chunked]) sending.destroy();
  expect((await upload({ file: "empty.mbox" }, "")).body.detail).toMatch(/not a mail file/);

  const broken = startUpload();
  broken.write(mboxOf([eml({})]));
  await expect.poll(waitingFiles, { timeout: 20_000 }).toHaveLength(1);
  broken.destroy();
  await expect.poll(waitingFiles, { timeout: 20_000 }).toEqual([]);
  expect(await get("mailboxes")).toEqual(before);
});

test("an IMAP account is added, and its user name grants nobody", async () => {
  await imap.deliver("ann", [eml({})]);
  const { body } = await addSource({ kind: "imap", url: imap.urlOf("ann"), password: PASSWORD });
  await api.work();
  expect((await get("imports")).imports[0]).toMatchObject({ id: body.id, kind: "imap", imported: 1 });
  expect(await grantsOf("ann@corp.example")).toBeUndefined();
});

test("the API takes no folder, no other port and no token address", async () => {
  const standIn = new URL(microsoft.url).host;
  const before = await get("imports");
  for (const source of [
    { kind: "folder", root: folderWith() },
    { kind: "imap", url: folderWith(), password: PASSWORD },
    { kind: "imap", url: `imap://ann@${standIn}`, password: PASSWORD },
    { kind: "imap", url: `imaps://ann@${standIn}`, password: PASSWORD },
    { kind: "imap", url: imap.urlOf("ann").replace("@", `:${encodeURIComponent(PASSWORD)}@`), password: PASSWORD },
    { kind: "imap", url: imap.urlOf("ann"), oauth: { tokenUrl: microsoft.url, clientId: "a" } },
    { ...microsoft.app, tenant: `${standIn}/a` },
    { ...microsoft.app, tenant: "../common" },
  ])
    expect((await addSource(source)).status, JSON.stringify(source)).toBe(400);
  expect([await get("imports"), microsoft.requests]).toEqual([before, []]);
});

test("no reply and no audit entry holds a source's credentials", async () => {
  for (const company of [microsoft, google]) company.addUser("p@corp.example");
  const replies = [
    await addSource(microsoft.app),
    await addSource(google.app),
    await addSource({ ...microsoft.app, clientSecret: "se~wrong" }),
    await api.call("admin", "POST", "/v1/admin/sources", microsoft.app),
  ];
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 503, 400]);
  const audit = JSON.stringify(await listAudit(api.db, { limit: 100, offset: 0 }));
  expect(audit).toMatch(/Google Workspace: corp.example.*Microsoft 365: corp.onmicrosoft.com.*ida.mbox/);
  expect(JSON.stringify([audit, replies, await get("imports")])).not.toMatch(/se~|PRIVATE KEY|ssword with|ssword%20/);
});
