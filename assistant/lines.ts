import type { BriefMail } from "../core/assistant-schemas.ts";
import type { Database } from "../core/database.ts";
import { formatCorrespondent, type Message } from "../indexer/message.ts";
import { analyse } from "../indexer/retrieval/ranking/analysis.ts";
import { bestPassages } from "../indexer/retrieval/ranking/passages.ts";
import { cautionsOf } from "../indexer/retrieval/reading/cautions.ts";
import { resultOf } from "../indexer/retrieval/search/result.ts";

const MAX_RECIPIENTS = 3;

/** A mail in a brief or among matches. Its passage is in the writer's own words, unless more of `terms` stand elsewhere. */
export async function lineOf(db: Database, message: Message, terms: string[] = []): Promise<BriefMail> {
  const [analysis, weights] = [analyse(message), new Map(terms.map((term) => [term, 1]))];
  const sentences = analysis.sentences.filter(({ quoted, file, isHeading }) => !quoted && !file && !isHeading);
  const [[own], [any]] = [bestPassages({ ...analysis, sentences }, weights, 1), bestPassages(analysis, weights, 1)];
  const cautions = await cautionsOf(db, { mailboxIds: [message.mailboxId] }, message);
  return {
    ...resultOf(message, (own.text && own.coverage >= any.coverage ? own : any).text, weights),
    to: message.to.slice(0, MAX_RECIPIENTS).map(formatCorrespondent),
    ...(cautions.length > 0 && { cautions }),
  };
}
