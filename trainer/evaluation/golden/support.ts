// Whether a golden answer is borne out by the mails that are given as its sources, as far as code can prove it.
import type { Database } from "../../../core/database.ts";
import type { Message } from "../../../indexer/message.ts";
import { checkOnly } from "../check-only.ts";
import { askerOfGolden, type GoldenQuestion } from "../questions.ts";
import { sourcesOf } from "./store.ts";

/** A count or a sum is worked out from the mails, so it need not stand in their text. */
const WORKED_OUT_KINDS = ["about", "sum"];

/** One copy of each mail that a question needs. */
export const mailsOf = async (db: Database, mailboxId: number, golden: GoldenQuestion): Promise<Message[]> =>
  (await sourcesOf(db, mailboxId, golden)).flatMap((copies) => copies.slice(0, 1));

/** Whether the mails have each name, amount, identifier, address and link of the answer. */
export async function isSupported(
  { db }: { db: Database },
  golden: Omit<GoldenQuestion, "id" | "mailbox" | "sources">,
  mails: Message[],
): Promise<boolean> {
  if (!golden.answer || WORKED_OUT_KINDS.includes(golden.kind ?? "")) return true;
  const mailboxIds = [...new Set(mails.map(({ mailboxId }) => mailboxId))];
  const asker = askerOfGolden(mailboxIds, golden);
  const sources = mails.map(({ headerId }) => [headerId]);
  return (await checkOnly(db, { ...golden, id: "", mailbox: "", wrong: null, sources, asker })).passes;
}
