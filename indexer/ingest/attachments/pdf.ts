// A PDF, with what is filled into its form beside the labels, and with words whole that a line's end has broken.
import { getDocumentProxy } from "unpdf";
import { MAX_ATTACHMENT_CHARACTERS } from "../limits.ts";
import { commentBy } from "./marks.ts";
import { PASSWORD, paragraphs, type Reading } from "./reading.ts";
import { SCAN } from "./unreadable.ts";

/** A run of text, and where its baseline starts, in points from the page's lower left corner. */
interface Run {
  text: string;
  x: number;
  y: number;
  endsLine: boolean;
}

/** What is used of PDF.js's annotations, which it leaves untyped. */
interface Annotation {
  subtype: string;
  rect: [left: number, bottom: number, right: number, top: number];
  hidden?: boolean;
  password?: boolean;
  fieldName?: string;
  alternativeText?: string;
  fieldValue?: string | string[] | null;
  options?: { exportValue: string; displayValue: string }[];
  checkBox?: boolean;
  radioButton?: boolean;
  exportValue?: string;
  buttonValue?: string;
  titleObj?: { str: string };
  contentsObj?: { str: string };
}

/** A label's baseline may be this many points below its field's edge, or above it if it stands over the field. */
const [BELOW, ABOVE] = [4, 20];
const BROKEN_WORD = /(?<![\p{L}\d/@.-])(\p{L}{2,40})([-\u2010\u00ad]) ?\n ?(\p{L}{2,40})(\S{0,40}) ?/gu;

function filledIn({ subtype, fieldValue, options, contentsObj, ...field }: Annotation): string {
  if (field.hidden || field.password) return "";
  if (subtype === "FreeText") return contentsObj?.str ?? "";
  if (field.checkBox || field.radioButton)
    return fieldValue && fieldValue === (field.exportValue ?? field.buttonValue) ? "[x]" : "[ ]";
  const shown = (value: string): string =>
    options?.find(({ exportValue }) => exportValue === value)?.displayValue ?? value;
  return [fieldValue ?? []].flat().map(shown).join(", ").replace(/\s+/g, " ").trim();
}

/** Puts a field's value between the runs of its line, or else after the label above it. */
function place(runs: Run[], field: Annotation, value: string): void {
  const [left, bottom, right, top] = field.rect;
  const labels = runs.filter(({ text }) => text.trim());
  const inLine = labels.filter(({ y }) => y >= bottom - BELOW && y <= top).sort((a, b) => a.x - b.x);
  const [before, after] = [inLine.findLast(({ x }) => x < left), inLine.find(({ x }) => x >= left)];
  const over = labels.filter(({ x, y }) => y > top && y < top + ABOVE && x > left - ABOVE && x < right).at(-1);
  // A box stands before its label, and a text after it.
  const previous = (field.checkBox || field.radioButton) && after ? undefined : (before ?? over);
  if (previous) previous.text = `${previous.text.trimEnd()} ${value} `;
  else if (after) after.text = ` ${value} ${after.text}`;
  else {
    const name = field.alternativeText || field.fieldName;
    runs.push({ text: `\n${name ? `${name}: ` : ""}${value}`, x: left, y: Number.NaN, endsLine: true });
  }
}

/**
 * A hyphen at a line's end is the typesetter's, unless the document has the word with it, or has both halves as words and
 * never joined. That can be wrong, so exact search also finds the other reading.
 */
function withWordsJoined(broken: string): Reading {
  const words = new Set(
    broken
      .replace(BROKEN_WORD, " ")
      .toLowerCase()
      .match(/\p{L}+(?:-\p{L}+)*/gu),
  );
  const has = (word: string): boolean => words.has(word.toLowerCase());
  const others: string[] = [];
  const text = broken.replace(BROKEN_WORD, (_, start: string, hyphen: string, end: string, rest: string) => {
    const [joined, hyphenated] = [start + end, `${start}-${end}`];
    const isCompound =
      /\p{Ll}-\p{Lu}|\p{Lu}{2}-\p{Ll}/u.test(hyphenated) || has(hyphenated) || (has(start) && has(end));
    const keepsHyphen = hyphen !== "\u00ad" && !has(joined) && isCompound;
    others.push(keepsHyphen ? joined : hyphenated);
    return `${keepsHyphen ? hyphenated : joined}${rest}\n`;
  });
  return { text, hidden: others.join("\n") };
}

export async function readPdf(bytes: Buffer): Promise<Reading> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch((error) => {
    // The library's errors are not `Error` objects, and would lose their message on the way out of this thread.
    throw new Error(error.name === "PasswordException" ? PASSWORD : error.message);
  });
  let [text, hasText] = ["", false];
  try {
    for (let number = 1; number <= pdf.numPages && text.length <= MAX_ATTACHMENT_CHARACTERS; number++) {
      const page = await pdf.getPage(number);
      const runs = (await page.getTextContent()).items.flatMap((item): Run[] =>
        "str" in item ? [{ text: item.str, x: item.transform[4], y: item.transform[5], endsLine: item.hasEOL }] : [],
      );
      const comments: string[] = [];
      for (const annotation of (await page.getAnnotations()) as Annotation[]) {
        const { subtype, titleObj, contentsObj } = annotation;
        const value = filledIn(annotation);
        if (value) place(runs, annotation, value);
        else if (contentsObj?.str && !["Widget", "Popup", "Link"].includes(subtype))
          comments.push(commentBy(titleObj?.str, contentsObj.str));
      }
      const lines = runs.map(({ text, endsLine }) => (endsLine ? `${text.trimEnd()}\n` : text)).join("");
      hasText ||= Boolean(lines.trim());
      text += `${paragraphs([lines.trimEnd(), ...comments])}\n\n`;
    }
  } finally {
    await pdf.loadingTask.destroy();
  }
  if (!hasText) throw new Error(SCAN);
  return withWordsJoined(text.trim());
}
