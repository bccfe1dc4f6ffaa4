import Papa from "papaparse";
import type { NotSearched } from "../../../core/mail-schemas.ts";
import { type Correspondent, envelopeOf, formatCorrespondent } from "../../message.ts";
import type { ExportedMail } from "./mails.ts";

const COLUMNS = "number,file,mailbox,id,message_id,date,from,to,cc,bcc,subject,attachments,source,bytes,sha256,note";
/** Excel refuses a longer cell. */
const MAX_CELL_CHARACTERS = 32_000;
/** A spreadsheet would run a cell that starts like this. The library's own pattern misses cells of several lines. */
const FORMULA = /^\s*[=+\-@]|^[\t\r]/;

const listed = (people: Correspondent[]): string => people.map(formatCorrespondent).join("; ");
const fitted = (cell: string): string =>
  cell.length > MAX_CELL_CHARACTERS ? `${cell.slice(0, MAX_CELL_CHARACTERS)}…` : cell;

/** The CSV list of an export's mails, which grows as they are written. */
export class Manifest {
  /** The byte order mark makes Excel read UTF-8. */
  readonly lines = [Buffer.from(`\ufeff${COLUMNS}\r\n`)];
  mails = 0;
  rebuilt = 0;
  readonly notSearched: NotSearched[];

  /** What was not searched comes first, in rows without a number. */
  constructor(notSearched: NotSearched[]) {
    this.notSearched = notSearched;
    for (const { mailbox, note } of notSearched) {
      const cells: Record<string, string> = { mailbox, source: "not searched", note };
      this.addRow(COLUMNS.split(",").map((column) => cells[column] ?? ""));
    }
  }

  /** `file` is the mail's path in a zip. */
  add({ message, mailbox, eml, isOriginal, sha256 }: ExportedMail, file = ""): void {
    const { id, messageId, date, from, subject } = envelopeOf(message);
    const cells = [
      ...[`${++this.mails}`, file, mailbox, id, messageId, date ?? "", from],
      ...[message.to, message.cc, message.bcc].map(listed),
      ...[subject, message.attachments.map(({ name }) => name).join("; ")],
      ...[isOriginal ? "original" : "rebuilt", `${eml.length}`, sha256, ""],
    ];
    if (!isOriginal) this.rebuilt++;
    this.addRow(cells);
  }

  private addRow(cells: string[]): void {
    this.lines.push(Buffer.from(`${Papa.unparse([cells.map(fitted)], { escapeFormulae: FORMULA, quotes: true })}\r\n`));
  }
}
