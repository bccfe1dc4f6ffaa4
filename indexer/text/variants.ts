import { compoundPartsOf } from "./compounds.ts";
import { numberKeysOf } from "./numbers.ts";
import { foldText } from "./phrases.ts";

/** The terms by which a long number is found, however it is grouped. */
export const numberTermsOf = (text: string): string[] =>
  /\p{N}/u.test(text) ? numberKeysOf(foldText(text)[0] ?? "") : [];

/** The terms that a text is found by beside those of its words. */
export const variantTermsOf = (text: string): string[] => compoundPartsOf(text).concat(numberTermsOf(text));
