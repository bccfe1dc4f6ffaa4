// A mail's text by who wrote it, so that a reader gets the writer's own words and can leave the rest folded.
import type { Section } from "../../../core/mail-schemas.ts";
import type { Message } from "../../message.ts";
import { type Quotation, splitQuotes } from "../../text/quotes.ts";

/** Telling a longer mail's quotations apart would hold other requests up. */
const MAX_CHARACTERS = 200_000;
const QUOTE_MARKS = /^(?:[ \t]*>)+ ?/gm;

const squeezed = (text: string): string => text.replace(/[\s>]/g, "");

/** For each line, the share of its characters that lie in one of these sentences, however those are wrapped. */
function sharesIn(lines: string[], sentences: string[] = []): number[] {
  const bare = lines.map(squeezed);
  const blanked = sentences
    .map(squeezed)
    .reduce((text, each) => text.replaceAll(each, " ".repeat(each.length)), bare.join(""));
  let end = 0;
  return bare.map(({ length }) => {
    end += length;
    return length && 1 - squeezed(blanked.slice(end - length, end)).length / length;
  });
}

/** Undefined if all of the text is the writer's own. */
export function sectionsOf({ text, annotations = {} }: Message): Section[] | undefined {
  if (text.length > MAX_CHARACTERS) return undefined;
  const { boilerplate, answers, quotation } = annotations;
  const parts = splitQuotes(text);
  const answered = parts.find(({ quoted }) => quoted)?.quoted;
  const runs: { speaker: Quotation | "own" | "boilerplate"; lines: string[] }[] = [];
  let unmarked: Quotation | undefined;
  for (const { text, quoted } of parts) {
    const lines = (quoted ? text.replace(QUOTE_MARKS, "") : text).split("\n");
    const typedIn = sharesIn(lines, quoted && quoted === answered ? answers : []);
    // A quoted mail is folded whole, with its footer.
    const repeated = sharesIn(lines, quoted ? [] : boilerplate);
    const opening = sharesIn(lines, quotation && !quoted ? [quotation.start] : []);
    const start = opening.findLastIndex((share, at) => share && !opening[at - 1]);
    for (const [at, line] of lines.entries()) {
      if (quotation && at === start) unmarked = { ...quotation, subject: "" };
      const speaker = typedIn[at] ? "own" : (quoted ?? unmarked ?? (repeated[at] === 1 ? "boilerplate" : "own"));
      if (line.trim() && runs.at(-1)?.speaker !== speaker) runs.push({ speaker, lines: [] });
      runs.at(-1)?.lines.push(line);
    }
  }
  // A mail that says nothing but boilerplate is not left empty.
  if (runs.every(({ speaker }) => speaker === runs[0]?.speaker && typeof speaker === "string")) return undefined;
  return runs.map(({ speaker, lines }) => {
    const text = lines.join("\n").trimEnd();
    return typeof speaker === "string"
      ? { kind: speaker, text }
      : { kind: "quoted", text, author: speaker.author, date: speaker.date };
  });
}
