// The audit log. An entry is an action with its values, which `audit/actions.ts` puts into a sentence.
import { userInfo } from "node:os";
import * as z from "zod";
import type { Database } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { type Action, actionOfCall, sentenceOf } from "./audit/actions.ts";
import type { Values } from "./audit/phrase.ts";

export type { Action, Values };

const Outcome = z.enum(["done", "refused", "failed"]);

export const AuditEntry = z.object({
  id: z.number(),
  at: z.string(),
  actor: z.string(),
  via: z.string().describe("api, chat, console, terminal, directory or worker."),
  action: z.string().describe('The kind of entry, such as "grant".'),
  values: z.record(z.string(), z.unknown()).describe("The names, ids and counts that the action had."),
  outcome: z.string().describe('"done", "refused" or "failed".'),
  sentence: z.string().describe("Who did what, and whether it worked."),
});
export type AuditEntry = z.output<typeof AuditEntry>;

/** Who acts, and by which way in. */
export type Actor = Pick<AuditEntry, "actor" | "via">;

/** The actor of a change that no person or directory has asked for. */
export const POSTBAG: Actor = { actor: "Postbag", via: "worker" };

/** A refused request may hold anything, so a longer text is cut. */
const MAX_VALUE_CHARACTERS = 2000;

const shortened = (_: string, value: unknown): unknown =>
  typeof value === "string" && value.length > MAX_VALUE_CHARACTERS ? `${value.slice(0, MAX_VALUE_CHARACTERS)}…` : value;

/** Call it in the transaction that makes the change, and only if something has changed. */
export async function record(
  db: Database,
  { actor, via }: Actor,
  action: Action,
  values: Values = {},
  outcome: z.output<typeof Outcome> = "done",
): Promise<void> {
  const details = JSON.stringify(values, shortened);
  await db.insertInto("audit").values({ actor, via, action, details, outcome, created_at: Date.now() }).execute();
}

interface RecordedCall {
  /** A route, as "METHOD /path", or a command, as "users grant". */
  call: string;
  values: Values;
  /** The entry of a call that has no action of its own. */
  otherwise: [Action, Values];
  /** Whether to record nothing but a refusal. */
  onlyRefusal?: boolean;
}

/** Runs the work of a route or a command, and records how it ended. */
export async function recordCall<Result>(
  db: Database,
  by: Actor,
  { call, values, otherwise, onlyRefusal }: RecordedCall,
  work: () => Promise<Result>,
): Promise<Result> {
  const known = actionOfCall(call);
  const [action, given] = known ? [known.action, values] : [otherwise[0], { ...values, ...otherwise[1] }];
  const result = await work().catch(async (error) => {
    const isRefusal = error instanceof PostbagError && error.code === "forbidden";
    if (isRefusal || !onlyRefusal) await record(db, by, action, given, isRefusal ? "refused" : "failed");
    throw error;
  });
  if (!onlyRefusal && !known?.recordsItself) await record(db, by, action, given);
  return result;
}

function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

/** The user that the system runs this process as, which `USER` need not be, and who became that user by sudo. */
export function terminalActor(): Actor {
  const [user, { SUDO_USER }] = [systemUser(), process.env];
  return { actor: SUDO_USER && SUDO_USER !== user ? `${user} (sudo by ${SUDO_USER})` : user, via: "terminal" };
}

/** An action that shows mail, with its values but for `mailboxes`. */
export type Reading = Action | [Action, Values];

async function auditMailboxes(
  db: Database,
  who: Actor,
  reading: Reading,
  mailboxIds: readonly number[],
  exceptOwner?: string,
): Promise<void> {
  const rows = await db
    .selectFrom("mailboxes")
    .select(({ fn }) => ["name", fn.coalesce("given_owner", "inferred_owner").as("owner")])
    .where("id", "in", [0, ...mailboxIds])
    .orderBy("name")
    .execute();
  const mailboxes = rows.flatMap(({ name, owner }) => (owner === exceptOwner ? [] : [name]));
  const [action, values] = typeof reading === "string" ? [reading] : reading;
  if (mailboxes.length) await record(db, who, action, { ...values, mailboxes });
}

/** Logs that mail was copied out of these mailboxes, by a download or an export. Their owners are logged too. */
export const auditCopy = (db: Database, who: Actor, reading: Reading, mailboxIds: readonly number[]): Promise<void> =>
  auditMailboxes(db, who, reading, mailboxIds);

/**
 * Logs a search or a read of those mailboxes that the actor does not own. Every admin can read the log, so its values
 * must hold no question and no text from a mail.
 */
export const auditRead = (db: Database, who: Actor, reading: Reading, mailboxIds: readonly number[]): Promise<void> =>
  auditMailboxes(db, who, reading, mailboxIds, who.actor);

export const AuditPage = z.object({
  limit: z.coerce.number("must be a number").int().min(1).max(10_000).default(100),
  offset: z.coerce.number("must be a number").int().min(0).max(1e9).default(0),
  before: z.coerce.number("must be a number").int().optional().describe("Only entries with a lower id."),
  outcome: Outcome.optional(),
});
type AuditPage = z.output<typeof AuditPage>;

/** Lists entries, the newest first. */
export async function listAudit(db: Database, { limit, offset, before, outcome }: AuditPage): Promise<AuditEntry[]> {
  let query = db.selectFrom("audit").selectAll().orderBy("id", "desc").limit(limit).offset(offset);
  if (before !== undefined) query = query.where("id", "<", before);
  if (outcome) query = query.where("outcome", "=", outcome);
  const rows = await query.execute();
  return rows.map(({ created_at, details, ...row }) => {
    const entry = { ...row, values: JSON.parse(details), at: new Date(created_at).toISOString() };
    return { ...entry, sentence: sentenceOf(entry) };
  });
}
