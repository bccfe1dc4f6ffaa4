import { utils, write } from "@e965/xlsx";
import iconv from "iconv-lite";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { listAudit } from "../../accounts/audit.ts";
import { listGroups } from "../../accounts/groups.ts";
import { importUsers } from "../../accounts/user-import.ts";
import { addUser, listUsers } from "../../accounts/users.ts";
import { openDatabase } from "../../core/database.ts";
import { ensureMailbox } from "../../indexer/mailboxes.ts";
import { databaseUrl } from "../support/archive.ts";
import { zipOf } from "../support/documents.ts";
import { folderWith } from "../support/files.ts";
import { workbookOf } from "../support/spreadsheets.ts";

let db;
beforeAll(async () => {
  db = await openDatabase(folderWith(), await databaseUrl());
  for (const name of ["ann", "Müller, Jürgen", "sales", "Team", "TEAM"]) await ensureMailbox(db, name);
});
beforeEach(async () => {
  for (const table of ["users", "groups", "audit"]) await db.deleteFrom(table).execute();
});

const load = (content, dryRun) =>
  importUsers(db, { name: "staff", bytes: Buffer.from(content), dryRun }, { actor: "ida", via: "api" });
const stored = async () => ({
  users: (await listUsers(db)).map(({ email, mailboxes }) => [email, ...mailboxes.sort()].join(" / ")),
  groups: (await listGroups(db)).map(({ name, members }) => [name, ...members].join(" / ")),
});

const ROWS = [
  ["email", "mailbox", "group"],
  ["ann@corp.example", "ann", "Sales Süd"],
  ["ann@corp.example", "sales", ""],
  ["jm@corp.example", "Müller, Jürgen", "Sales Süd"],
  ["bo@corp.example", "", ""],
];
const EXPECTED = {
  users: ["ann@corp.example / ann / sales", "bo@corp.example", "jm@corp.example / Müller, Jürgen"],
  groups: ["sales-süd / ann@corp.example / jm@corp.example"],
};
const joined = (delimiter, end = "\n") =>
  ROWS.map((row) => row.map((cell) => (cell.includes(delimiter) ? `"${cell}"` : cell)).join(delimiter)).join(end);

test.each(
  Object.entries({
    "plain CSV": joined(","),
    "semicolons in Windows' code page": iconv.encode(joined(";", "\r\n"), "windows-1252"),
    "Excel's Unicode text": iconv.encode(joined("\t", "\r\n"), "utf-16"),
    "a byte order mark, a title and empty rows": `\ufeffsep=;\nStaff, March;;\n;;\n${joined(";", "\n;;\n")}`,
    "macOS's composed letters and line ends": joined(",", "\r").normalize("NFD"),
    "other headings, order and letter case, with lists in a cell":
      'Groups;Name; E-Mail Address [Required] ;MAILBOXES\nSALES SÜD;Ann;Ann Lee <ANN@corp.example>;"Ann; SALES"\n' +
      "Ｓales Süd.;Jürgen;mailto:jm@corp.example\u00a0;müller, jürgen\n;Bo;ｂｏ@corp.example.",
    "a workbook with a title, notes and a hidden sheet": workbookOf(
      { Notes: [["Ask HR"]], Old: [["email"], ["gone@corp.example"]], Staff: [["Staff"], [], ...ROWS] },
      { hidden: ["Old"] },
    ),
    "merged cells": workbookOf(
      { Staff: [ROWS[0], ROWS[1], ["", "sales"], ["jm@corp.example", "Müller, Jürgen"], ROWS[4]] },
      { merges: ["A2:A3", "C2:C4"] },
    ),
    "an old workbook": workbookOf({ Staff: ROWS }, { bookType: "xls" }),
  }),
)("%s gives the same users", async (_, content) => {
  expect(await load(content)).toMatchObject({ added: 3, existing: 0, grants: 3, memberships: 2 });
  expect(await stored()).toEqual(EXPECTED);
});

test("a dry run counts the same and changes nothing, each change is logged, and a second import adds nothing", async () => {
  expect(await load(joined(","), true)).toMatchObject({ added: 3, grants: 3, memberships: 2 });
  expect(await stored()).toEqual({ users: [], groups: [] });
  await load(joined(","));
  expect(await load(joined(","))).toMatchObject({ added: 0, existing: 3, grants: 0, memberships: 0 });
  const sentences = (await listAudit(db, { limit: 100, offset: 0 })).map(({ sentence }) => sentence);
  expect([sentences.length, sentences.includes("ida let ann@corp.example read the mailbox sales.")]).toEqual([9, true]);
});

