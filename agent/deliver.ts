// What the asker gets: the verified answer with a passage of each source, or "I don't know" with the closest mails.
import type { Source } from "../core/schemas.ts";
import { analyse } from "../indexer/retrieval/ranking/analysis.ts";
import { bestPassages } from "../indexer/retrieval/ranking/passages.ts";
import { resultOf } from "../indexer/retrieval/search/result.ts";
import { termsOf } from "../indexer/text/terms.ts";
import type { Delivered } from "./episode.ts";
import { inUsualWording, isUnknown, marksIn, pointsCiting, renumberMarks, UNKNOWN, withoutMarks } from "./reply.ts";
import { type ShownMail, shownTextOf } from "./retrieved-context.ts";
import { disarm } from "./verify/links.ts";
import { evidentSources, type Grounds } from "./verify/verify.ts";

const CLOSEST_MAILS = 3;
/** What a term counts in choosing a passage, beside 1 for a term of the question. */
const WEIGHT = { ofPoint: 3, figureOfPoint: 6 };

/** The passage that bears a point out best, among those that the model saw. It lies within one attachment or quotation. */
function sourceOf({ message, texts, cautions }: ShownMail, question: string, point = ""): Source {
  const weights = new Map([
    ...termsOf(question).map((term) => [term, 1] as const),
    ...termsOf(point).map((term) => [term, /\d/.test(term) ? WEIGHT.figureOfPoint : WEIGHT.ofPoint] as const),
  ]);
  const analysis = analyse(message);
  const shownText = texts.join("\n");
  const shown = analysis.sentences.filter(({ text, isHeading }) => !isHeading && shownText.includes(text));
  const sentences = shown.length ? shown : analysis.sentences;
  const [best] = [...new Set(sentences.map(({ part }) => part))]
    .map((part) => ({ subject: [], header: [], sentences: sentences.filter((sentence) => sentence.part === part) }))
    .map((part) => bestPassages({ ...analysis, ...part }, weights, 1)[0])
    .sort((a, b) => b.coverage - a.coverage);
  return { ...resultOf(message, best?.text ?? "", weights), ...(cautions.length > 0 && { cautions }) };
}

/** No answer. `closest` are the ids of the mails that match the question best. */
export function withoutAnswer(
  { retrievedContext, question }: Grounds,
  closest: string[],
  sentence = `${UNKNOWN}.`,
): Delivered {
  const mails = closest.flatMap((id) => retrievedContext.byId(id) ?? []).slice(0, CLOSEST_MAILS);
  return { status: "unknown", answer: sentence, sources: mails.map((mail) => sourceOf(mail, question)) };
}

/** A reply that has been verified. Its marks get the numbers of its sources, and are left out if it has only one. */
export function deliver(reply: string, grounds: Grounds, closest: string[], maxSources: number): Delivered {
  const { retrievedContext, question } = grounds;
  const cited = marksIn(reply).flatMap((handle) => retrievedContext.byHandle(handle) ?? []);
  const mails = [...cited, ...evidentSources(withoutMarks(reply), cited, grounds)].slice(0, maxSources);
  const trusted = mails.filter(({ cautions }) => !cautions.length).map(shownTextOf);
  const numbered = renumberMarks(reply, (handle) =>
    mails.length > 1 ? mails.findIndex((mail) => mail.handle === handle) + 1 : undefined,
  );
  const answer = disarm(numbered, trusted.join("\n")).trim();
  const sources = mails.map((mail) =>
    sourceOf(mail, question, pointsCiting(reply, mail.handle).join(" ") || withoutMarks(reply)),
  );
  if (!isUnknown(reply)) return { status: "answered", answer, sources };
  const unknown = withoutAnswer(grounds, closest, inUsualWording(answer));
  return cited.length ? { ...unknown, sources } : unknown;
}
