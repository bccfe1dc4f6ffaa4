// The flow of a conversation, whatever the platform.
import { PostbagError } from "../core/errors.ts";
import type { Logger } from "../core/log.ts";
import { parse } from "../core/parse.ts";
import { type Answer, type Feedback, Question } from "../core/schemas.ts";
import { type ApiAddress, ApiClient } from "./api-client.ts";

/** Outside a thread, a question can only follow a recent one. */
const FOLLOW_UP_SECONDS = 30 * 60;

export interface Sender {
  /** Verified by the platform. */
  email: string;
  timeZone: string | undefined;
}

export interface Notice {
  notice: string;
}

/** One message of the bot's, which is posted and then edited. */
export interface Reply {
  /** Returns the message's key. */
  show(content: Notice | Answer): Promise<string>;
}

export interface IncomingQuestion {
  /** Names this message across deliveries. Keys are the platform's to choose. */
  key: string;
  /** The key of the first message of its thread, if it is in one. */
  threadKey: string | undefined;
  channelKey: string;
  text: string;
  /** Throws for someone whom the platform does not vouch for. */
  sender(): Promise<Sender>;
  reply: Reply;
}

export interface IncomingVote {
  /** The key of the message that was voted on. */
  key: string;
  vote: Feedback["vote"];
  takenBack: boolean;
  sender(): Promise<Sender>;
}

export interface Conversations {
  answer(question: IncomingQuestion): Promise<void>;
  vote(vote: IncomingVote): Promise<void>;
}

export function createConversations(address: ApiAddress, log: Logger): Conversations {
  async function answer({ key, threadKey, channelKey, text, sender, reply }: IncomingQuestion): Promise<void> {
    const { email, timeZone } = await sender();
    const api = new ApiClient(address, email);
    if (!(await api.claim(key))) return;
    const replyKey = await reply.show({ notice: "Looking through your mail…" });

    // A thread may start at a question or at an answer, and goes on from its own last answer.
    const follows = threadKey
      ? ((await api.linkedAnswer(`thread:${threadKey}`)) ?? (await api.linkedAnswer(threadKey)))
      : await api.linkedAnswer(channelKey, FOLLOW_UP_SECONDS);
    const answer = await api.ask({ question: parse(Question, text, "Your question"), follows, timeZone });
    // Linked before it is shown, so that the quickest thumb finds it.
    for (const each of [replyKey, key, threadKey ? `thread:${threadKey}` : channelKey]) await api.link(each, answer.id);
    await reply.show(answer);
  }

  async function vote({ key, vote, takenBack, sender }: IncomingVote): Promise<void> {
    const api = new ApiClient(address, (await sender()).email);
    const answerId = await api.linkedAnswer(key);
    if (answerId) await (takenBack ? api.takeBack(answerId, vote) : api.vote(answerId, { vote }));
  }

  // A change of mind is two events, and they must reach the API in the order that they came.
  const votesUnderWay = new Map<string, Promise<void>>();

  return {
    answer: (question) =>
      answer(question).catch(async (error) => {
        if (!(error instanceof PostbagError)) log.error({ cause: error.message }, "question failed");
        const notice =
          error instanceof PostbagError
            ? error.message
            : "Something went wrong. An admin can find the cause in the bot's log.";
        await question.reply.show({ notice });
      }),
    async vote(incoming) {
      const turn = (votesUnderWay.get(incoming.key) ?? Promise.resolve())
        .then(() => vote(incoming))
        .catch((error) => log.warn({ cause: error.message }, "vote not stored"));
      votesUnderWay.set(incoming.key, turn);
      await turn;
      if (votesUnderWay.get(incoming.key) === turn) votesUnderWay.delete(incoming.key);
    },
  };
}