test("titles that differ in a sign are different groups, and a comma does not split one", async () => {
  const rows = ["a@x.example,C++ Team", "b@x.example,C# Team", 'c@x.example,"Sales, North"', "d@x.example,Sales; R|D"];
  const { summary } = await load(`email,group\n${rows.join("\n")}`);
  expect(summary).toContain("New groups: c++-team; c#-team; sales,-north; sales; r|d.");
  expect((await stored()).groups.sort()).toEqual([
    "c#-team / b@x.example",
    "c++-team / a@x.example",
    "r|d / d@x.example",
    "sales / d@x.example",
    "sales,-north / c@x.example",
  ]);
});

test.each([
  ['c@x.example,"Sales, North"', /row 2: "Sales, North" could be one group or 2/],
  ["c@x.example,A B-C\nd@x.example,A-B C", /row 3: "A-B C" and "A B-C" would both be the group a-b-c/],
  ["c@x.example,R D\nd@x.example,R-D", /row 3: "R-D" and "R D" would both be the group r-d/],
])("the groups in %j are not guessed", async (rows, cause) => {
  await load("email,group\na@x.example,Sales; North");
  await expect(load(`email,group\n${rows}`)).rejects.toThrow(cause);
});

test.each(["xlsx", "xlsb"])("what a sheet in %s hides is not granted, and is counted", async (bookType) => {
  const rows = [...ROWS.slice(0, 2), ["gone@corp.example", "sales", "Old"], ROWS[4]];
  const hidden = { "!rows": [{}, {}, { hidden: true }], "!cols": [{}, {}, { hidden: true }] };
  const { summary } = await load(
    write(utils.book_new({ ...utils.aoa_to_sheet(rows), ...hidden }), { type: "buffer", bookType }),
  );
  expect(await stored()).toEqual({ users: ["ann@corp.example / ann", "bo@corp.example"], groups: [] });
  expect(summary).toContain("Hidden rows, which were not read: 1. Columns that were not read: group.");
});

test("an import changes nobody's role, brings no leaver back, and says which columns it did not read", async () => {
  await addUser(db, { email: "ann@corp.example", admin: true });
  await addUser(db, { email: "bo@corp.example", active: false });
  const { summary } = await load("email,admin\nann@corp.example,no\nbo@corp.example,yes");
  expect(summary).toContain("These stay deactivated: bo@corp.example. Columns that were not read: admin.");
  expect(await listUsers(db)).toMatchObject([{ admin: true }, { admin: false, active: false }]);
});

test("each bad row is named, and then no row is imported", async () => {
  const rows = [
    "ann@corp.example,ann,",
    "ann at corp,,",
    ",ann,",
    "",
    "a@corp.example,nobody,",
    "b@corp.example,team,",
  ];
  const error = await load(
    `Staff\nemail,mailbox,group\n${rows.join("\n")}\nc@corp.example,Müller, Jürgen,x\nd@corp.example,,?`,
  ).catch((e) => e);
  expect(error.message.split("\n")).toEqual([
    "staff has 6 bad rows. Nothing was imported.",
    'row 4: "ann at corp": must be an e-mail address',
    "row 5: the address is missing",
    'row 7: there is no mailbox named "nobody"',
    expect.stringMatching(/^row 8: "team" could be the mailbox "team" or "team"/i),
    expect.stringMatching(/^row 9: has more cells than headings/),
    expect.stringMatching(/^row 10: The group "\?": must be one word/),
  ]);
  expect((await stored()).users).toEqual([]);
});

test.each(
  [
    ["", /no row of headings with "email"/],
    ["ann@corp.example\nbo@corp.example", /no row of headings with "email"/],
    ["email\n", /no rows under its headings/],
    ["email,Email\na@corp.example,b@corp.example", /two columns for "email"/],
    ['email,group\na@corp.example,"sales\nb@corp.example,x', /quotation mark out of place in row 2/],
    [workbookOf({ Staff: ROWS, Leavers: ROWS }), /each of the sheets Staff, Leavers/],
    [workbookOf({ Staff: ROWS }).subarray(0, 500), /cannot be read as a workbook/],
    [zipOf({ "content.xml": '<table:table-row table:visibility="filter"/>' }), /hides rows or columns/],
    [zipOf({ "notes.txt": "email" }), /cannot be read as a workbook/],
    [`email\n${"a@corp.example\n".repeat(50_001)}`, /more than 50,000 rows/],
    [Buffer.alloc(11 * 2 ** 20), /limit of 10 MB/],
  ].map(([content, cause]) => ({ content, cause })),
)("an unusable file %# is refused by its cause", async ({ content, cause }) => {
  await expect(load(content)).rejects.toThrow(cause);
});
