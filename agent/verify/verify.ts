// Checks what code can prove about an answer, in the same way for every model. What a sentence means is the model's to read.
import type { GroundingError } from "../episode.ts";
import { marksIn, withoutMarks } from "../reply.ts";
import { type RetrievedContext, type ShownMail, shownTextOf } from "../retrieved-context.ts";
import { namesIn, wordsOf } from "./names.ts";
import { ShownValues, timesIn, type Value, valuesIn } from "./values.ts";

/** This bounds the time. No reply within the limits is as long. */
const MAX_CHARACTERS = 10_000;
const MAX_NAMED_FAULTS = 5;

export interface Grounds {
  retrievedContext: RetrievedContext;
  question: string;
  /** The asker's. */
  year: number;
  /** An adapter may have memorised other people's mail, so its names and rare words must have been shown too. */
  trained: boolean;
}

export interface Fault {
  flaw: GroundingError;
  /** What the model is told, so that it can mend its answer. */
  advice: string;
}

const listed = (faults: (string | number)[]): string => [...new Set(faults)].slice(0, MAX_NAMED_FAULTS).join(", ");

/** Undefined if each mark names a shown mail, and each amount, identifier, address and link was shown or calculated. */
export function verify(reply: string, { retrievedContext, question, year, trained }: Grounds): Fault | undefined {
  if (reply.length > MAX_CHARACTERS)
    return { flaw: "unsupported", advice: "That was too long. Give a shorter answer." };
  const strays = marksIn(reply).filter((handle) => !retrievedContext.byHandle(handle));
  if (strays.length)
    return {
      flaw: "unshown-source",
      advice: `No mail has the number ${listed(strays)}. Write your answer again, with the number in square brackets that stands above its mail.`,
    };

  const answer = withoutMarks(reply);
  const { texts } = retrievedContext;
  const shown = new ShownValues(texts);
  const isShown = trained ? wordsOf(texts) : () => true;
  const unshown = [
    ...valuesIn(answer, shown, year).flatMap(({ text, isIn }) => (isIn(shown) ? [] : [text])),
    ...(trained ? namesIn(answer, question).filter((name) => !isShown(name)) : []),
  ];
  if (!unshown.length) return undefined;
  const advice = `Nothing that you were shown has: ${listed(unshown)}. If you worked it out, call the calculate tool now, with the figures from the mail. If not, copy from the mail exactly.`;
  return { flaw: "unsupported", advice };
}

/**
 * The other shown mails that a reply's values can only have come from, as few as will do. Its names and times count too
 * where the mails that it cites have none of them.
 */
export function evidentSources(
  reply: string,
  cited: ShownMail[],
  { retrievedContext, question, year }: Grounds,
): ShownMail[] {
  const { facts, mails } = retrievedContext;
  const places = [facts, cited.map(shownTextOf), ...mails.map((mail) => [shownTextOf(mail)])].map((texts) => ({
    values: new ShownValues(texts),
    hasWord: wordsOf(texts),
  }));
  const placesOf = ({ isIn }: Value): boolean[] => places.map(({ values }) => isIn(values));
  const values = valuesIn(reply, new ShownValues(retrievedContext.texts), year).map(placesOf);
  const clues = [
    ...timesIn(reply).map(placesOf),
    ...namesIn(reply, question).map((name) => places.map(({ hasWord }) => hasWord(name))),
  ];
  const isBorneOut = [...values, ...clues].some(([isFact, isCited]) => !isFact && isCited);
  let holders = [...values, ...(isBorneOut ? [] : clues)].flatMap(([isFact, isCited, ...inMails]) =>
    !isFact && !isCited && inMails.includes(true) ? [inMails] : [],
  );

  const sources: ShownMail[] = [];
  while (holders.length) {
    const counts = mails.map((_, at) => holders.filter((inMails) => inMails[at]).length);
    const best = counts.indexOf(Math.max(...counts));
    sources.push(mails[best] as ShownMail);
    holders = holders.filter((inMails) => !inMails[best]);
  }
  return sources;
}
