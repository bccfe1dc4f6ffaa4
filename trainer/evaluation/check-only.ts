import { showExcerpts } from "../../agent/evidence/layout.ts";
import { RetrievedContext } from "../../agent/retrieved-context.ts";
import { verify } from "../../agent/verify/verify.ts";
import type { Database } from "../../core/database.ts";
import { selfOf } from "../../indexer/directory/people.ts";
import { type Message, messageFromRow, messagesInScope } from "../../indexer/message.ts";
import { analyse } from "../../indexer/retrieval/ranking/analysis.ts";
import { textWithFileNames } from "../../indexer/retrieval/reading/pages.ts";
import type { PosedQuestion } from "./questions.ts";

/** One mail for each list of copies: the first that the asker has. */
async function loadSources(db: Database, { asker, sources }: PosedQuestion): Promise<Message[]> {
  async function firstOf(copies: string[]): Promise<Message[]> {
    for (const id of copies) {
      const ids = db
        .selectFrom("header_ids")
        .select("message_id")
        .where("header_id", "in", [id, `<${id}>`]);
      const row = await messagesInScope(db, asker.scope).selectAll().where("id", "in", ids).executeTakeFirst();
      if (row) return [messageFromRow(row)];
    }
    return [];
  }
  return (await Promise.all((sources ?? []).map(firstOf))).flat();
}

/**
 * Verifies a question's golden answer and its wrong twin, as if
 * a trained model had read the sources whole and cited them all. `wrongPasses` is missing where there is no twin.
 */
export async function checkOnly(
  db: Database,
  posed: PosedQuestion,
): Promise<{ passes: boolean; wrongPasses?: boolean }> {
  const { question, asker, answer, wrong, history } = posed;
  const retrievedContext = new RetrievedContext(asker.now.zone.name, await selfOf(db, asker));
  for (const message of await loadSources(db, posed)) {
    const text = textWithFileNames(analyse(message).sentences);
    await showExcerpts({ archive: { db }, asker, retrievedContext }, [{ message, text }], message.id);
  }
  retrievedContext.facts.push(question, retrievedContext.owner?.name ?? "", ...(history ?? []).flatMap(Object.values));
  const passes = (text: string): boolean =>
    !verify(text, { retrievedContext, question, year: asker.now.year, trained: true });
  return { passes: Boolean(answer && passes(answer)), ...(wrong && { wrongPasses: passes(wrong) }) };
}
