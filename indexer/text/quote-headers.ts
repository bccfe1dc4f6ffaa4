// The lines with which mail programs introduce a quoted mail. Their shape tells them; the words are programs' labels.

/** A list of recipients may spill over this many lines. */
const MAX_HEADER_LINES = 80;
const MAX_ATTRIBUTION_LINES = 3;
/** A shorter line was not wrapped. */
const MIN_WRAPPED_CHARACTERS = 55;

const label = (words: string): RegExp => new RegExp(`^\\*{0,2}(?:${words})\\s?\\*{0,2}[:：]\\*{0,2}`, "iu");
const SUBJECTS =
  "subject|betreff|objet|sujet|asunto|assunto|oggetto|onderwerp|emne|ämne|aihe|temat|předmět|predmet|tárgy|subiect|konu|θέμα|тема|נושא|الموضوع|件名|主题|主旨|제목";
const SUBJECT = label(SUBJECTS);
const FROM = label(
  "from|von|de|de la|da|van|fra|från|lähettäjä|od|nadawca|šalje|feladó|kimden|gönderen|από|от|от кого|від|від кого|מאת|من|差出人|送信元|发件人|寄件者|보낸 ?사람",
);
const DATE = label("sent|date|gesendet|datum|envoyé|enviado(?: el)?");
const OTHER_FIELD = /^\*{0,2}(?:to|b?cc|an|à|para|sent by|reply-to|importance|sensitivity) ?:|^please respond to\b/i;
const ANY_LABEL = /^\*{0,2}\p{L}[\p{L} ()-]{0,24}\s?[:：]\*{0,2}/u;
const ADDRESS = /[\w.+=-]{1,100}@[\w-]+(?:\.[\w-]+)*/;
const DAY = /(?<!\d)(?:19|20)\d\d(?!\d)|\d\d?[/.-]\d\d?[/.-]\d\d(?!\d)/;
const TIME = /(?<![\d.])\d\d?[:.]\d\d(?:[:.]\d\d)?(?![\d/]|\.\d)/;
/** Lotus Notes puts the sender and this time above the fields, with no label. */
const BARE_TIME = /(?:\bon )?(\d\d?\/\d\d?\/\d{2,4}) \d\d?:\d\d(?::\d\d)?(?: [AP]M)?(?: [A-Z]{3})?$/;
const WROTE =
  /(?<!\p{L})(?:wrote|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|geschreven|skrev|kirjoitti|napisał|napsal|napísal|írta|a scris|yazdı|έγραψε|написал|написав|пишет|menulis|đã viết)(?:\([aа]\)|[aа])?(?!\p{L})|写道|寫道|のメール|님이 작성/iu;
/** A day or a time, with what may follow it: "9:20 AM", "09:31 Uhr", "08:14 -0200", "2025 г.". */
const MOMENT = new RegExp(
  `(?:${TIME.source}|\\d{1,4}[/.-]\\d\\d?[/.-]\\d{2,4}|${DAY.source})(?: ?(?:[AaPp]\\.? ?[Mm]\\b\\.?|Uhr|uur|г\\.|(?:GMT|UTC)?[+-]\\d\\d?:?\\d*|GMT|UTC|[A-Z]{1,3}[SDE]T\\b))*`,
  "g",
);
const FILLERS = /(?<!\p{L})(?:użytkownik|пользователь|uživatel|heeft|het volgende|şunu|tarihinde)(?!\p{L})/giu;
/** "----- Forwarded message -----" in any language, or a bare rule. */
const DIVIDER = /^(?:-{2,}[^-]{0,60}-{2,}|[-_=]{3,})$/;
const ORIGINAL_MESSAGE = /^-{2,} ?(?:Original|Forwarded) Message ?-{2,}$/i;
/** Yahoo writes a divider and all its fields on one line. */
const RUN_ON_FIELDS = /^([ \t>]{0,20}-{5} [^-\n]{1,60} -{5}) (\p{L}+ ?: .{1,5000})$/gmu;
const NEXT_FIELD = new RegExp(`(?<=>)(?=\\p{L}+ ?: )|(?=(?:${SUBJECTS}) ?: )`, "giu");

/** The header of a quoted mail, as its quoter wrote it. Any part may be empty. */
export interface Quotation {
  author: string;
  date: string;
  subject: string;
}

export interface Header extends Quotation {
  /** Its first line, and the line after its last. */
  start: number;
  end: number;
}

/** A text's lines without their quote marks, and how many marks each had. */
export interface Lines {
  lines: string[];
  depths: number[];
}

