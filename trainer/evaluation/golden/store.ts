import { type Database, inStatements, transact } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import { deleteRows, findRow, insertRow, upsert } from "../../../core/statements.ts";
import type { Split, Tables } from "../../../core/tables.ts";
import { mailboxIdOf } from "../../../indexer/mailboxes.ts";
import { type Message, messageFromRow, messagesInScope } from "../../../indexer/message.ts";
import { pacer } from "../../../indexer/retrieval/pacing.ts";
import { assignSplits, optedInIds, splitOf } from "../../splits.ts";
import type { GoldenQuestion } from "../questions.ts";

interface Addition {
  question: GoldenQuestion;
  mailboxId: number;
  origin: Tables["golden_questions"]["origin"];
  /** The mails that it was made from. The first decides its split. */
  messages: Message[];
}

async function knownGolden(db: Database, id: string, mailboxId: number) {
  const known = await findRow(db, "golden_questions", { id });
  if (!known || known.mailbox_id === mailboxId) return known;
  throw new PostbagError(
    "conflict",
    `The id "${id}" belongs to a golden question of another mailbox. Give this one another id.`,
  );
}

/** Returns whether the question is new. One with a known id is updated, and keeps its split. */
export async function addGolden(db: Database, { question, mailboxId, origin, messages }: Addition): Promise<boolean> {
  const [id, record] = [`${question.id}`, JSON.stringify(question)];
  const known = await knownGolden(db, id, mailboxId);
  const split = await splitOf(db, mailboxId, messages[0], question.question);
  const row = { id, mailbox_id: mailboxId, split, origin, record };
  await upsert(db, "golden_questions", ["id"], row, { record, edited: 0 });
  await deleteRows(db, "golden_messages", { golden_id: id });
  for (const message_id of new Set(messages.map((message) => message.id)))
    await insertRow(db, "golden_messages", { golden_id: id, message_id });
  return !known;
}

/** For each mail that a question needs, the copies of it that the mailbox has. */
export async function sourcesOf(db: Database, mailboxId: number, { sources }: GoldenQuestion): Promise<Message[][]> {
  const found: Message[][] = [];
  for (const copies of sources ?? []) {
    const ids = db
      .selectFrom("header_ids")
      .select("message_id")
      .where("header_id", "in", ["", ...copies.flatMap((id) => [id, `<${id}>`])]);
    const rows = await messagesInScope(db, { mailboxIds: [mailboxId] })
      .selectAll()
      .where("id", "in", ids)
      .orderBy("date")
      .execute();
    found.push(rows.map(messageFromRow));
  }
  return found;
}

export interface ImportOptions {
  /** Reports what the import would do, and changes nothing. */
  dryRun?: boolean | undefined;
  /** The file also replaces the wording of questions that a reviewer has edited. */
  overwrite?: boolean | undefined;
}

export interface GoldenImport {
  imported: number;
  updated: number;
  /** The ids of the questions that keep a reviewer's wording or rejection, if there are any. */
  kept?: string[];
}

/** Rolls a dry run's transaction back. */
class DryRun extends Error {
  constructor(readonly report: GoldenImport) {
    super();
  }
}

/** Finds a question's mailbox and mails, and throws if it cannot be imported. */
export async function locateGolden(db: Database, question: GoldenQuestion) {
  const refuse = (fault: string) => new PostbagError("invalid", `Question "${question.id}" ${fault}.`);
  if (question.answer === undefined) throw refuse('has no "answer"; write null if it is unanswerable');
  if (Boolean(question.answer) !== Boolean(question.sources?.length))
    throw refuse("must have both an answer and sources, or neither");
  const mailboxId = await mailboxIdOf(db, question.mailbox);
  const sources = await sourcesOf(db, mailboxId, question);
  if (sources.some((copies) => !copies.length)) throw refuse(`cites a mail that is not in ${question.mailbox}`);
  return { mailboxId, sources, known: await knownGolden(db, `${question.id}`, mailboxId) };
}

async function importAll(db: Database, questions: GoldenQuestion[], overwrite = false): Promise<GoldenImport> {
  const mailboxes = new Set(questions.map(({ mailbox }) => mailbox));
  await assignSplits(db, await Promise.all([...mailboxes].map((name) => mailboxIdOf(db, name))));

  const counts = { imported: 0, updated: 0 };
  const kept: string[] = [];
  const pause = pacer();
  for (const question of questions) {
    await pause();
    const { mailboxId, sources, known } = await locateGolden(db, question);
    const keepsEdit = known?.edited && !overwrite;
    if (known && (keepsEdit || known.rejected)) kept.push(known.id);
    else counts[known ? "updated" : "imported"]++;
    if (!keepsEdit) await addGolden(db, { question, mailboxId, origin: "imported", messages: sources.flat() });
  }
  return { ...counts, ...(kept.length > 0 && { kept }) };
}

/** Imports every question or, if one cannot be, none. */
export function importGolden(db: Database, questions: GoldenQuestion[], { dryRun, overwrite }: ImportOptions = {}) {
  return transact(db, async (db) => {
    const report = await importAll(db, questions, overwrite);
    if (dryRun) throw new DryRun(report);
    return report;
  }).catch((error) => (error instanceof DryRun ? error.report : Promise.reject(error)));
}

/** Returns a function that deletes what the teacher writes from now on, and frees its mail to be shown again. */
export async function undoOfGeneration(db: Database): Promise<() => Promise<void>> {
  const written = db
    .selectFrom("golden_questions")
    .select("id")
    .where("origin", "=", "generated")
    .where("edited", "=", 0);
  const taught = db.selectFrom("taught_messages").select("message_id as id");
  const before = new Set([...(await written.execute()), ...(await taught.execute())].map(({ id }) => id));
  const added = (rows: { id: string }[]) => inStatements(rows.flatMap(({ id }) => (before.has(id) ? [] : [id])));
  return async () => {
    for (const ids of added(await written.execute()))
      await db.deleteFrom("golden_questions").where("id", "in", ids).execute();
    for (const ids of added(await taught.execute()))
      await db.deleteFrom("taught_messages").where("message_id", "in", ids).execute();
  };
}

export interface GoldenFilter {
  split?: Split | undefined;
  mailboxId?: number;
  optedIn?: true;
}

/** The golden questions in use, which are all but the rejected ones. */
export async function listGolden(
  db: Database,
  { split, mailboxId, optedIn }: GoldenFilter = {},
): Promise<GoldenQuestion[]> {
  let query = db.selectFrom("golden_questions").select("record").where("rejected", "=", 0).orderBy("id");
  if (split) query = query.where("split", "=", split);
  if (mailboxId) query = query.where("mailbox_id", "=", mailboxId);
  if (optedIn) query = query.where("mailbox_id", "in", optedInIds(db));
  return (await query.execute()).map(({ record }) => JSON.parse(record));
}
