// What the wording of a question says about it.
import { termsOf } from "../../indexer/text/terms.ts";
import { QUESTION_WORD } from "../evidence/question-parts.ts";

const COURTESY =
  /^(?:\W*(?:thanks?(?: you)?|thx|ty|cheers|ok(?:ay)?|great|perfect|cool|nice|awesome|got it|many|a lot|so much|very much|that helps|vielen|danke?|merci|gracias|grazie))+\W*$|^[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{M}\s!.]+$/iu;
const GREETING = /^\W*(hi|hello|hey|good (morning|afternoon|evening)|hallo|bonjour|hola)( there| postbag)?\W*$/i;
const JOINS_ON = /^\W*(and|but|also|so|then|what about|how about)\b/i;
const POINTS_BACK = /\b(it|its|that|this one|they|them|their|he|him|his|she|her|there|those|these)\b/i;
const NAME = /(?<=\s)\p{Lu}[\p{L}&]/u;
const OPENS_WITH_VERB = /^\W*(?:and )?(?:am|is|are|was|were|do|does|did|has|have|had|can|could|will|would|should)\b/i;
const OPEN_ENDED = new RegExp(String.raw`\b(?:${QUESTION_WORD}|or\b)`, "i");

/** The reply to a message that is no question, such as "thanks!". */
export function courtesyReply(text: string): string | undefined {
  if (GREETING.test(text)) return "Hello! Ask me a question about your mail.";
  return text.length < 60 && COURTESY.test(text) ? "You're welcome." : undefined;
}

/** "And who signed it?" needs the question before it. A question that names its own subject does not. */
export function leansOnContext(question: string): boolean {
  const { length } = termsOf(question);
  const hasName = NAME.test(question);
  return (
    JOINS_ON.test(question) || length <= (hasName ? 1 : 2) || (POINTS_BACK.test(question) && (length <= 3 || !hasName))
  );
}

/** "Did Kay sign?" is answered by yes or no, and "Did Kay say when she signs?" is not. */
export const asksYesOrNo = (question: string): boolean => OPENS_WITH_VERB.test(question) && !OPEN_ENDED.test(question);
