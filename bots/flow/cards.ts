import { DateTime } from "luxon";
import { counted } from "../../core/counted.ts";
import { WEB_LINK } from "../../core/links.ts";
import type { SearchResult } from "../../core/mail-schemas.ts";
import type { Answer } from "../../core/schemas.ts";
import { gateTable, progressLine, type RunView } from "../../core/training-schemas.ts";
import { type Button, type Card, clip, type Quote } from "../card.ts";

/** The most that every platform can show. Further sources are only named. */
const MAX_QUOTES = 9;
const MAX_SUBJECT_CHARACTERS = 100;
const MAX_SENDER_CHARACTERS = 80;

export const LOOKING: Card = { text: "Looking through your mail…" };

export const subjectOf = (subject: string): string => clip(subject, MAX_SUBJECT_CHARACTERS) || "(no subject)";

export const inZone = (moment: string, zone = "UTC"): DateTime => DateTime.fromISO(moment, { zone, locale: "en-US" });

export const openButton = (id: string, label = "Open mail"): Button => ({ label, action: `open:${id}:0` });

type Envelope = Omit<SearchResult, "messageId" | "passage">;

export const headingOf = ({ subject, from, date, attachment, quoted }: Envelope, timeZone?: string): string =>
  [
    subjectOf(subject),
    clip(from, MAX_SENDER_CHARACTERS),
    date && inZone(date, timeZone).toISODate(),
    attachment && `in ${clip(attachment, MAX_SENDER_CHARACTERS)}`,
    quoted && `quoting ${clip(quoted.author, MAX_SENDER_CHARACTERS) || "an earlier mail"}`,
  ]
    .filter(Boolean)
    .join(" · ");

interface QuoteOptions {
  timeZone?: string | undefined;
  opens?: boolean;
  /** Puts before each heading the number by which an answer or a button names it. */
  numbered?: boolean;
}

export const quotesOf = (results: SearchResult[], { timeZone, opens = true, numbered }: QuoteOptions = {}): Quote[] =>
  results.map((result, place) => ({
    heading: (numbered ? `[${place + 1}] ` : "") + headingOf(result, timeZone),
    text: result.passage && `“${result.passage}”`,
    ...(opens && { button: openButton(result.id, results.length > 1 ? `Open mail ${place + 1}` : undefined) }),
  }));

/** Whether the sources are only the best matches of a search. Those may have nothing to do with the question. */
export const citesNothing = ({ status, answer }: Answer): boolean => status === "unknown" && !/\[\d+\]/.test(answer);

export function answerCard({ answer, sources }: Pick<Answer, "answer" | "sources">, options: QuoteOptions): Card {
  const quotes = quotesOf(sources, { numbered: sources.length > 1, ...options });
  const further = quotes.slice(MAX_QUOTES).map(({ heading }) => heading);
  const cautions = sources.flatMap(({ cautions = [] }, place) =>
    cautions.map((caution) => `⚠️ ${sources.length > 1 ? `Mail ${place + 1}: ` : ""}${caution}`),
  );
  const notes = [...cautions, ...further];
  // A subject in the notes is raw mail, so its links must stay text.
  const linksWork = !notes.some((note) => WEB_LINK.test(note)) && WEB_LINK.test(answer);
  return { text: [answer, ...notes].join("\n"), ...(linksWork && { linksWork }), quotes: quotes.slice(0, MAX_QUOTES) };
}

export function runCard(view: RunView): Card {
  const { run, outcome, gate } = view;
  if (!outcome) return { text: progressLine(view) };
  const text = `Run ${run}: ${outcome}`;
  return gate
    ? { text: `${text} On ${counted(gate.questions, "held-out question")}:`, table: gateTable(gate) }
    : { text };
}
