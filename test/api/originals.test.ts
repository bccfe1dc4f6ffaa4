import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import Papa from "papaparse";
import { afterAll, beforeAll, expect, test } from "vitest";
import { grant } from "../../accounts/grants.ts";
import { exportMail } from "../../cli/commands/export.ts";
import { noProgress } from "../../core/log.ts";
import { startApi } from "../support/api.ts";
import { archiveWith } from "../support/archive.ts";
import { eml, folderWith } from "../support/files.ts";

const PAGE = "<script>alert(1)</script>";
const MAILS = {
  "plan.eml": eml({
    id: "<plan>",
    subject: "Kiln plan",
    date: "2024-01-01",
    "content-type": 'multipart/mixed; boundary="b"',
    text: `--b\n\nSee the plan.\n--b\ncontent-type: text/html\ncontent-disposition: attachment; filename="plan.html"\n\n${PAGE}\n--b--`,
  }).replaceAll("\n", "\r\n"),
  "reply.eml": eml({
    id: "<reply>",
    "in-reply-to": "<plan>",
    subject: "=cmd|kiln",
    date: "2024-01-02",
    text: "Grüße\n\nFrom ann Tue Mar  5 10:00:00 2024\nSubject: no new mail\n>From here on",
  }),
  "undated.eml": eml({ id: "<undated>", subject: "Kiln, undated", date: null }).trimEnd(),
  "old.eml": eml({
    id: "<old>",
    subject: "Kiln für später",
    date: "2024-01-03",
    bcc: "Ida <ida@corp.example>",
    text: "From then",
  }),
};
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const rowsOf = (csv) => Papa.parse(csv.trim(), { header: true }).data;

let api;
beforeAll(async () => {
  api = await startApi();
  await api.store(folderWith(MAILS), "owen");
  await api.store(folderWith({ "z.eml": eml({ subject: "Kiln secret" }) }), "zoe");
  await api.index();
  const old = api.db.selectFrom("messages").select("id").where("header_id", "=", "<old>");
  await api.db.deleteFrom("originals").where("message_id", "in", old).execute();
  await grant(api.db, "admin@corp.example", "owen");
});
afterAll(() => api.stop());

const get = (path, who = "owen") => api.call(who, "GET", path);
const lastAudited = async () => (await api.call("admin", "GET", "/v1/admin/audit")).body.entries[0];

test("a mail is downloaded byte for byte, and an attachment never as a page", async () => {
  const mail = await get("/v1/messages/plan/original");
  expect([mail.body, mail.headers.get("content-type")]).toEqual([MAILS["plan.eml"], "message/rfc822"]);
  const file = await get("/v1/messages/plan/attachments/0");
  expect([file.body, file.headers.get("content-type")]).toEqual([PAGE, "application/octet-stream"]);
  expect(file.headers.get("content-disposition")).toMatch(/^attachment; filename="?plan\.html"?$/);
  expect(await lastAudited()).toMatchObject({ actor: "owen@corp.example", action: expect.stringMatching(/^download/) });
});

test("what is missing, or someone else's, is not found", async () => {
  for (const path of ["attachments/1", "attachments/-1", "attachments/length"])
    expect((await get(`/v1/messages/plan/${path}`)).status).toBe(404);
  for (const path of ["original", "attachments/0", "thread"])
    expect((await get(`/v1/messages/plan/${path}`, "zoe")).status).toBe(404);
  expect((await get("/v1/messages/old")).body).toMatchObject({ hasOriginal: false, bcc: ["Ida <ida@corp.example>"] });
  expect((await get("/v1/messages/old/original")).body.detail).toMatch(/no original.*imports it again/);
});

test("a thread is read oldest first, and results name it", async () => {
  const { messages } = (await get("/v1/messages/reply/thread")).body;
  expect(messages.map(({ messageId }) => messageId)).toEqual(["<plan>", "<reply>"]);
  const { results } = (await get("/v1/search?q=kiln+before:2024-01-03&exact=true")).body;
  expect(results.map(({ thread }) => thread)).toEqual([messages[0].id, messages[0].id]);
});

