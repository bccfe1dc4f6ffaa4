import type { Database } from "../../../core/database.ts";
import { Question } from "../../../core/schemas.ts";
import type { Message } from "../../../indexer/message.ts";
import { termsOf } from "../../../indexer/text/terms.ts";
import { isCorrect } from "../judge/judge.ts";
import { countWords, holdsPhrases } from "../judge/match.ts";
import { chatJudgeModel } from "../judge/models.ts";
import { isSupported } from "./support.ts";
import { answerFrom, type Draft, type Teacher } from "./teacher.ts";

const MIN_QUESTION_TERMS = 3;
const MAX_ANSWER_WORDS = 30;
const DUPLICATE_OVERLAP = 0.7;

export interface FilterContext {
  db: Database;
  teacher: Teacher;
  /** The mailbox's questions so far. */
  earlier: string[];
  /** The thread that the draft was written about, if it was. */
  thread: Message[] | undefined;
}

interface Filter {
  name: string;
  drops(draft: Draft, context: FilterContext): boolean | Promise<boolean>;
}

function overlap(a: string, b: string): number {
  const [first, second] = [new Set(termsOf(a)), new Set(termsOf(b))];
  return [...first].filter((term) => second.has(term)).length / new Set([...first, ...second]).size;
}

/** A draft is counted under the first filter that drops it. */
export const FILTERS: Filter[] = [
  {
    name: "unnatural",
    drops: ({ question, answer }) =>
      !Question.safeParse(question).success ||
      new Set(termsOf(question)).size < MIN_QUESTION_TERMS ||
      !answer ||
      countWords(answer) > MAX_ANSWER_WORDS,
  },
  { name: "givenAway", drops: ({ question, answer }) => holdsPhrases([[answer]], question) },
  {
    name: "unsupported",
    drops: async (draft, context) =>
      draft.sources.length < (["list", "hop"].includes(draft.kind) ? 2 : 1) ||
      !(await isSupported(context, draft, draft.sources)),
  },
  {
    name: "duplicate",
    drops: ({ question }, { earlier }) => earlier.some((other) => overlap(question, other) >= DUPLICATE_OVERLAP),
  },
  {
    // Round-trip consistency. It comes last because it costs calls of the teacher.
    name: "notAnsweredAgain",
    async drops({ question, answer, sources }, { db, teacher, thread }) {
      const again = await answerFrom(db, teacher, thread ?? sources, question);
      return !again || !(await isCorrect({ db, reader: chatJudgeModel(teacher.model) }, question, answer, again));
    },
  },
];
