// Which zip files are Office's or OpenDocument's.
import { text } from "node:stream/consumers";
import { MAX_ZIP_ENTRIES } from "../../limits.ts";
import { membersOfZip } from "../../sources/members.ts";

export type OfficeKind = "word" | "workbook" | "slides" | "open document";

const MAIN_PARTS: [RegExp, OfficeKind][] = [
  [/^word\/document\d*\.xml$/, "word"],
  [/^xl\/workbook\.(xml|bin)$/, "workbook"],
  [/^ppt\/(presentation|slides\/slide\d+)\.xml$/, "slides"],
];
const MAX_MIMETYPE_BYTES = 100;

/** Undefined for a plain zip. */
export async function officeKindOf(bytes: Buffer): Promise<OfficeKind | undefined> {
  let entries = 0;
  for await (const { path, size = 0, open } of membersOfZip(bytes)) {
    if (++entries > MAX_ZIP_ENTRIES) break;
    const [, kind] = MAIN_PARTS.find(([pattern]) => pattern.test(path)) ?? [];
    if (kind) return kind;
    const type = path === "mimetype" && size < MAX_MIMETYPE_BYTES ? await text(await open()) : "";
    if (type.includes(".opendocument.")) return type.includes("spreadsheet") ? "workbook" : "open document";
  }
  return undefined;
}
