import { stemmer } from "stemmer";

const STOP_WORDS = new Set(
  `a about after again all also am an and any are as at be been before being but by can could did do does for from had
  has have he her here him his how i if in into is it its just me my of on or our out over s she should so some t than
  that the their them then there these they this those to up us was we were what when where which while who whom whose
  why will with would you your d ll m re ve`.split(/\s+/),
);

/** Scripts that put no space between words. */
export const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}`;
const UNSPACED_RUN = new RegExp(`((?:(?=[\\p{L}\\p{M}])[${UNSPACED}])+)`, "u");
const WORD = /\d{1,3}(?:,\d{3})+(?!\d)|[\p{L}\p{N}\p{M}]+/gu;
/** Anything longer is encoded data, not a word. */
const MAX_WORD_CHARACTERS = 48;
const MAX_CACHED_WORDS = 100_000;

/** Lower case without accents, so that "Müller" matches "muller". */
export const fold = (text: string): string =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f]/g, "")
    .toLowerCase()
    .replaceAll("ß", "ss")
    .replaceAll("ς", "σ")
    .normalize();

/** Soft hyphens, zero-width spaces and the like, which would cut a word in two. */
export const withoutInvisibles = (text: string): string => text.replace(/\p{Default_Ignorable_Code_Point}/gu, "");

const SIGNED_LETTER = /(?<![\p{sc=Latin}\p{M}\d])([a-z])(\+\+|[+#](?![\p{sc=Latin}\d]))/giu;
const SIGN_NAMES: Record<string, string> = { "++": "plusplus", "+": "plus", "#": "sharp" };

/** After a single letter, a sign makes another word: C++, C# and C are three, and so are the grades A+ and A. */
export const withSignsSpelled = (text: string): string =>
  text.includes("+") || text.includes("#")
    ? text.replace(SIGNED_LETTER, (_, letter, sign) => `${letter}${SIGN_NAMES[sign]} `)
    : text;

/** The text, and if it has umlauts, the text as it is written without them: "Köhn" and "Koehn". */
export function spellingsOf(text: string): string[] {
  const spelledOut = text.replace(/[äöüÄÖÜ]|[aouAOU]\u0308/g, (umlaut) => `${umlaut.normalize("NFD")[0]}e`);
  return spelledOut === text ? [text] : [text, spelledOut];
}

/** Character bigrams, as in Lucene's CJK analyser. A Han character may be a word, so it is also a term by itself. */
function unspacedTerms(run: string): string[] {
  const characters = [...run];
  if (characters.length < 2) return characters;
  const bigrams = characters.slice(1).map((second, at) => characters[at] + second);
  return [...bigrams, ...characters.filter((character) => /\p{sc=Han}/u.test(character))];
}

function spacedTerms(word: string): string[] {
  if (!word || STOP_WORDS.has(word) || word.length > MAX_WORD_CHARACTERS) return [];
  if (/^[a-z]+$/.test(word)) return [stemmer(word)];
  // Arabic writes its article, and the conjunction or preposition before it, as part of the word.
  return [word.replace(/^[وفبك]?ال(?=...)/, "").replaceAll(",", "")];
}

const cache = new Map<string, string[]>();

function termsOfWord(word: string): string[] {
  if (/^[a-z\d]+$/i.test(word)) return spacedTerms(word.toLowerCase());
  return spellingsOf(word).flatMap((spelling) => {
    // Splitting on a group puts the unspaced runs at the odd positions.
    const parts = fold(spelling).split(UNSPACED_RUN);
    return parts.flatMap((part, position) => (position % 2 ? unspacedTerms(part) : spacedTerms(part)));
  });
}

function remember(word: string): string[] {
  if (word.length > MAX_WORD_CHARACTERS) return termsOfWord(word);
  if (cache.size >= MAX_CACHED_WORDS) cache.clear();
  // A slice keeps the whole mail that it was cut from in memory, so the cache holds a copy.
  const copy = Buffer.from(word).toString();
  const terms = termsOfWord(copy);
  cache.set(copy, terms);
  return terms;
}

/** What search compares: the stems of a text's words, in order, without stop words. */
export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const word of withSignsSpelled(withoutInvisibles(text)).match(WORD) ?? [])
    for (const term of cache.get(word) ?? remember(word)) terms.push(term);
  return terms;
}
