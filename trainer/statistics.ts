import { createHash } from "node:crypto";

const Z_95 = 1.96;

/** The mean of the values that are defined. Null if none is. */
export function mean(values: (number | boolean | undefined)[]): number | null {
  const known = values.filter((value) => value !== undefined);
  return known.length ? known.reduce<number>((sum, value) => sum + Number(value), 0) / known.length : null;
}

/** The 95% Wilson score interval of a share, which holds up for few questions and shares near 0 or 1. */
export function interval(share: number, count: number): [number, number] {
  const pull = Z_95 ** 2 / count;
  const reach = Z_95 * Math.sqrt((share * (1 - share) + pull / 4) / count);
  return [(share + pull / 2 - reach) / (1 + pull), (share + pull / 2 + reach) / (1 + pull)];
}

/** A number from 0 up to 1 that is as good as random, and always the same for a text. */
export const hashToUnit = (text: string): number => createHash("sha256").update(text).digest().readUInt32BE() / 2 ** 32;

/** In an order that is as good as random, and always the same for these ids. */
export const shuffled = <Item extends { id: string | number }>(items: Item[]): Item[] =>
  items
    .map((item) => ({ item, key: hashToUnit(`${item.id}`) }))
    .sort((a, b) => a.key - b.key)
    .map(({ item }) => item);

/** The value that `share` of the others lie below, without interpolation. Null if there are none. */
export const quantile = (values: number[], share: number): number | null =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))] ?? null;

/** The one-sided sign test: the probability of at least `wins` heads in `wins + losses` tosses of a fair coin. */
export function signTest(wins: number, losses: number): number {
  const tosses = wins + losses;
  let [pValue, logTerm] = [0, -tosses * Math.LN2];
  for (let tails = 0; tails <= losses; tails++) {
    pValue += Math.exp(logTerm);
    logTerm += Math.log((tosses - tails) / (tails + 1));
  }
  return Math.min(1, pValue);
}
