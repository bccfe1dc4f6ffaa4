// The first half of the check, by words alone: are an answer's figures, dates and names in the mail?

import { isOrdinary, type Language } from "../../verify/vocabulary.ts";
import { asksForCountOfMails, isWorkedOut, statesCountOfMails, type Workings } from "./arithmetic.ts";
import { type Claim, claimsIn, factsIn, holds, isFirm } from "./claims.ts";
import { daysIn, WEEKDAYS } from "./days.ts";
import { runsOf } from "./mentions.ts";

const SMALL_COUNT = /^(two|three|four)$/i;
/** Capitalised words that describe a person, a body or a place, and do not tell one from another. */
const TITLE =
  /^(Court|Judge|Chair(man|woman)?|President|Director|Chief|Officer|Company|Corporat(e|ion)|Corp|Inc|Group|Committee|Commission|Board|Department|Division|District|Cent(er|re)|Plant|Project|Pipeline|Room|Building|Hotel|Bank|Street|City|University|Legal|Credit|Tax|Agreement|Section|Phase)$/;
/** A point may have this many facts that are not in the mail as they stand, but are derived from it. */
const MAX_DERIVED = 5;
const MIN_SUPPORTED_BESIDE_WORDING = 2;
/** A shorter name is another name once a letter changes. */
const MIN_MISSPELT_LETTERS = 6;

/** "KC" stands for "Kansas City", and "E. Texas Plant" for "East Texas Plant". */
function isAbbreviated(name: Claim, run: Claim[], isHeld: (claim: Claim) => boolean): boolean {
  const isWritten = (spelling: string): boolean => isHeld({ ...name, spellings: [...factsIn(spelling)] });
  if (run.length < 2) return false;
  const others = run.filter((other) => other !== name);
  const isShortened =
    isOrdinary(name.text) &&
    others.every(isHeld) &&
    name !== run.at(-1) &&
    [1, 3, 4].some((length) => isWritten(name.text.slice(0, length)));
  return isShortened || isWritten(run.map(({ text }) => text[0]).join(""));
}

/** Whether two words differ by one letter that was added, left out or changed. */
function differsByALetter(a: string, b: string): boolean {
  if (Math.abs(a.length - b.length) > 1) return false;
  const at = [...a].findIndex((letter, index) => letter !== b[index]);
  return at < 0 || [a.slice(at + 1), a.slice(at)].some((rest) => rest === b.slice(at + 1) || rest === b.slice(at));
}

/** "Don" is in "Donald", "Penn" in the address "bgpenn", and a mail may misspell "Gossett". */
function isSpeltAlike({ spellings: [name = ""] }: Claim, { evidence }: Workings): boolean {
  const isPartOf = (fact: string): boolean => fact.startsWith(name) || (name.length > 3 && fact.endsWith(name));
  return evidence.some(
    ({ headerFacts, facts }) =>
      (name.length > 2 && [...headerFacts].some(isPartOf)) ||
      (name.length >= MIN_MISSPELT_LETTERS && [...facts].some((fact) => differsByALetter(name, fact))),
  );
}

/** Whether a date in the point falls on this weekday. */
function isWeekdayOfDate({ spellings }: Claim, { point, now }: Workings): boolean {
  return daysIn(point).days.some(({ readings: [reading = ""], year = now.year }) => {
    const [month, day] = reading.split("/").map(Number);
    return WEEKDAYS[now.set({ year, month, day }).weekday - 1] === spellings[0];
  });
}

export interface WordCheck {
  /** The figures, dates and names that nothing supports. */
  invented: Claim[];
  /** What the point adds to the question, and the part of that which is supported. */
  added: Claim[];
  supported: Claim[];
}

/** `asked` are the facts of the question and of the turns before it. */
export function checkWords(workings: Workings, asked: Set<string>, language: Language): WordCheck {
  const { question, answer, point, evidence } = workings;
  const claims = claimsIn(point, language);
  const isHeld = (claim: Claim): boolean => evidence.some(({ facts }) => holds(facts, claim));
  const names = runsOf(
    point,
    claims.filter(({ kind }) => kind === "name"),
  );
  const count =
    asksForCountOfMails(question) && answer.startsWith(point) && claims.find(({ kind }) => kind === "figure");
  let missed = 0;
  function isSupported(claim: Claim): boolean {
    // A digit somewhere in a mail says nothing of how many mails there are.
    if (claim === count) return isWorkedOut(claim, workings) || statesCountOfMails(evidence, claim);
    if (isHeld(claim)) return true;
    if (!isFirm(claim) && !/^one$/i.test(claim.text)) return false;
    if (++missed > MAX_DERIVED) return false;
    if (claim.spellings[0]?.startsWith("#") && claim.kind !== "date") return isWorkedOut(claim, workings);
    const run = names.find((run) => run.includes(claim));
    return (
      run !== undefined &&
      (isSpeltAlike(claim, workings) || isAbbreviated(claim, run, isHeld) || isWeekdayOfDate(claim, workings))
    );
  }
  // A figure is checked even if the asker gave it, or a leading question would come back as the mail's word.
  const added = claims.filter((claim) => claim.kind === "figure" || !holds(asked, claim));
  const supported = added.filter(isSupported);
  const missing = added.filter((claim) => isFirm(claim) && !supported.includes(claim));
  const followsTime = ({ at, text }: Claim): boolean =>
    /^(Eastern|Central|Mountain|Pacific)$/.test(text) && /(\d|[ap]\.?m\.?|noon) \(?$/i.test(point.slice(0, at));
  // Beside facts that are in the mail, a title, a time zone or a count in passing is the answer's own wording.
  const isWording = (claim: Claim): boolean =>
    supported.length >= MIN_SUPPORTED_BESIDE_WORDING * missing.length &&
    (claim.kind === "figure"
      ? claim !== count && claim !== claims[0] && SMALL_COUNT.test(claim.text)
      : TITLE.test(claim.text) || followsTime(claim));
  return { invented: missing.filter((claim) => !isWording(claim)), added, supported };
}
