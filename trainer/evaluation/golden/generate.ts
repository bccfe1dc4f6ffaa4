import { createHash } from "node:crypto";
import { sql } from "kysely";
import { type Database, transact } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import type { JobKind } from "../../../core/queues.ts";
import { askerOf } from "../../../core/scope.ts";
import { insertMissing } from "../../../core/statements.ts";
import { DAY_MS } from "../../../core/time.ts";
import { ownersOf } from "../../../indexer/directory/people.ts";
import { listMailboxes, type MailboxSummary } from "../../../indexer/mailboxes.ts";
import { type Message, messageFromRow } from "../../../indexer/message.ts";
import { threadOf } from "../../../indexer/retrieval/reading/threads.ts";
import { type Archive, search } from "../../../indexer/retrieval/search/search.ts";
import type { Completion, CompletionRequest } from "../../../models/client.ts";
import { hashToUnit } from "../../statistics.ts";
import { FILTERS } from "./filters.ts";
import { type MadeQuestion, questionsFromHeaders } from "./from-headers.ts";
import { addGolden, listGolden } from "./store.ts";
import { answerFrom, batchSizeFor, type Draft, draftQuestions, type Teacher } from "./teacher.ts";

const MIN_MAIL_CHARACTERS = 60;
const MAX_DAYS_UNTIL_ASKED = 60;
const UNANSWERABLE_SHARE = 0.2;
const RIVAL_MAILS = 5;
const MAX_THREAD_MAILS = 8;
const TOKENS_PER_QUESTION = 5000;
/** Questions from headers have only three wordings. A set made mostly of them would train and gate a model on those alone. */
const FROM_HEADERS_PER_KEPT = 0.5;

interface Batch {
  archive: Archive;
  teacher: Teacher;
  mailboxId: number;
  mails: Message[];
  /** The mailbox's questions so far. */
  earlier: string[];
}

/** The run ends at whichever is reached first, once the batch in hand is done. */
export interface Budget {
  questions: number;
  tokens: number;
}

/** The same share of tokens as in the standard budget of `golden generate`. */
export const budgetFor = (questions: number): Budget => ({ questions, tokens: questions * TOKENS_PER_QUESTION });

export interface GenerationReport {
  mails: number;
  tokens: number;
  drafted: number;
  /** By filter. */
  dropped: Record<string, number>;
  unreadableReplies: number;
  /** Of the drafts. */
  kept: number;
  fromHeaders: number;
  unanswerable: number;
  stoppedBy: "questions" | "tokens" | "no more mail";
}

export const GENERATION: JobKind<Budget, GenerationReport> = {
  queue: "golden",
  cure: "Run it again to go on from there.",
};

export const NONE_OPTED_IN =
  "No mailbox is opted in to training. Opt one in on the Mailboxes page, or with `postbag mailboxes opt-in NAME`.";

export async function optedInMailboxes(db: Database): Promise<MailboxSummary[]> {
  const mailboxes = (await listMailboxes(db)).filter(({ optedIn }) => optedIn);
  if (mailboxes.length) return mailboxes;
  throw new PostbagError("invalid", NONE_OPTED_IN);
}

/** The mails that are worth a question, and that the teacher has not been shown. */
export const untaughtMail = (db: Database, mailboxIds: number[]) =>
  db
    .selectFrom("messages")
    .where("mailbox_id", "in", mailboxIds)
    .where("date", "is not", null)
    .where(sql`length(text)`, ">=", MIN_MAIL_CHARACTERS)
    .where("id", "not in", db.selectFrom("taught_messages").select("message_id"));

const dayOf = (moment: number): string => new Date(moment).toISOString().slice(0, 10);

/** A draft as a golden question, and for some facts also as it would be asked before their mail arrived. */
async function questionsFrom(
  { archive, teacher, mailboxId }: Batch,
  draft: Draft,
  thread: Message[] = [],
): Promise<MadeQuestion[]> {
  const { kind, question, answer, sources: messages } = draft;
  const sent = Math.max(...[...messages, ...thread].map(({ date }) => date ?? 0));
  const query_date = dayOf(sent + DAY_MS * (1 + Math.floor(MAX_DAYS_UNTIL_ASKED * hashToUnit(`${sent} ${question}`))));
  const sources = messages.map(({ headerId }) => [headerId]);
  const answerable = { question: { kind, query_date, question, answer, sources }, messages };
  if (kind !== "lookup" || hashToUnit(question) >= UNANSWERABLE_SHARE) return [answerable];

  const { hits } = await search(archive, askerOf([mailboxId], "UTC", dayOf(sent)), { text: question });
  const rivals = hits.slice(0, Math.min(RIVAL_MAILS, batchSizeFor(teacher))).map(({ message }) => message);
  if (rivals.length && (await answerFrom(archive.db, teacher, rivals, question)) !== null) return [answerable];
  return [
    answerable,
    { question: { kind: "unanswerable", query_date: dayOf(sent), question, answer: null, sources: [] }, messages },
  ];
}

/** The thread of the first of these mails that has one short enough for the teacher to read whole. */
async function threadAmong(db: Database, mails: Message[], maxMails: number): Promise<Message[] | undefined> {
  for (const mail of mails) {
    const thread = await threadOf(db, { mailboxIds: [mail.mailboxId] }, mail);
    if (thread.length > 1 && thread.length <= maxMails) return thread;
  }
  return undefined;
}

