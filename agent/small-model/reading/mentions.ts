// Figures, dates and names where they stand in a text: what kind of thing each is, and whether it still holds.
import { type Claim, claimsIn, isFirm } from "./claims.ts";

const SUPERSEDED_BEFORE =
  /\b(?:(?:moved|changed|rescheduled|reduced|increased|up|down|back|cut|revised|raised)\b(?: (?!for |to )\S+){0,4}? from|instead of|rather than|opposed to|used to be|(?:originally|previously|formerly)(?: \S+){0,3}|not) (?:the |on |\w+day,? )?\W?$/i;
const SUPERSEDED_AFTER =
  /^(?: \p{L}+){0,2} (?:was|is|has been|had been) (?:cancell?ed|postponed|an error|in error|a mistake|wrong)/iu;
/** The old slot in "the meeting scheduled for Monday at 2 has been moved". */
const OLD_SLOT =
  /\b(?:scheduled|set|planned) for ([^!?]{1,80}?) (?:has been|is being|was|is) (?:moved|rescheduled|changed|cancell?ed|postponed)/dgi;
const NEARBY_CHARACTERS = 60;

export interface Mention extends Claim {
  /** Such as "name", "date" or "money". Only mentions of one shape are rivals. Empty for an ordinary word. */
  shape: string;
  /** The text gives it as the old or the mistaken value. */
  isSuperseded: boolean;
}

function shapeOf(text: string, { kind, text: own, at, spellings }: Claim): string {
  const isYear = kind === "date" && spellings[0]?.startsWith("#");
  if (kind === "word" || isYear) return "";
  if (kind === "name") return own.endsWith("day") ? "weekday" : "name";
  if (kind === "date") return "date";
  if (own.includes(":")) return "time";
  if (text[at - 1] === "$") return "money";
  return own.length > 2 ? "long number" : "short number";
}

export function mentionsIn(text: string): Mention[] {
  const oldSlots = [...text.matchAll(OLD_SLOT)].map(({ indices }) => indices?.[1] ?? ([0, 0] as const));
  const isSuperseded = ({ at, text: { length } }: Claim): boolean =>
    oldSlots.some(([start, end]) => at >= start && at < end) ||
    SUPERSEDED_BEFORE.test(text.slice(Math.max(0, at - NEARBY_CHARACTERS), at)) ||
    SUPERSEDED_AFTER.test(text.slice(at + length, at + length + NEARBY_CHARACTERS)) ||
    (/\bfrom \$$/.test(text.slice(Math.max(0, at - 7), at)) && text.startsWith(" to $", at + length));
  return claimsIn(text).map((claim) => ({
    ...claim,
    shape: shapeOf(text, claim),
    isSuperseded: isFirm(claim) && isSuperseded(claim),
  }));
}

export const isSame = (a: Claim, b: Claim): boolean => a.spellings.some((spelling) => b.spellings.includes(spelling));
export const isAmong = (claim: Claim, others: Claim[]): boolean => others.some((other) => isSame(claim, other));

/** Joins the words of a name, and the groups of a phone number, into one run each. */
export function runsOf<Part extends Claim>(text: string, claims: Part[]): [Part, ...Part[]][] {
  const runs: [Part, ...Part[]][] = [];
  for (const claim of claims) {
    const last = runs.at(-1)?.at(-1);
    const gap = last?.kind === claim.kind && claim.kind !== "date" && text.slice(last.at + last.text.length, claim.at);
    const joins = claim.kind === "name" ? /^( \p{Lu}\.?)?[ -]$/u : /^(\) ?|[ .-])$/;
    if (gap && joins.test(gap) && !claim.text.includes(":")) runs.at(-1)?.push(claim);
    else runs.push([claim]);
  }
  return runs;
}