/** Gives each divider and each field a line of its own. */
export const withHeaderLines = (text: string): string =>
  text
    .replace(/(?<!-)-{3,} ?Forwarded by\b.{0,150}?-{3,}/gis, "\n")
    .replace(RUN_ON_FIELDS, (_, divider, fields) => `${divider}\n${fields.replace(NEXT_FIELD, "\n")}`)
    .replace(/(?<=[^\s>-][ \t]{0,20})(?=-{5} ?Original Message ?-{5})/gi, "\n");

const isKnownField = (line: string): boolean => FROM.test(line) || DATE.test(line) || OTHER_FIELD.test(line);
const isDated = (line: string): boolean => DAY.test(line) && TIME.test(line);
const isField = (line = ""): boolean =>
  isKnownField(line) || (ANY_LABEL.test(line) && (ADDRESS.test(line) || isDated(line)));
const fieldValue = (line = ""): string => line.replace(ANY_LABEL, "").trim();

/** "Lee, Ann [mailto:…]", "Ann Lee/Sales/Acme@Acme" and "Bo on behalf of Ann Lee" are all "Ann Lee". An address stays. */
function authorIn(whole: string): string {
  const [sender = "", represented = ""] = whole.split(/\bon behalf of\b|\bim auftrag von\b|\bde la part de\b/i);
  const nameIn = (text: string): string =>
    text
      .replace(BARE_TIME, "")
      .replace(/[<[(].*|["«»*]|(?<!\p{L})'|'(?!\p{L})/gu, "")
      .trim();
  const name = [nameIn(represented), nameIn(sender)].find((each) => each && !each.includes("@")) ?? nameIn(sender);
  if (!name) return whole.match(ADDRESS)?.[0] ?? "";
  return name.includes(" ") ? name.replace(/\s*[/@].*/, "").replace(/^([^,]+), ([^,]+)$/, "$2 $1") : name;
}

/** The first line of the fields that lead up to a Subject line. */
function firstField(lines: string[], subjectLine: number, floor: number): number {
  let start = subjectLine;
  for (let at = subjectLine - 1; at >= floor && !FROM.test(lines[start] ?? ""); at--) {
    const line = lines[at] ?? "";
    if (isKnownField(line)) start = at;
    // Other text may continue a field, but only one that stands directly above it.
    else if (DIVIDER.test(line) || (!line && lines.slice(at, start).some(Boolean))) break;
  }
  return start;
}

function quotationIn(fields: string[], sender = fieldValue(fields.find((line) => FROM.test(line)))): Quotation {
  const subject = fields.find((line) => SUBJECT.test(line));
  const dated =
    fields.find((line) => DATE.test(line)) ??
    fields.find((line) => line !== subject && !FROM.test(line) && isField(line) && isDated(line));
  const date =
    fieldValue(dated).replace(/,? (?:\p{L}{1,3}\.? )?\d\d?[:.]\d\d(?!\.\d{4}).*/u, "") ||
    (sender.match(BARE_TIME)?.[1] ?? "");
  return { author: authorIn(sender), date, subject: fieldValue(subject) };
}

/** The block of From, To and Subject lines that Outlook, Notes and others put above a quoted mail, in any order. */
function fieldsAround(lines: string[], subjectLine: number, floor: number): Header | undefined {
  let start = firstField(lines, subjectLine, Math.max(floor, subjectLine - MAX_HEADER_LINES));
  let end = subjectLine + 1;
  const hasSender = (): boolean => lines.slice(start, end).some((line) => FROM.test(line));
  while (end < subjectLine + MAX_HEADER_LINES && isField(lines[end]) && !(FROM.test(lines[end] ?? "") && hasSender()))
    end++;
  if (start === subjectLine && !hasSender()) return undefined;
  const fields = lines.slice(start, end);
  const above = [1, 2, 3, 4].map((back) => start - back).filter((at) => at >= floor && lines[at]);
  const [timeLine = -1, nameLine = timeLine] = above;
  if (hasSender() || !BARE_TIME.test(lines[timeLine] ?? "")) return { start, end, ...quotationIn(fields) };
  start = authorIn(lines[timeLine] ?? "") ? timeLine : nameLine;
  return { start, end, ...quotationIn(fields, lines.slice(start, timeLine + 1).join(" ")) };
}

/** Such a block without a subject, or in a language whose labels are not known: a sender's address, a time, and more. */
function fieldsFrom(lines: string[], start: number): Header | undefined {
  const first = lines[start] ?? "";
  if (!FROM.test(first) && !(DIVIDER.test(lines[start - 1] || (lines[start - 2] ?? "")) && ANY_LABEL.test(first)))
    return undefined;
  const block = lines.slice(start, start + MAX_HEADER_LINES);
  const paragraph = block.slice(0, block.includes("") ? block.indexOf("") : undefined);
  const count = paragraph.findIndex((line) => !ANY_LABEL.test(line));
  const fields = count < 0 ? paragraph : paragraph.slice(0, count);
  const subjectLine = block.findIndex((line) => SUBJECT.test(line));
  if (subjectLine > 0 && firstField(block, subjectLine, 0) === 0) return undefined;
  if (fields.length < 3 || !ADDRESS.test(first) || !fields.some(isDated)) return undefined;
  return { start, end: start + fields.length, ...quotationIn(fields, fieldValue(first)) };
}

/** Where the date comes first the name follows it. Otherwise the name opens the line. */
function attributionIn(text: string): Quotation {
  const nameEnd = Math.min(...[/[<(]\s*\S+@/, ADDRESS, WROTE].map((mark) => text.search(mark)).filter((at) => at >= 0));
  const moments = [...text.matchAll(MOMENT)];
  const last = moments.findLast(({ index }) => index < nameEnd);
  const cut = last ? last.index + last[0].length : 0;
  const rest = last
    ? text.slice(cut)
    : text.slice(0, nameEnd) + (text.match(ADDRESS)?.[0].replace(/.+/, " <$&>") ?? "");
  const author = rest
    .replace(WROTE, "")
    .replace(FILLERS, "")
    .replace(/^[\s,]+|[\s,:：]+$/g, "");
  const date = last ? text.slice(0, cut) : text.slice(text.search(/\d|$/), -1);
  return { author: authorIn(author), date: date.replace(/^(?:On|Am|Le|El|Em|Il|Op|Den) /, ""), subject: "" };
}

/** "On 6 May 2024 at 9:20, Ann Lee <ann@…> wrote:", which ends on this line and may be wrapped. */
function attribution({ lines, depths }: Lines, at: number, floor: number): Header | undefined {
  const unruled = (line = ""): string => line.replace(/^-{2,} | -{2,}$/g, "");
  let [start, text] = [at, unruled(lines[at])];
  if (!/(?:[:：]|wrote)$/.test(text)) return undefined;
  while (!DAY.test(text) && start > floor && at - start + 1 < MAX_ATTRIBUTION_LINES && lines[start - 1]) {
    const above = lines[start - 1] ?? "";
    const isRest = /^(?:[<:]|\S+@)/.test(text) || text.search(WROTE) === 0;
    if (!isRest && (above.length < MIN_WRAPPED_CHARACTERS || /[.!?:]$/.test(above))) break;
    [start, text] = [start - 1, `${above} ${text}`];
  }
  if (!DAY.test(text)) [start, text] = [at, unruled(lines[at])];
  const next = [1, 2, 3].map((ahead) => at + ahead).find((line) => lines[line]) ?? at;
  const isAboveMarks = (depths[next] ?? 0) > (depths[start] ?? 0);
  const [hasVerb, hasAddress] = [WROTE.test(text), ADDRESS.test(text)];
  const isAttribution = hasVerb
    ? isAboveMarks || (DAY.test(text) && (TIME.test(text) || hasAddress || /^(?:On|Am|Le|El) /.test(text)))
    : isDated(text) && hasAddress && (isAboveMarks || /@[\w.-]+>? ?[:：]$/.test(text));
  return isAttribution ? { start, end: at + 1, ...attributionIn(text) } : undefined;
}

/** The line above a header that only announces it: a divider, or "Begin forwarded message:" among marked lines. */
function withAnnouncement(header: Header, { lines, depths }: Lines, floor: number): Header {
  const at = [1, 2, 3].map((back) => header.start - back).find((line) => line >= floor && lines[line]) ?? -1;
  const line = lines[at] ?? "";
  const isMarkedOpening = /[:：]$/.test(line) && !!depths[at] && !depths[at - 1];
  return DIVIDER.test(line) || isMarkedOpening || /^(?:begin )?forwarded message:$/i.test(line)
    ? { ...header, start: at }
    : header;
}

/** The header that this line gives away, if any. It starts no earlier than `floor`. */
export function headerAt(text: Lines, at: number, floor: number): Header | undefined {
  const { lines } = text;
  const line = lines[at] ?? "";
  if (
    ORIGINAL_MESSAGE.test(line) &&
    !lines.slice(at + 1, at + 8).some((each) => isKnownField(each) || SUBJECT.test(each))
  )
    return { start: at, end: at + 1, author: "", date: "", subject: "" };
  if (!/[:：]|wrote/.test(line)) return undefined;
  const header = SUBJECT.test(line)
    ? fieldsAround(lines, at, floor)
    : (fieldsFrom(lines, at) ?? attribution(text, at, floor));
  return header && withAnnouncement(header, text, floor);
}
