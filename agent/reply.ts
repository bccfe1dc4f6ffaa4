// The form of an answer: plain text with a mark such as [2] after each point, or "I don't know".
import type { RawAnswer } from "./episode.ts";

export const UNKNOWN = "I don't know";

const OPENS_UNKNOWN = /^\W*I (?:don['’]?t|do not) know\b/i;
/** "[2]", "[1, 3]". */
const MARK = / ?\[(\d{1,3}(?: ?, ?\d{1,3})*)\]/g;

const numbersIn = (list: string): number[] => list.split(",").map(Number);

/** The handles that a text cites, in the order in which it first does. */
export const marksIn = (text: string): number[] => [
  ...new Set([...text.matchAll(MARK)].flatMap(([, list = ""]) => numbersIn(list))),
];

export const withoutMarks = (text: string): string => text.replace(MARK, "");

export const formatMarks = (handles: number[]): string => handles.map((handle) => ` [${handle}]`).join("");

/** Gives each mark another number, or drops it. */
export const renumberMarks = (text: string, renumber: (handle: number) => number | undefined): string =>
  text.replace(MARK, (_, list: string) => formatMarks(numbersIn(list).flatMap((handle) => renumber(handle) || [])));

/** The text that stands before each run of marks with this handle. */
export function pointsCiting(text: string, handle: number): string[] {
  const pieces = text.split(/((?: ?\[\d[\d, ]*\])+)/);
  return pieces.filter((_, at) => at % 2 === 0 && marksIn(pieces[at + 1] ?? "").includes(handle));
}

export const isUnknown = (reply: string): boolean => OPENS_UNKNOWN.test(reply);

/** The reply with its opening in the one wording that askers see. */
export const inUsualWording = (reply: string): string =>
  reply.replace(OPENS_UNKNOWN, UNKNOWN).replace(/^I don't know\W*$/, `${UNKNOWN}.`);

export const rawAnswerOf = (reply: string): RawAnswer =>
  isUnknown(reply) ? { text: null, handles: [] } : { text: reply, handles: marksIn(reply) };