/** The questions that the teacher writes about a batch, or about one thread in it, and that pass the filters. */
async function askTeacher(batch: Batch, report: GenerationReport, thread?: Message[]): Promise<MadeQuestion[]> {
  const { archive, teacher, mails, earlier } = batch;
  const { db } = archive;
  async function isDropped(draft: Draft): Promise<boolean> {
    for (const { name, drops } of FILTERS) {
      if (!(await drops(draft, { db, teacher, earlier, thread }))) continue;
      report.dropped[name] = (report.dropped[name] ?? 0) + 1;
      return true;
    }
    return false;
  }
  const drafts = await draftQuestions(db, teacher, thread ?? mails, !!thread);
  if (!drafts) report.unreadableReplies++;
  const made: MadeQuestion[] = [];
  for (const draft of drafts ?? []) {
    report.drafted++;
    if (await isDropped(draft)) continue;
    report.kept++;
    earlier.push(draft.question);
    made.push(...(await questionsFrom(batch, draft, thread)));
  }
  return made;
}

/** The questions from the headers of the first mail in the batch that gives new ones. */
async function askHeaders({ archive: { db }, mailboxId, mails, earlier }: Batch): Promise<MadeQuestion[]> {
  const owners = await ownersOf(db, { mailboxIds: [mailboxId] });
  for (const mail of mails) {
    const made = await questionsFromHeaders(db, mail, owners);
    if (made.length && !made.some(({ question }) => earlier.includes(question.question))) return made;
  }
  return [];
}

/** Questions are stored with the note that their mails are done, so a killed run loses one batch at most. */
async function teachBatch(batch: Batch, mailbox: string, report: GenerationReport): Promise<void> {
  const { archive, teacher, mailboxId, mails } = batch;
  const { db } = archive;
  const thread = await threadAmong(db, mails, Math.min(MAX_THREAD_MAILS, batchSizeFor(teacher)));
  const made = [...(await askTeacher(batch, report)), ...(thread ? await askTeacher(batch, report, thread) : [])];
  const fromHeaders = report.fromHeaders < FROM_HEADERS_PER_KEPT * report.kept ? await askHeaders(batch) : [];
  made.push(...fromHeaders);
  report.mails += mails.length;
  report.fromHeaders += fromHeaders.filter(({ question }) => question.answer).length;
  report.unanswerable += made.filter(({ question }) => !question.answer).length;

  await transact(db, async (db) => {
    for (const { question, messages } of made) {
      const hash = createHash("sha256").update(`${messages[0]?.id} ${question.question}`).digest("hex");
      const id = `generated-${hash.slice(0, 12)}${question.answer ? "" : "-early"}`;
      const golden = { id, mailbox, ...question };
      await addGolden(db, { question: golden, messages, mailboxId, origin: "generated" });
    }
    const taught = mails.map(({ id }) => ({ message_id: id }));
    await insertMissing(db, "taught_messages", taught);
  });
}

function countingTokens({ model, contextTokens }: Teacher, report: GenerationReport): Teacher {
  async function complete(request: CompletionRequest): Promise<Completion> {
    const completion = await model.complete(request);
    report.tokens += completion.promptTokens + completion.completionTokens;
    return completion;
  }
  return { model: { ...model, complete }, contextTokens };
}

/** Takes the opted-in mailboxes in turn, a batch from each. Consent is read again before every batch. */
export async function generateGolden(
  archive: Archive,
  teacher: Teacher,
  budget: Budget,
  onProgress: (kept: number) => Promise<void>,
): Promise<GenerationReport> {
  const dropped = Object.fromEntries(FILTERS.map(({ name }) => [name, 0]));
  const report: GenerationReport = {
    mails: 0,
    tokens: 0,
    drafted: 0,
    dropped,
    unreadableReplies: 0,
    kept: 0,
    fromHeaders: 0,
    unanswerable: 0,
    stoppedBy: "no more mail",
  };
  const exhausted = new Set<number>();
  for (let turn = 0; ; turn++) {
    if (report.kept + report.fromHeaders >= budget.questions) return { ...report, stoppedBy: "questions" };
    if (report.tokens >= budget.tokens) return { ...report, stoppedBy: "tokens" };
    const mailboxes = (await optedInMailboxes(archive.db)).filter(({ id }) => !exhausted.has(id));
    const mailbox = mailboxes[turn % mailboxes.length];
    if (!mailbox) return report;
    // Ids are hashes, so their order is a fair sample of a mailbox.
    const next = untaughtMail(archive.db, [mailbox.id]).selectAll().orderBy("id").limit(batchSizeFor(teacher));
    const mails = (await next.execute()).map(messageFromRow);
    if (mails.length) {
      const earlier = (await listGolden(archive.db, { mailboxId: mailbox.id })).map(({ question }) => question);
      const batch = { archive, teacher: countingTokens(teacher, report), mailboxId: mailbox.id, mails, earlier };
      await teachBatch(batch, mailbox.name, report);
    } else exhausted.add(mailbox.id);
    await onProgress(report.kept + report.fromHeaders);
  }
}
