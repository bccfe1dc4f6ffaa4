// Decides whether mail supports an answer. A small model's answers and generated questions are read here.
import type { DateTime } from "luxon";
import { topicOf } from "../../../indexer/message.ts";
import type { Encoders } from "../../../indexer/retrieval/encoders.ts";
import type { Exchange } from "../../episode.ts";
import { marksIn } from "../../reply.ts";
import type { RetrievedContext, ShownMail } from "../../retrieved-context.ts";
import { asksForCountOfMails, type ShownSearch } from "./arithmetic.ts";
import { type Claim, claimsIn, holds, isFirm, weightOf } from "./claims.ts";
import { type Evidence, evidenceOf } from "./evidence.ts";
import { type ParsedAnswer, parseAnswer } from "./points.ts";
import { type Signals, signalsOf, supportOf } from "./reading.ts";
import { restsOnSearch } from "./searches.ts";
import { checkWords } from "./words.ts";

/** An answer that the mail supports with a lower probability is withheld. */
const MIN_SUPPORT = 0.5;
/** The share of what an answer adds to the question that must be in its sources, unless they entail it. */
const MIN_MATCHED_WORDS = 1 / 3;
const MIN_ENTAILED = 0.5;
/** A bare yes or no needs a mail that has this share of the question's words, and that leans its way by this much. */
const MIN_MATCHED_STATEMENT = 0.5;
const MIN_LEANING = 0.2;
/** A yes or no that gives its reason is refused for its first word only if the mail is this clearly against it. */
const MAX_LEANING_AGAINST = 0.9;
/** The support of an answer in a language that the models cannot read, and of one that rests on a search alone. */
const SUPPORT_BY_WORDS = 0.7;
const SUPPORT_BY_SEARCH = 0.9;
/** These bound the time of a check. A longer answer is refused, and a longer question is cut. */
const MAX_CHARACTERS = 4000;
const MAX_POINTS = 60;

/** Everything that an answer is checked against. */
export interface CheckContext {
  archive: Encoders;
  retrievedContext: RetrievedContext;
  question: string;
  /** The turns before a follow-up, the earliest first. */
  history: Exchange[];
  /** The asker's present, in their time zone. */
  now: DateTime;
  searches?: ShownSearch[];
}

/** `miscited` answers pass, with the mails that do support them. */
type ReadingError = "unshown-source" | "unsupported" | "contradicted" | "miscited" | "empty";

export interface CheckResult {
  /** Whether the answer may be delivered. */
  passes: boolean;
  flaw: ReadingError | null;
  /** The mails that support the answer. There may be none if a search does. */
  sources: ShownMail[];
  /** How well the sources bear the answer out, from 0 to 1. */
  support: number;
  /** What the reading found, where it came to that. */
  signals?: Signals;
}

const refusal = (flaw: ReadingError): CheckResult => ({ passes: false, flaw, sources: [], support: 0 });

/** The shown mails that continue a cited mail's thread. */
function laterThan(cited: Evidence[], shown: Evidence[]): Evidence[] {
  const newest = Math.max(...cited.map(({ mail }) => mail.message.date ?? 0));
  const topics = cited.map(({ mail }) => topicOf(mail.message.subject)).filter(Boolean);
  return shown.filter(
    ({ mail: { message } }) => (message.date ?? 0) > newest && topics.includes(topicOf(message.subject)),
  );
}

/** Why the words of an answer that adds nothing to the question, or that says yes to it, do not do. */
function flawOfEcho(question: string, answer: ParsedAnswer, isBare: boolean, isHeld: (claim: Claim) => boolean) {
  const { polar, text, language } = answer;
  const echoed = claimsIn(polar ? polar.statement : text, language);
  if (isBare && !polar && !(echoed.length && /\bor\b/i.test(question))) return "empty";
  // What only confirms the question, or picks from it, must be in the mail itself.
  const confirmed = echoed.filter((claim) => (isBare ? isFirm(claim) : claim.kind === "figure"));
  if ((polar ? polar.isYes : isBare) && !confirmed.every(isHeld)) return "unsupported";
  return isBare && echoed.filter(isHeld).length < MIN_MATCHED_STATEMENT * echoed.length ? "unsupported" : undefined;
}

