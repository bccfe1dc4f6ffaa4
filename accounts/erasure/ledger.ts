// The ledger lists erasures, holds and ended rights in a file of its own, so that a restore can do them again. It holds
// ids, hashes and the names of mailboxes, their owners and holds, and no text from a mail.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { type Database, inStatements, transact } from "../../core/database.ts";
import { readReply } from "../../core/parse.ts";
import type { Settings } from "../../core/settings.ts";
import { insertRow } from "../../core/statements.ts";

const ids = z.array(z.string());

/** The rights that the database's triggers report. Each but the last four is a row in the table of that name. */
const RIGHTS = [
  ...["grants", "group_grants", "group_members", "groups", "reviewers", "users", "imports"],
  ...["tokens", "console_keys", "link_codes", "chat_accounts"],
  ...["admin", "active", "training", "provider_tokens"],
] as const;

const Entry = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("start"), archive: z.string() }),
  z.object({ kind: z.literal("backup"), id: z.string() }),
  /** The last ids that a backup has given out. A restored archive goes on from there, so an id means one thing. */
  z.object({ kind: z.literal("counters"), counters: z.record(z.string(), z.number()) }),
  /** `ledger` is the path at which the restored archive keeps its own. */
  z.object({ kind: z.literal("restore"), backup: z.string().optional(), ledger: z.string() }),
  z.object({
    kind: z.literal("right"),
    right: z.enum(RIGHTS),
    row: z
      .record(z.string().regex(/^\w+$/), z.union([z.string(), z.number()]))
      .refine((row) => Object.keys(row).length > 0),
    stands: z.number(),
  }),
  z.object({
    kind: z.literal("keeping"),
    mailbox: z.string(),
    owner: z.string().nullable(),
    holds: ids,
    retentionDays: z.number().nullable(),
  }),
  z.object({ kind: z.literal("mail"), ids }),
  z.object({ kind: z.literal("tombstones"), mailbox: z.string(), ids, identities: ids }),
  z.object({ kind: z.literal("mailbox"), name: z.string() }),
  z.object({ kind: z.literal("sender"), digest: z.string(), erasedAt: z.number() }),
  z.object({ kind: z.literal("history"), userId: z.number() }),
]);
export type Entry = z.output<typeof Entry>;
export type EntryOf<Kind extends Entry["kind"]> = Extract<Entry, { kind: Kind }>;

/** `at` is when the line was written. */
const Line = Entry.and(z.object({ at: z.number() }));
export type Line = z.output<typeof Line>;

/** Beside the originals, because every part of an install shares that folder. */
export const ledgerFolderOf = ({
  POSTBAG_ORIGINALS_FOLDER,
  POSTBAG_HOME,
}: Pick<Settings, "POSTBAG_ORIGINALS_FOLDER" | "POSTBAG_HOME">): string =>
  join(POSTBAG_ORIGINALS_FOLDER ?? join(POSTBAG_HOME, "originals"), "ledger");

export const ledgerPath = (folder: string, archive: string): string => join(folder, `${archive}.jsonl`);

export const archiveIdOf = async (db: Database): Promise<string> =>
  (await db.selectFrom("archive").select("id").executeTakeFirstOrThrow()).id;

/** Call this in the transaction that makes the change. `writeLedger` then takes the entry to the file. */
export async function addToLedger(db: Database, entry: Entry): Promise<void> {
  await insertRow(db, "ledger_queue", { entry: JSON.stringify(entry) });
}

/** Each write starts on a new line, in case a full disk has cut the last one short. */
export function appendLines(path: string, lines: Line[]): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  appendFileSync(path, lines.map((line) => `\n${JSON.stringify(line)}`).join(""), { mode: 0o600, flush: true });
}

/** Moves the queued entries to the file. After a kill some may be written twice, which does no harm. */
export async function writeLedger(db: Database, folder: string): Promise<void> {
  if (!(await db.selectFrom("ledger_queue").select("id").limit(1).executeTakeFirst())) return;
  await transact(db, async (db) => {
    const queued = await db.selectFrom("ledger_queue").selectAll().orderBy("id").execute();
    const [archive, at] = [await archiveIdOf(db), Date.now()];
    const path = ledgerPath(folder, archive);
    if (!existsSync(path)) appendLines(path, [{ at, kind: "start", archive }]);
    for (const some of inStatements(queued)) {
      const [lines, ids] = [some.map(({ entry }) => ({ at, ...JSON.parse(entry) })), some.map(({ id }) => id)];
      appendLines(path, lines);
      await db.deleteFrom("ledger_queue").where("id", "in", ids).execute();
    }
  });
}

/** `unreadable` counts the damaged lines. */
export function readLedger(path: string) {
  const texts = readFileSync(path, "utf8").split("\n").filter(Boolean);
  const lines = texts.flatMap((text) => readReply(Line, text) ?? []);
  const archive = lines.find((line) => line.kind === "start")?.archive;
  return { archive, lines, unreadable: texts.length - lines.length };
}
