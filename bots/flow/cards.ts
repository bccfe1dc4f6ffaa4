import { WEB_LINK } from "../../core/links.ts";
import { type MessageView, mailAsText, type SearchResult } from "../../core/mail-schemas.ts";
import type { Answer } from "../../core/schemas.ts";
import { gateTable, progressLine, type RunView } from "../../core/training-schemas.ts";
import { type Card, clip } from "../platform.ts";
import { downloadButtons } from "./files.ts";

/** The most that every platform can show. Further sources are only named. */
const MAX_QUOTES = 9;
const MAX_SUBJECT_CHARACTERS = 100;
const MAX_SENDER_CHARACTERS = 80;

const headingOf = ({ subject, from, date, attachment, quoted }: SearchResult): string =>
  [
    clip(subject, MAX_SUBJECT_CHARACTERS) || "(no subject)",
    clip(from, MAX_SENDER_CHARACTERS),
    date?.slice(0, 10),
    attachment && `in ${clip(attachment, MAX_SENDER_CHARACTERS)}`,
    quoted && `quoting ${clip(quoted.author, MAX_SENDER_CHARACTERS) || "an earlier mail"}`,
  ]
    .filter(Boolean)
    .join(" · ");

/** `numbered` puts before each heading the number by which an answer cites it. */
export const quotesOf = (
  results: SearchResult[],
  { opens = true, numbered = false } = {},
): NonNullable<Card["quotes"]> =>
  results.map((result, place) => ({
    heading: (numbered ? `[${place + 1}] ` : "") + headingOf(result),
    text: result.passage && `“${result.passage}”`,
    ...(opens && {
      button: { label: results.length > 1 ? `Open mail ${place + 1}` : "Open mail", action: `open:${result.id}:0` },
    }),
  }));

/** An answer with its sources or, where there is no answer, a line that leads to the closest passages. */
export function answerCard({ status, answer, sources }: Answer, { opens }: { opens: boolean }): Card {
  const quotes = quotesOf(sources, {
    opens,
    numbered: (status === "answered" || /\[\d+\]/.test(answer)) && sources.length > 1,
  });
  const lead = status === "unknown" && sources.length ? `${answer} These mails come closest:` : answer;
  const further = quotes.slice(MAX_QUOTES).map(({ heading }) => heading);
  const cautions = sources.flatMap(({ cautions = [] }, place) =>
    cautions.map((caution) => `⚠️ ${sources.length > 1 ? `Mail ${place + 1}: ` : ""}${caution}`),
  );
  const notes = [...cautions, ...further];
  // A subject in the notes is raw mail, so its links must stay text.
  const linksWork = !notes.some((note) => WEB_LINK.test(note)) && WEB_LINK.test(answer);
  return { text: [lead, ...notes].join("\n"), ...(linksWork && { linksWork }), quotes: quotes.slice(0, MAX_QUOTES) };
}

export function mailCard(message: MessageView, page: number, pageCharacters: number, timeZone?: string): Card {
  const { id, text, parts } = message;
  const whole = mailAsText(
    parts ? { ...message, text: `${text}\n\n(The text goes on in the original.)` } : message,
    timeZone,
  );
  // A page must not end between the two halves of a character.
  const edge = (at: number): number => at - Number(/[\udc00-\udfff]/.test(whole[at] ?? ""));
  const pages = Math.ceil(whole.length / pageCharacters);
  const next = page + 1 < pages ? [{ label: `Page ${page + 2} of ${pages}`, action: `open:${id}:${page + 1}` }] : [];
  return {
    text: whole.slice(edge(page * pageCharacters), edge((page + 1) * pageCharacters)),
    buttons: page ? next : [...next, ...downloadButtons(message)],
  };
}

export function runCard(view: RunView): Card {
  const { run, outcome, gate } = view;
  if (!outcome) return { text: progressLine(view) };
  const table = gate ? { table: gateTable(gate) } : {};
  return { text: `Run ${run}: ${outcome}${gate ? ` On ${gate.questions} held-out questions:` : ""}`, ...table };
}
