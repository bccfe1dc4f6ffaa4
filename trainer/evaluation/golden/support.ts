// Whether a golden answer is borne out by the mails that are given as its sources.
import { checkAgainstMail } from "../../../agent/small-model/reading/whole-mail.ts";
import type { Database } from "../../../core/database.ts";
import { askerOf } from "../../../core/scope.ts";
import { ownersOf } from "../../../indexer/directory/people.ts";
import type { Message } from "../../../indexer/message.ts";
import type { Archive } from "../../../indexer/retrieval/search/search.ts";
import type { GoldenQuestion } from "../questions.ts";
import { sourcesOf } from "./store.ts";

/** A yes, a no or a count is worked out from the mails, so it need not stand in their text. */
const WORKED_OUT_KINDS = ["yesno", "about"];

type Wording = Omit<GoldenQuestion, "id" | "mailbox">;

/** One copy of each mail that a question needs. */
export const mailsOf = async (db: Database, mailboxId: number, golden: GoldenQuestion): Promise<Message[]> =>
  (await sourcesOf(db, mailboxId, golden)).flatMap((copies) => copies.slice(0, 1));

/** Without encoders the reading rules go by words alone, which is quick enough for a list. */
export async function isSupported(
  archive: Omit<Archive, "engine">,
  { question, answer, kind = "", history, query_date }: Wording,
  mails: Message[],
): Promise<boolean> {
  if (!answer || WORKED_OUT_KINDS.includes(kind)) return true;
  const { scope, now } = askerOf([...new Set(mails.map(({ mailboxId }) => mailboxId))], "UTC", query_date ?? undefined);
  const owners = await ownersOf(archive.db, scope);
  const context = { archive, question, history: history ?? [], now, owners };
  return (await checkAgainstMail(context, answer, mails)).passes;
}
