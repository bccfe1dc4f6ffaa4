// What lies on the disk after a deletion, and after a backup or a restore that went wrong.
import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, inject, test } from "vitest";
import { setKeeping } from "../../accounts/erasure/keeping.ts";
import { expireMail } from "../../accounts/erasure/retention.ts";
import { packagePath } from "../../core/package.ts";
import { backUp } from "../../deploy/backup/backup.ts";
import { archiveWith } from "../support/archive.ts";
import { cliWith } from "../support/cli.ts";
import { eml, folderWith, mboxOf } from "../support/files.ts";
import { backupOf, filesHolding, install } from "../support/keeping.ts";

const options = { timeout: 300_000 };
const homes = [];
function homeWith(settings) {
  homes.push(cliWith({ POSTBAG_EMBEDDER: "off", POSTBAG_RERANKER: "off", ...settings }));
  return homes.at(-1);
}
afterAll(async () => {
  for (const home of homes) await home.run(["down"]);
});

test("no file of the home holds an erased person's mail, or mail that has expired", options, async () => {
  const cli = homeWith();
  mkdirSync(join(cli.home, "search/0.9.0"), { recursive: true });
  writeFileSync(join(cli.home, "search/0.9.0/data.mdb"), "The index of an earlier Meilisearch: vexholm");
  const others = Array.from({ length: 50 }, (_, at) => eml({ date: new Date().toISOString(), text: `Rota ${at}.` }));
  const mails = [
    eml({
      from: "Zarina Vexholm <zv@kilns.example>",
      date: new Date().toISOString(),
      text: "Pay to DE89370400440532013000.",
    }),
    eml({ date: "2010-01-01", text: "The kiln is from Quillonworks." }),
  ];
  await cli.json(["import", join(folderWith({ box: mboxOf([...others, ...mails]) }), "box"), "--mailbox", "box"]);
  const [person, old] = [/vexholm|89370400440532013000/i, /quillonwork/i];
  expect(filesHolding(join(cli.home, "search"), person)).not.toEqual([]);
  await cli.json(["delete", "person", "zv@kilns.example", "--yes"]);
  expect(filesHolding(cli.home, person)).toEqual([]);

  await cli.json(["mailboxes", "hold", "box", "Case 1"]);
  await cli.json(["mailboxes", "hold", "box", "Case 2"]);
  await cli.json(["mailboxes", "retain", "box", "30"]);
  expect((await cli.run(["mailboxes", "release", "box", "--hold", "Case 2"])).stdout).toContain(
    "still on hold: Case 1",
  );
  expect((await cli.run(["mailboxes", "release", "box"])).stderr).toMatch(/would delete 1 mail of box.*--yes/);
  expect(filesHolding(join(cli.home, "search"), old)).not.toEqual([]);
  await cli.json(["mailboxes", "release", "box", "--yes"]);
  expect(filesHolding(cli.home, old)).toEqual([]);
  expect((await cli.json(["search", "rota", "--mailbox", "box", "--exact"])).total).toBe(50);
});

test("a home whose database is lost replays its ledger, and keeps no second copy", options, async () => {
  const cli = homeWith();
  const file = join(folderWith(), "backup");
  const mails = folderWith({ a: eml({ from: "Zarina Vexholm <zv@kilns.example>" }), b: eml({ subject: "Rota" }) });
  await cli.json(["import", mails, "--mailbox", "box", "--owner", "owen@corp.example", "--grant-owner"]);
  await cli.json(["backup", file]);
  await cli.json(["down"]);
  await cli.json(["users", "revoke", "owen@corp.example", "box"]);
  for (const name of readdirSync(cli.home)) if (name.startsWith("postbag.db")) rmSync(join(cli.home, name));
  expect(await cli.json(["restore", file])).toMatchObject({ messages: 2, ledger: { revoked: 1, unknown: null } });
  await cli.json(["delete", "person", "zv@kilns.example", "--yes"]);
  const packs = readdirSync(cli.home, { recursive: true }).filter((name) => name.endsWith(".pack"));
  expect([filesHolding(cli.home, /vexholm/i), packs.length]).toEqual([[], 1]);
});

