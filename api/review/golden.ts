// Golden questions as a reviewer finds and reads them.
import * as z from "zod";
import type { Database } from "../../core/database.ts";
import { SearchResult } from "../../core/mail-schemas.ts";
import { MAX_QUESTION_CHARACTERS } from "../../core/schemas.ts";
import { pacer } from "../../indexer/retrieval/pacing.ts";
import { isSupported, mailsOf } from "../../trainer/evaluation/golden/support.ts";
import { GoldenQuestion } from "../../trainer/evaluation/questions.ts";
import { latestRequest } from "../../trainer/requests.ts";
import { digestOf } from "../../trainer/versions.ts";
import { Page, type ReviewAccess, type TextSource } from "./access.ts";
import { passagesOf } from "./passages.ts";

export const GoldenRow = z.object({
  id: z.string(),
  mailbox: z.string(),
  split: z.string(),
  origin: z.string(),
  edited: z.boolean(),
  rejected: z.boolean(),
  missed: z.boolean().describe("The last checkup that was asked for did not get it right."),
  text: z
    .object({
      question: z.string(),
      answer: z.string().nullable(),
      askedOn: z.string().nullable().describe("Its `query_date`. Mail from this day on is hidden."),
      sources: z.array(SearchResult),
      supported: z.boolean().describe("Whether the words of its mail support the answer."),
      record: GoldenQuestion.describe("The question as a file holds it, which can be uploaded again."),
      version: z.string().describe("For an edit to name."),
    })
    .nullable()
    .describe("Null unless you may read its mailbox."),
});
export type GoldenRow = z.output<typeof GoldenRow>;

export const GoldenSearch = Page.extend({
  q: z.string().max(MAX_QUESTION_CHARACTERS).optional().describe("Words in the question, its answer or its id."),
  mailbox: z.string().optional(),
  split: z.enum(["train", "validation", "test"]).optional(),
  only: z
    .enum(["generated", "imported", "written", "edited", "missed", "rejected"])
    .optional()
    .describe("Rejected questions are listed only when asked for."),
});

export const textSourceOf = (mailboxId: number): TextSource => ({ mailboxIds: [mailboxId], isTraining: true });

const folded = (text: string): string => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function hasWords(record: string, words: string[]): boolean {
  const { id, question, answer }: GoldenQuestion = JSON.parse(record);
  const text = folded(`${id} ${question} ${answer ?? ""}`);
  return words.every((word) => text.includes(word));
}

async function textOf(db: Database, mailboxId: number, record: string): Promise<GoldenRow["text"]> {
  const golden: GoldenQuestion = JSON.parse(record);
  const { question, answer = null, query_date: askedOn = null } = golden;
  const mails = await mailsOf(db, mailboxId, golden);
  const sources = passagesOf(question, answer, mails);
  const supported = await isSupported({ db }, golden, mails);
  return { question, answer, askedOn, sources, supported, record: golden, version: digestOf(record) };
}

export async function listGoldenRows(
  db: Database,
  viewer: ReviewAccess,
  { q = "", mailbox, split, only, limit, offset }: z.output<typeof GoldenSearch>,
): Promise<GoldenRow[]> {
  let query = db
    .selectFrom("golden_questions")
    .innerJoin("mailboxes", "mailboxes.id", "mailbox_id")
    .selectAll("golden_questions")
    .select("name as mailbox")
    .where("rejected", "=", Number(only === "rejected"))
    .orderBy("golden_questions.id");
  if (mailbox) query = query.where("name", "=", mailbox.normalize());
  if (split) query = query.where("split", "=", split);
  if (only === "edited") query = query.where("edited", "=", 1);
  if (only === "generated" || only === "imported" || only === "written") query = query.where("origin", "=", only);

  const right = (await latestRequest(db, "checkup"))?.result?.right ?? {};
  const words = folded(q).split(/\s+/).filter(Boolean);
  // Only text that the viewer may read is searched, or a match would give hidden text away.
  const rows = (await query.execute())
    .filter(({ id }) => only !== "missed" || right[id] === false)
    .filter((row) => !words.length || (viewer.mayRead(textSourceOf(row.mailbox_id)) && hasWords(row.record, words)));

  const listed: GoldenRow[] = [];
  const pause = pacer();
  for (const { record, mailbox_id, edited, rejected, ...row } of rows.slice(offset, offset + limit)) {
    const text = await viewer.text(textSourceOf(mailbox_id), () => textOf(db, mailbox_id, record));
    listed.push({ ...row, edited: edited === 1, rejected: rejected === 1, missed: right[row.id] === false, text });
    await pause();
  }
  return listed;
}
