// Admins see statistics, but no mail text without a grant. All text that the review routes return passes through here.
import * as z from "zod";
import { type Actor, record, type Values } from "../../accounts/audit.ts";
import { reviewedMailboxIds } from "../../accounts/reviewers.ts";
import { grantedMailboxes, type User } from "../../accounts/users.ts";
import type { Database } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";

/** An open page loads its text again and again. Within this time, that is logged as one read. */
const SAME_READ_MS = 60 * 60_000;
const COMPARED_ENTRIES = 200;

export const Page = z.object({
  limit: z.coerce.number("must be a number").int().min(1).max(500).default(25),
  offset: z.coerce.number("must be a number").int().min(0).max(1e9).default(0),
});
export type Page = z.output<typeof Page>;

export const rowsOf = <Row extends z.ZodType>(row: Row) => z.object({ rows: z.array(row) });

/** The mailboxes that a text draws on. */
export interface TextSource {
  mailboxIds: readonly number[];
  /** Training made the text or uses it, so those mailboxes' reviewers may read it too. */
  isTraining: boolean;
}

export interface ReviewAccess {
  /** Returns the text, or null if the user may not read it. */
  text<Text>(source: TextSource, read: () => Text | Promise<Text>): Promise<Text | null>;
  mayRead(source: TextSource): boolean;
  /** Throws unless the user may read the text: nobody may change what they cannot read. */
  require(source: TextSource): void;
}

async function wasJustLogged(db: Database, { actor, via }: Actor, values: Values): Promise<boolean> {
  const latest = db.selectFrom("audit").selectAll().orderBy("id", "desc").limit(COMPARED_ENTRIES).as("latest");
  const same = await db
    .selectFrom(latest)
    .select("id")
    .where((where) => where.and({ actor, via, action: "review", details: JSON.stringify(values) }))
    .where("created_at", ">", Date.now() - SAME_READ_MS)
    .executeTakeFirst();
  return same !== undefined;
}

/** Runs `work`, and puts it in the audit log if it has shown any text. */
export async function withReviewAccess<Result>(
  { db, user, via }: { db: Database; user: User; via: string },
  what: string,
  work: (viewer: ReviewAccess) => Promise<Result>,
): Promise<Result> {
  const granted = (await grantedMailboxes(db, user.id)).map(({ id }) => id);
  const reviewed = await reviewedMailboxIds(db, user.id);
  const mayRead = ({ mailboxIds, isTraining }: TextSource): boolean =>
    mailboxIds.every((id) => granted.includes(id) || (isTraining && reviewed.includes(id)));
  const shown = new Set<number>();
  const result = await work({
    mayRead,
    async text(source, read) {
      if (!mayRead(source)) return null;
      for (const id of source.mailboxIds) shown.add(id);
      return read();
    },
    require(source) {
      if (!mayRead(source)) throw new PostbagError("forbidden", "You need a grant on its mailbox, or to review that.");
    },
  });
  if (shown.size) {
    const mailboxes = await db.selectFrom("mailboxes").select(["id", "name"]).orderBy("name").execute();
    const values = { what, mailboxes: mailboxes.flatMap(({ id, name }) => (shown.has(id) ? [name] : [])) };
    const by = { actor: user.email, via };
    if (via !== "console" || !(await wasJustLogged(db, by, values))) await record(db, by, "review", values);
  }
  return result;
}