/** Checks an answer against these mails: first its words, and then, only if they are there, what it says. */
async function checkAgainst(
  context: CheckContext,
  answer: ParsedAnswer,
  evidence: Evidence[],
  shown: Evidence[],
): Promise<CheckResult> {
  const { archive, question, history, now, searches = [] } = context;
  const { polar, language } = answer;
  const isHeld = (claim: Claim): boolean => evidence.some(({ facts }) => holds(facts, claim));
  const points = answer.points.map(({ text, handles }) => {
    const own = handles.length ? evidence.filter(({ mail }) => handles.includes(mail.handle)) : evidence;
    const words = checkWords(
      { question, answer: answer.text, point: text, evidence: own, searches, now },
      answer.asked,
      language,
    );
    return { text, evidence: own, ...words, unmatched: 1 - (words.supported.length + 1) / (words.added.length + 1) };
  });
  if (!evidence.length || points.some(({ invented }) => invented.length)) return refusal("unsupported");
  const [added, supported] = [points.flatMap(({ added }) => added), points.flatMap(({ supported }) => supported)];
  const isBare = !added.length;
  const flaw = flawOfEcho(question, answer, isBare, isHeld);
  if (flaw) return refusal(flaw);

  const matchesIn = ({ facts }: Evidence): number => supported.filter((claim) => holds(facts, claim)).length;
  const sources = evidence.toSorted((a, b) => matchesIn(b) - matchesIn(a)).map(({ mail }) => mail);
  const isInItsWords = weightOf(supported) >= MIN_MATCHED_WORDS * weightOf(added);
  if (language !== "en") {
    // A translation shares only its names and figures with the mail, and the models read only English.
    const isAnchored = isInItsWords || supported.some(isFirm);
    return isAnchored ? { passes: true, flaw: null, sources, support: SUPPORT_BY_WORDS } : refusal("unsupported");
  }

  const [asked, topic] = [claimsIn(question), claimsIn(history.at(-1)?.question.slice(0, MAX_CHARACTERS) ?? "")];
  const later = laterThan(evidence, shown);
  const { signals, ofPoints } = await signalsOf({
    encoders: archive,
    question,
    asked,
    topic,
    polar,
    points,
    evidence,
    later,
  });
  const isEntailed = ({ entailed = 0 }: Signals = {}): boolean => entailed >= MIN_ENTAILED;
  const { wrongYesOrNo = 0 } = signals;
  const leansItsWay = wrongYesOrNo <= -MIN_LEANING;
  const hasStrayPoint = points.some(
    ({ text, added, supported }, index) =>
      added.length > 1 && !supported.length && !claimsIn(text).some(isHeld) && !isEntailed(ofPoints[index]),
  );
  if (!(isInItsWords || isEntailed(signals) || leansItsWay) || hasStrayPoint)
    return { ...refusal("unsupported"), signals };
  const support = supportOf(signals);
  const isPolarDoubted = polar && (isBare ? !leansItsWay : wrongYesOrNo > MAX_LEANING_AGAINST);
  if (support < MIN_SUPPORT || isPolarDoubted) return { ...refusal("contradicted"), signals };
  return { passes: true, flaw: null, sources, support, signals };
}

/**
 * Small models often copy the right fact and give the wrong number. These are the mails that such an answer may rest
 * on: all that it cites, whichever point it cites them for, or else the one shown mail that holds most of it.
 */
function otherSources(question: string, answer: ParsedAnswer, cited: Evidence[], shown: Evidence[]): Evidence[][] {
  // No other mail can stand in for those that were counted, or for the one that a bare yes or no was read from.
  if (asksForCountOfMails(question) || !answer.text) return [];
  const count = (text: string, { facts }: Evidence): number =>
    claimsIn(text, answer.language).filter((claim) => holds(facts, claim)).length;
  const [best] = shown
    .map((mail) => ({ mail, said: count(answer.text, mail), asked: count(question, mail) }))
    .sort((a, b) => b.said - a.said || b.asked - a.asked);
  const hasMarks = answer.points.some(({ handles }) => handles.length);
  const isAnother = best && (cited.length !== 1 || best.mail !== cited[0]);
  return [...(hasMarks ? [cited] : []), ...(isAnother ? [[best.mail]] : [])];
}

/** Checks an answer against what the model was shown of the mails that it cites, in `handles` or inline. */
export async function checkAnswer(given: CheckContext, text: string, handles: number[]): Promise<CheckResult> {
  if (text.length > MAX_CHARACTERS) return refusal("unsupported");
  const context = { ...given, question: given.question.slice(0, MAX_CHARACTERS) };
  const { retrievedContext, question, history, searches = [] } = context;
  const citations = [...new Set([...handles, ...marksIn(text)])];
  if (!citations.every((handle) => retrievedContext.byHandle(handle))) return refusal("unshown-source");
  const shown = retrievedContext.mails.map((mail) => evidenceOf(retrievedContext, mail));
  const cited = citations.flatMap((handle) => shown[handle - 1] ?? []);

  const earlier = history.map((turn) => `${turn.question}\n${turn.answer}`).join("\n");
  const answer = parseAnswer(question, earlier.slice(-MAX_CHARACTERS), text);
  if (answer.points.length > MAX_POINTS) return refusal("unsupported");

  const asCited = await checkAgainst(context, answer, cited, shown);
  if (asCited.passes || asCited.flaw === "contradicted") return asCited;
  if (restsOnSearch({ ...context, searches }, answer))
    return { passes: true, flaw: null, sources: [], support: SUPPORT_BY_SEARCH };
  const unmarked = { ...answer, points: answer.points.map(({ text }) => ({ text, handles: [] })) };
  for (const evidence of asCited.flaw === "unsupported" ? otherSources(question, answer, cited, shown) : []) {
    const repaired = await checkAgainst(context, unmarked, evidence, shown);
    if (repaired.passes) return { ...repaired, flaw: "miscited" };
  }
  return asCited;
}
