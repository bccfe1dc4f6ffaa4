// Adds users, grants and group members from a spreadsheet. It takes nothing away, and makes nobody an admin.
import * as z from "zod";
import type { Database } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { parse } from "../core/parse.ts";
import { mapRows, refuseBadRows } from "../core/rows.ts";
import { readTable } from "../indexer/spreadsheets/table.ts";
import type { Actor } from "./audit.ts";
import { grant } from "./grants.ts";
import { groupNameOf, isNameable, titleKeyOf } from "./group-names.ts";
import { addMember } from "./groups.ts";
import { tellingOwners } from "./owner-notices.ts";
import { addUser, Email } from "./users.ts";

const HEADINGS = {
  email: ["email address", "mail", "mail address", "primary email", "work email", "user principal name"],
  mailbox: ["mailboxes"],
  group: ["groups"],
};

export const UserImport = z.object({
  dryRun: z.boolean(),
  added: z.number().describe("New users."),
  existing: z.number().describe("Users who were there already."),
  grants: z.number().describe("New grants."),
  memberships: z.number().describe("New members of groups."),
  deactivated: z.array(z.string()).describe("Users in the file who stay deactivated."),
  newGroups: z.array(z.string()),
  hiddenRows: z.number().describe("Rows that the workbook hides, which were not read."),
  ignoredColumns: z.array(z.string()),
  summary: z.string().describe("The same in sentences."),
});
export type UserImport = z.output<typeof UserImport>;

const itemsIn = (cell: string): string[] => cell.split(/[,;|\n]/).flatMap((item) => item.trim() || []);

/** Without full-width letters or a closing full stop, which would quietly make another user or group. */
const plain = (text: string): string => text.normalize("NFKC").replace(/[.,;]$/, "");

/** Outlook copies an address as "Ann Lee <ann@example.com>", and a link as "mailto:ann@example.com". */
function addressIn(cell: string): string {
  if (!cell) throw new PostbagError("invalid", "the address is missing");
  const typed = plain(cell);
  return parse(Email, typed.match(/^[^<>]*<([^<>]+)>$/)?.[1] ?? typed.replace(/^mailto:/i, ""), `"${cell}"`);
}

/** A mailbox's own name may hold a comma, so the cell is a list only if it is no name as a whole. */
function mailboxesIn(cell: string, known: string[]): string[] {
  const named = (given: string): string[] =>
    known.includes(given) ? [given] : known.filter((name) => name.toLowerCase() === given.toLowerCase());
  return (named(cell).length ? [cell] : itemsIn(cell)).map((given) => {
    const [name, another] = named(given);
    if (!name) throw new PostbagError("invalid", `there is no mailbox named "${given}"`);
    if (another) throw new PostbagError("invalid", `"${given}" could be the mailbox "${name}" or "${another}"`);
    return name;
  });
}

/** Returns a function that reads a cell of groups. It remembers their spellings, so it serves one file. */
function groupReader(known: { name: string; title: string | null }[]): (cell: string) => string[] {
  const names = new Set(known.map(({ name }) => name));
  const byTitle = new Map(known.map(({ name, title }) => [title, name]));
  const nameOf = (title: string): string => byTitle.get(titleKeyOf(title)) ?? groupNameOf(title);
  const isKnown = (title: string): boolean => isNameable(title) && names.has(nameOf(title));
  const spellings = new Map<string, string>();

  function read(title: string): string {
    // "Sales, North" is one group, unless it could as well be a list of groups that exist.
    const parts = itemsIn(title);
    if (parts.length > 1 && !isKnown(title) && parts.every(isKnown))
      throw new PostbagError(
        "invalid",
        `"${title}" could be one group or ${parts.length}. Put ";" between groups, or first make the group ${nameOf(title)}`,
      );
    const name = nameOf(title);
    const other = spellings.get(name) ?? title;
    if (titleKeyOf(other) !== titleKeyOf(title))
      throw new PostbagError(
        "invalid",
        `"${title}" and "${other}" would both be the group ${name}. Spell them alike, or further apart`,
      );
    spellings.set(name, title);
    return name;
  }
  return (cell) => (isKnown(cell) ? [cell] : cell.split(/[;\n]/)).flatMap((item) => plain(item.trim()) || []).map(read);
}

