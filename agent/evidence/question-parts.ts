import { termsOf } from "../../indexer/text/terms.ts";

const MAX_PARTS = 3;
/** A part with fewer terms is not worth a search of its own. */
const MIN_TERMS = 3;
const QUESTION_WORD = String.raw`(?:(?:at|by|for|from|in|on|to|until|with) )?(?:who|whom|whose|what|when|where|which|why|how)\b`;
const NEXT_PART = new RegExp(`(?:,? and|[?;](?: if (?:not|so),?)?) (?=${QUESTION_WORD})`, "i");

/** The two parts of "Who sent the lease, and when is it due?". Each gets the topic of an opening such as "The move:". */
export function partsOfQuestion(question: string): string[] {
  const [, topic = "", asked = question] = question.match(/^([^:]{3,80}):\s(.+)$/s) ?? [];
  const parts = asked.split(NEXT_PART).slice(0, MAX_PARTS);
  if (parts.length === 1) return [];
  return parts.filter((part) => termsOf(part).length >= MIN_TERMS).map((part) => `${topic} ${part}`.trim());
}