test("mail that expires in the background leaves the database's files", async () => {
  const mails = Array.from({ length: 600 }, (_, at) => {
    const [date, word] = at % 3 ? ["2010-01-01", "Quillonworks"] : [new Date().toISOString(), "Rota"];
    return {
      date,
      subject: `${word} ${at}`,
      from: `${word}${at % 50}@x.example`,
      text: `${word} ${at}. `.repeat(1 + ((at * at) % 211)),
    };
  });
  const { db, settings, index } = await archiveWith({ box: mails });
  await setKeeping(db, "box", { retentionDays: 30 });
  while (await expireMail(db));
  await index();
  expect(filesHolding(settings.POSTBAG_HOME, /quillonwork/i)).toEqual([]);
});

test("a mistyped home makes no backup, and no archive replaces another's", options, async () => {
  const world = await archiveWith({ box: [{}] });
  const { file } = await backupOf(world);
  const good = readFileSync(file);
  const mistyped = homeWith();
  for (const path of [file, `${file}.new`])
    expect(await mistyped.run(["backup", path])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("database is empty"),
    });
  const other = install(await archiveWith({ box: [{}] }));
  await expect(backUp(other, file)).rejects.toThrow("a backup of another archive");
  expect([readFileSync(file).equals(good), readdirSync(dirname(file))]).toEqual([true, ["backup.tar.gz"]]);
  expect(await backUp(install(world), file)).toMatchObject({ messages: 1 });

  writeFileSync(file, readFileSync(packagePath("test/deploy/released-backups/1b6abaa.tar.gz")));
  await mistyped.json(["users", "add", "ann@corp.example"]);
  expect((await mistyped.run(["backup", file])).stderr).toContain("a backup of another archive");
  expect(await backUp(install(world), file)).toMatchObject({ messages: 1 });
});

/** Runs a command, and sends it a signal once a file whose path matches is under `folder`. */
async function interrupt(cli, args, folder, pattern, signal) {
  const running = cli.run(args);
  const find = (wanted) => readdirSync(folder, { recursive: true }).find((name) => wanted.test(name));
  const isThere = async () => find(pattern);
  while (!(await isThere().catch(() => false)))
    expect(await Promise.race([running, sleep(1)]), "It ended too soon.").toBeUndefined();
  process.kill(JSON.parse(readFileSync(join(folder, find(/owner\.json$/)), "utf8")).pid, signal);
  expect((await running).code).not.toBe(0);
}

test.each(["SIGINT", "SIGKILL"])("a backup or a restore that gets %s leaves no copy", options, async (signal) => {
  // Large enough to be caught in the act.
  const world = await archiveWith();
  const mails = Array.from({ length: 40 }, () =>
    eml({ text: randomBytes(150_000).toString("base64").replace(/.{76}/g, "$&\n") }),
  );
  await world.store(join(folderWith({ box: mboxOf(mails) }), "box"));
  const from = homeWith({ ...inject("services"), POSTBAG_HOME: world.settings.POSTBAG_HOME });
  const folder = folderWith();
  await interrupt(from, ["backup", join(folder, "backup")], folder, /archive$/, signal);
  // A killed process cannot tidy up. The next command does, whichever it is.
  if (signal === "SIGKILL") await from.json(["mailboxes", "list"]);
  expect(readdirSync(folder)).toEqual([]);

  const to = homeWith(inject("services"));
  await interrupt(to, ["restore", (await backupOf(world)).file], to.home, /^originals\/postbag-.*\.pack$/, signal);
  if (signal === "SIGKILL") await to.json(["mailboxes", "list"]);
  const left = readdirSync(to.home, { recursive: true }).filter((name) => /\.pack|unfinished-/.test(name));
  expect([left, await to.json(["mailboxes", "list"])]).toEqual([[], { mailboxes: [] }]);
});
