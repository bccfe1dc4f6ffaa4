// Adding, checking, rewording and rejecting one golden question.
import { randomUUID } from "node:crypto";
import * as z from "zod";
import { type Database, transact } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { SearchResult } from "../../core/mail-schemas.ts";
import { MAX_QUESTION_CHARACTERS, Question } from "../../core/schemas.ts";
import type { Scope } from "../../core/scope.ts";
import { findRow, updateRows } from "../../core/statements.ts";
import type { Message } from "../../indexer/message.ts";
import { findMessage } from "../../indexer/retrieval/reading/view.ts";
import type { Archive } from "../../indexer/retrieval/search/search.ts";
import { addGolden } from "../../trainer/evaluation/golden/store.ts";
import { isSupported, mailsOf } from "../../trainer/evaluation/golden/support.ts";
import type { GoldenQuestion } from "../../trainer/evaluation/questions.ts";
import { digestOf, requireVersion } from "../../trainer/versions.ts";
import type { ReviewAccess } from "./access.ts";
import { textSourceOf } from "./golden.ts";
import { passagesOf } from "./passages.ts";

const MAX_MAILS = 10;

export const RightAnswer = z
  .string("must be text")
  .trim()
  .min(1, "is empty")
  .max(MAX_QUESTION_CHARACTERS, `is longer than ${MAX_QUESTION_CHARACTERS} characters; shorten it`);
export const Version = z.string().optional().describe("The version that you saw. Another one is a conflict.");
export const GoldenEdit = z.object({ question: Question.optional(), answer: RightAnswer.optional(), version: Version });
type GoldenEdit = z.output<typeof GoldenEdit>;

export const NewGolden = z.object({
  mailbox: z.string(),
  question: Question,
  answer: RightAnswer.nullable().describe("Null if the mailbox has no answer."),
  mails: z
    .array(z.string())
    .max(MAX_MAILS, `may be at most ${MAX_MAILS}`)
    .default([])
    .describe("The ids of the mails that the answer needs."),
});
type NewGolden = z.output<typeof NewGolden>;

export const Support = z.object({ supported: z.boolean(), sources: z.array(SearchResult) });
export type Support = z.output<typeof Support>;

const supportOf = async (archive: Archive, golden: GoldenQuestion, mails: Message[]): Promise<Support> => ({
  supported: await isSupported(archive, golden, mails),
  sources: passagesOf(golden.question, golden.answer ?? null, mails),
});

/** `scope` is the one mailbox that the question is put to. Picking a mail takes a grant, as any other read does. */
async function drafted(db: Database, scope: Scope, { mails: ids, ...wording }: NewGolden) {
  if (Boolean(wording.answer) !== ids.length > 0)
    throw new PostbagError("invalid", "Give both an answer and the mail that holds it, or neither.");
  const messages = await Promise.all([...new Set(ids)].map((id) => findMessage(db, scope, id)));
  const sources = messages.map(({ headerId }) => [headerId]);
  return { question: { id: `written-${randomUUID().slice(0, 13)}`, ...wording, sources }, messages };
}

export async function checkNewGolden(archive: Archive, scope: Scope, input: NewGolden): Promise<Support> {
  const { question, messages } = await drafted(archive.db, scope, input);
  return supportOf(archive, question, messages);
}

/** Returns the new question's id. */
export function writeGolden(db: Database, scope: Scope, input: NewGolden): Promise<string> {
  return transact(db, async (db) => {
    const draft = await drafted(db, scope, input);
    await addGolden(db, { ...draft, mailboxId: scope.mailboxIds[0] as number, origin: "written" });
    return draft.question.id;
  });
}

async function readable(db: Database, viewer: ReviewAccess, id: string) {
  const row = await findRow(db, "golden_questions", { id });
  if (!row) throw new PostbagError("not_found", "There is no golden question with this id.");
  viewer.require(textSourceOf(row.mailbox_id));
  return row;
}

function reworded(record: string, { question, answer, version }: GoldenEdit): GoldenQuestion {
  requireVersion("golden question", digestOf(record), version);
  const golden: GoldenQuestion = JSON.parse(record);
  if (answer && !golden.answer)
    throw new PostbagError("invalid", "This question is unanswerable, and has no mail that could bear an answer out.");
  // `must` describes the old answer.
  const changed = answer && answer !== golden.answer && { answer, must: undefined };
  return { ...golden, question: question ?? golden.question, ...changed };
}

export async function checkGoldenEdit(archive: Archive, viewer: ReviewAccess, id: string, edit: GoldenEdit) {
  const { record, mailbox_id } = await readable(archive.db, viewer, id);
  const golden = reworded(record, edit);
  const mails = await mailsOf(archive.db, mailbox_id, golden);
  return (await viewer.text(textSourceOf(mailbox_id), () => supportOf(archive, golden, mails))) as Support;
}

export function editGolden(db: Database, viewer: ReviewAccess, id: string, edit: GoldenEdit): Promise<void> {
  return transact(db, async (db) => {
    const before = (await readable(db, viewer, id)).record;
    const record = JSON.stringify(reworded(before, edit));
    if (record !== before) await updateRows(db, "golden_questions", { id }, { record, edited: 1 });
  });
}

export async function setGoldenRejected(db: Database, viewer: ReviewAccess, id: string, rejected: boolean) {
  await readable(db, viewer, id);
  await updateRows(db, "golden_questions", { id }, { rejected: Number(rejected) });
}