test("me is whoever asks", async () => {
  expect((await get("/v1/search?q=to:me+kiln&exact=true")).body.total).toBe(4);
  expect((await get("/v1/search?q=to:me+kiln&exact=true", "admin")).body.total).toBe(0);
  expect(await lastAudited()).toMatchObject({
    actor: "admin@corp.example",
    sentence: expect.stringMatching(/searched.*owen/),
  });
});

test("an admin exports from granted mailboxes only, with a manifest that is safe in a spreadsheet", async () => {
  expect((await get("/v1/admin/export?q=kiln")).status).toBe(403);
  expect((await get("/v1/admin/export?q=kiln+in:zoe", "admin")).status).toBe(404);
  const headers = { authorization: `Bearer ${api.tokens.admin}` };
  const reply = await fetch(`${api.url}/v1/admin/export?q=kiln`, { headers });
  const { "manifest.csv": manifest, ...files } = unzipSync(new Uint8Array(await reply.arrayBuffer()));
  const rows = rowsOf(strFromU8(manifest));
  expect(rows.map(({ subject, source }) => [subject, source])).toEqual([
    ["Kiln plan", "original"],
    ["'=cmd|kiln", "original"],
    ["Kiln für später", "rebuilt"],
    ["Kiln, undated", "original"],
  ]);
  expect(Object.entries(files).map(([name, bytes]) => [name, sha256(bytes)])).toEqual(
    rows.map((row) => [row.file, row.sha256]),
  );
  expect(rows[0].sha256).toBe(sha256(MAILS["plan.eml"]));
  expect(strFromU8(files[rows[2].file])).toMatch(/^X-Postbag-Rebuilt: /);
  expect((await lastAudited()).sentence).toContain("exported kiln (4 mails), from owen");
});

const exportTo = async (out, query = "kiln") =>
  (await exportMail({ ...api, progress: noProgress }, query, { out })).value;

test.each(["mbox", "zip"])("an exported %s, imported into an empty home, gives the same mails", async (format) => {
  const out = join(folderWith(), `case.${format}`);
  const summary = await exportTo(out);
  expect(summary).toMatchObject({ exported: 5, rebuilt: 1, sha256: sha256(readFileSync(out)) });
  if (format === "mbox") expect(rowsOf(readFileSync(summary.manifest, "utf8"))).toHaveLength(5);

  const empty = await archiveWith();
  expect((await empty.store(out)).failures).toEqual([]);
  const mailsIn = ({ db }) =>
    db
      .selectFrom("messages")
      .select(["header_id", "date", "subject", "correspondents", "attachments", "text"])
      .where("topic", "like", "%kiln%")
      .orderBy("header_id")
      .execute();
  expect(await mailsIn(empty)).toEqual(await mailsIn(api));
  expect(await empty.db.selectFrom("messages").select("id").execute()).toHaveLength(5);
});

test("an export that cannot be made says why, and leaves no file", async () => {
  const folder = folderWith();
  await expect(exportTo(join(folder, "case.pst"))).rejects.toThrow(".mbox or .zip");
  await expect(exportTo(join(folder, "missing", "case.zip"))).rejects.toThrow("Cannot write");
  await expect(exportTo(join(folder, "case.zip"), "kiln is:unread")).rejects.toThrow("is:unread");
  expect(readdirSync(folder)).toEqual([]);
});

test("of two exports to one file, one is refused, and the other prints the file's hash", async () => {
  const out = join(folderWith(), "case.mbox");
  const outcomes = await Promise.allSettled([exportTo(out), exportTo(out, "subject:plan")]);
  const printed = outcomes.flatMap(({ value }) => value?.sha256 ?? []);
  expect(outcomes.flatMap(({ reason }) => reason?.message ?? [])).toEqual([expect.stringContaining("another export")]);
  expect(printed).toEqual([sha256(readFileSync(out))]);
});