type Right = { email: string; name: string };
const keyOf = ({ email, name }: Right): string => `${email} ${name}`;

/** Each of `wanted` once, unless it is stored already. */
function missing(wanted: Right[], stored: Right[]): Right[] {
  const byKey = new Map(wanted.map((right) => [keyOf(right), right]));
  for (const right of stored) byKey.delete(keyOf(right));
  return [...byKey.values()];
}

/** What the rows ask for and is not there yet. */
async function changesFor(db: Database, rows: { email: string; mailboxes: string[]; groups: string[] }[]) {
  const users = db.selectFrom("users");
  const grants = users.innerJoin("grants", "user_id", "users.id").innerJoin("mailboxes", "mailboxes.id", "mailbox_id");
  const members = users.innerJoin("group_members", "user_id", "users.id").innerJoin("groups", "groups.id", "group_id");
  const wanted = (field: "mailboxes" | "groups"): Right[] =>
    rows.flatMap((row) => row[field].map((name) => ({ email: row.email, name })));
  const added = new Set(rows.map(({ email }) => email));
  const existing = (await users.selectAll().execute()).filter(({ email }) => added.delete(email));
  return {
    added,
    existing,
    grants: missing(wanted("mailboxes"), await grants.select(["email", "name"]).execute()),
    // A membership that came from a claim is made a lasting one.
    memberships: missing(wanted("groups"), await members.select(["email", "name"]).where("by_claim", "=", 0).execute()),
  };
}

function summarised(report: Omit<UserImport, "summary">): UserImport {
  const { dryRun, added, existing, grants, memberships, deactivated, newGroups, hiddenRows, ignoredColumns } = report;
  const sentences = [
    dryRun && "Every row is good. Nothing has been changed yet.",
    `New users: ${added}. Already there: ${existing}. New grants: ${grants}. New members of groups: ${memberships}.`,
    newGroups.length && `New groups: ${newGroups.join("; ")}.`,
    hiddenRows && `Hidden rows, which were not read: ${hiddenRows}.`,
    deactivated.length && `These stay deactivated: ${deactivated.join(", ")}.`,
    ignoredColumns.length && `Columns that were not read: ${ignoredColumns.join(", ")}.`,
  ];
  return { ...report, summary: sentences.filter(Boolean).join(" ") };
}

interface UserFile {
  name: string;
  bytes: Buffer;
  dryRun?: boolean | undefined;
}

/** Imports every row or, if one is bad, none. Each change goes in the audit log, because the file does not. */
export async function importUsers(db: Database, { name, bytes, dryRun = false }: UserFile, who: Actor) {
  const table = await readTable(name, bytes, { headings: HEADINGS, required: ["email"] });
  return tellingOwners(db, who, undefined, async (db) => {
    const known = (await db.selectFrom("mailboxes").select("name").execute()).map(({ name }) => name);
    const groups = await db.selectFrom("groups").selectAll().execute();
    const groupsIn = groupReader(groups);
    const { rows, faults } = mapRows(table, ({ email = "", mailbox = "", group = "" }) => ({
      email: addressIn(email),
      mailboxes: mailboxesIn(mailbox, known),
      groups: groupsIn(group),
    }));
    refuseBadRows(name, faults);
    const { added, existing, grants, memberships } = await changesFor(
      db,
      rows.map(({ value }) => value),
    );
    if (!dryRun) {
      for (const email of added) await addUser(db, { email }, who);
      for (const { email, name } of grants) await grant(db, email, name, who);
      for (const { email, name } of memberships) await addMember(db, name, email, who);
    }
    return summarised({
      dryRun,
      added: added.size,
      existing: existing.length,
      grants: grants.length,
      memberships: memberships.length,
      deactivated: existing.flatMap(({ email, deactivated }) => (deactivated ? [email] : [])),
      newGroups: [...new Set(memberships.map(({ name }) => name))].filter(
        (name) => !groups.some((group) => group.name === name),
      ),
      hiddenRows: table.hiddenRows,
      ignoredColumns: table.ignoredColumns,
    });
  });
}
