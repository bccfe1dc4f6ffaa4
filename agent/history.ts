// The conversation so far, as chat messages. The sources of its answers get handles, so that the model can cite them again.
import { loadMessages } from "../indexer/message.ts";
import { cautionsOf } from "../indexer/retrieval/reading/cautions.ts";
import type { ChatMessage } from "../models/client.ts";
import type { Episode, Exchange } from "./episode.ts";
import { earlierEpisodes, isReadable, mailBehind } from "./episodes.ts";
import { oneLine, withoutControlTokens } from "./evidence/layout.ts";
import { estimateTokens } from "./limits.ts";
import { formatMarks, marksIn, renumberMarks, withoutMarks } from "./reply.ts";
import type { ToolContext } from "./tools/tool.ts";

const MAX_EXCHANGES = 6;
const SHARE_OF_WINDOW = 1 / 8;

export interface History {
  /** The earliest comes first. */
  exchanges: Exchange[];
  messages: ChatMessage[];
  /** The ids of the mails behind the last answer that has any. */
  sourceIds: string[];
  /** The ids of every mail whose text the exchanges may hold. */
  carried: string[];
}

type Earlier = Exchange & { episode?: Episode };

/** The last exchange, and as many before it as fit. */
function latestThatFit(all: Earlier[], tokens: number): Earlier[] {
  let room = tokens;
  const start = all.findLastIndex(({ question, answer }, at) => {
    room -= estimateTokens(question + answer);
    return room < 0 && at < all.length - 1;
  });
  return all.slice(start + 1).slice(-MAX_EXCHANGES);
}

/** An earlier answer with today's handles in its marks. */
async function answerWithHandles({ archive, asker, retrievedContext }: ToolContext, episode: Episode): Promise<string> {
  const { status, answer, sources } = episode.delivered;
  const cited = status === "answered" || marksIn(answer).length ? sources : [];
  const ids = cited.map(({ id }) => id);
  for (const message of await loadMessages(archive.db, asker.scope, ids)) {
    const mail = retrievedContext.add({ message, text: cited[ids.indexOf(message.id)]?.passage ?? "" });
    mail.cautions = await cautionsOf(archive.db, asker.scope, message);
  }
  const marked = marksIn(answer).length ? answer : answer + formatMarks(ids.map((_, at) => at + 1));
  return renumberMarks(marked, (number) => retrievedContext.byId(ids[number - 1] ?? "")?.handle);
}

/** `given` is the conversation where it has no episodes. */
export async function historyOf(
  context: ToolContext,
  previous: Episode | undefined,
  given: Exchange[],
): Promise<History> {
  const { archive, asker, retrievedContext, limits } = context;
  // An earlier answer may quote mail that the asker has since lost the right to see.
  const episodes =
    previous && (await isReadable(archive.db, previous, asker.scope))
      ? [...(await earlierEpisodes(archive.db, previous, asker.scope)), previous]
      : [];
  const all = episodes.map((episode) => ({ question: episode.question, answer: episode.delivered.answer, episode }));
  const kept = latestThatFit(all.length ? all : given, SHARE_OF_WINDOW * limits.contextTokens);

  const messages: ChatMessage[] = [];
  for (const { question, answer, episode } of kept) {
    const content = withoutControlTokens(episode ? await answerWithHandles(context, episode) : answer);
    messages.push({ role: "user", content: oneLine(question) }, { role: "assistant", content });
    retrievedContext.facts.push(question, withoutMarks(answer));
  }
  const answered = kept.flatMap(({ episode }) => (episode?.delivered.status === "answered" ? [episode.delivered] : []));
  return {
    exchanges: kept.map(({ question, answer }) => ({ question, answer })),
    messages,
    sourceIds: answered.findLast(({ sources }) => sources.length)?.sources.map(({ id }) => id) ?? [],
    carried: [...new Set(kept.flatMap(({ episode }) => (episode ? mailBehind(episode) : [])))],
  };
}
