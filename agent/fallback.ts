import { NoAnswer } from "../core/errors.ts";
import { SearchOptions, searchPage } from "../indexer/retrieval/search/page.ts";
import type { Archive } from "../indexer/retrieval/search/search.ts";
import { ModelDown } from "../models/failures.ts";
import type { AgentRequest } from "./request.ts";

const CLOSEST = SearchOptions.parse({ limit: 3 });

/** With the model server down, the error brings the mails that match best, so that the person is not left empty-handed. */
export function orClosestMails<Result>(
  archive: Archive,
  { question, asker, signal }: AgentRequest,
  answer: () => Promise<Result>,
): Promise<Result> {
  return answer().catch(async (error) => {
    if (!(error instanceof ModelDown)) throw error;
    throw new NoAnswer(error.message, (await searchPage(archive, asker, question, { ...CLOSEST, signal })).results);
  });
}
