// The smallest files of each kind that the real programs' readers accept.

import { buffer } from "node:stream/consumers";
import { burn } from "@kenjiuno/msgreader/lib/Burner.js";
import { strToU8, zipSync } from "fflate";
import { pack } from "tar-stream";
import { readAttachments } from "../../indexer/ingest/attachments/extract.ts";
import { eml } from "./files.ts";

export const zipOf = (files) =>
  Buffer.from(
    zipSync(
      Object.fromEntries(
        Object.entries(files).map(([name, content]) => [
          name,
          typeof content === "string" ? strToU8(content) : content,
        ]),
      ),
    ),
  );

export function tarOf(files) {
  const tar = pack();
  for (const [name, content] of Object.entries(files)) tar.entry({ name }, content);
  tar.finalize();
  return buffer(tar);
}

/** Lines start at (50, 700), and are 40 points apart. `annotations` are the entries of their dictionaries. */
export function pdfOf(text, { locked = false, annotations = [] } = {}) {
  const stream = text && `BT /F1 12 Tf 50 700 Td (${text.replaceAll("\n", ") Tj 0 -40 Td (")}) Tj ET`;
  const references = annotations.map((_, at) => `${7 + at} 0 R`).join(" ");
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    "<</Type/Pages/Kids[3 0 R]/Count 1>>",
    `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>/Annots[${references}]>>`,
    `<</Length ${stream.length}>>\nstream\n${stream}\nendstream`,
    "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    `<</Filter/Standard/V 1/R 2/P -4/O(${"o".repeat(32)})/U(${"u".repeat(32)})>>`,
    ...annotations.map((entries) => `<</Type/Annot${entries}>>`),
  ];
  const body = objects.map((object, at) => `${at + 1} 0 obj\n${object}\nendobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R${locked ? "/Encrypt 6 0 R/ID[(a)(a)]" : ""}>>\n%%EOF\n`);
}

/** A PDF whose one page is this JPEG. */
export function scanOf(jpeg, width, height) {
  const stream = (entries, content) => `<<${entries}/Length ${content.length}>>\nstream\n${content}\nendstream`;
  const image = `/Subtype/Image/Width ${width}/Height ${height}/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter/DCTDecode`;
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    "<</Type/Pages/Kids[3 0 R]/Count 1>>",
    "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</XObject<</I 5 0 R>>>>>>",
    stream("", "612 0 0 792 0 0 cm /I Do"),
    stream(image, jpeg.toString("latin1")),
  ];
  const body = objects.map((object, at) => `${at + 1} 0 obj\n${object}\nendobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF\n`, "latin1");
}

const SCHEMAS = "http://schemas.openxmlformats.org";

export const docxOf = (text) =>
  zipOf({
    "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types"/>`,
    "word/document.xml": `<w:document xmlns:w="${SCHEMAS}/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>${text}</w:t></w:r></w:p></w:body></w:document>`,
  });

export function xlsxOf(rows) {
  const cell = (value, column, row) =>
    `<c r="${"ABC"[column]}${row + 1}"${typeof value === "number" ? `><v>${value}</v>` : ` t="inlineStr"><is><t>${value}</t></is>`}</c>`;
  const data = rows.map(
    (cells, row) => `<row r="${row + 1}">${cells.map((value, column) => cell(value, column, row)).join("")}</row>`,
  );
  return zipOf({
    "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types"><Override PartName="/xl/workbook.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"/></Types>`,
    "xl/workbook.xml": `<workbook xmlns="${SCHEMAS}/spreadsheetml/2006/main" xmlns:r="${SCHEMAS}/officeDocument/2006/relationships"><sheets><sheet name="Prices" sheetId="1" r:id="r1"/></sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="r1" Type="${SCHEMAS}/officeDocument/2006/relationships/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`,
    "xl/worksheets/sheet1.xml": `<worksheet><sheetData>${data.join("")}</sheetData></worksheet>`,
  });
}

export const pptxOf = (slides) =>
  zipOf(
    Object.fromEntries(
      slides
        .map((text, at) => [`ppt/slides/slide${at + 1}.xml`, `<p:sld><a:p><a:r><a:t>${text}</a:t></a:r></a:p></p:sld>`])
        .reverse(),
    ),
  );

/** A mail with these files, each as its content, or as [content, type]. */
export function mailWith(files, { text = "See attached.", boundary = "b", ...headers } = {}) {
  const parts = Object.entries(files).map(([name, file]) => {
    const [content, type = "application/octet-stream"] = Array.isArray(file) ? file : [file];
    const encoded = Buffer.from(content).toString("base64").replace(/.{76}/g, "$&\n");
    return `Content-Type: ${type}\nContent-Disposition: attachment; filename="${name}"\nContent-Transfer-Encoding: base64\n\n${encoded}`;
  });
  const body = ["", `Content-Type: text/plain; charset=utf-8\n\n${text}`, ...parts].join(`\n--${boundary}\n`);
  return eml({ ...headers, "content-type": `multipart/mixed; boundary=${boundary}`, text: `${body}\n--${boundary}--` });
}

/** An Outlook item. `texts` and `numbers` are by property id; a text given as bytes is in the item's code page. */
export function msgOf({ texts, binaries = {}, numbers = {} }) {
  const fixed = Object.entries(numbers).map(([id, value]) =>
    Buffer.from(Uint32Array.of((Number.parseInt(id, 16) << 16) | 3, 0, value, 0).buffer),
  );
  const streams = [
    ["__properties_version1.0", Buffer.concat([Buffer.alloc(32), ...fixed])],
    ...Object.entries({ "001A": "IPM.Note", ...texts }).map(([id, text]) =>
      Buffer.isBuffer(text) ? [`__substg1.0_${id}001E`, text] : [`__substg1.0_${id}001F`, Buffer.from(text, "utf16le")],
    ),
    ...Object.entries(binaries).map(([id, bytes]) => [`__substg1.0_${id}0102`, bytes]),
  ];
  const entries = streams.map(([name, bytes]) => ({
    name,
    type: 2,
    length: bytes.length,
    binaryProvider: () => new Uint8Array(bytes),
  }));
  return Buffer.from(
    burn([{ name: "Root Entry", type: 5, length: 0, children: entries.map((_, at) => at + 1) }, ...entries]),
  );
}

/** Outlook's wrapper for RTF, in its uncompressed form. */
export const storedRtf = (rtf) =>
  Buffer.concat([
    Buffer.from(Uint32Array.of(rtf.length + 12, rtf.length, 0x414c454d, 0).buffer),
    Buffer.from(rtf, "latin1"),
  ]);

/** Reads a file as an attachment. `lines` are its paragraphs. */
export async function readFile(content, name = "file") {
  const { attachments, texts, hiddenText } = await readAttachments({
    files: [{ name, type: "", content: Buffer.from(content) }],
  });
  return { lines: texts[0].split("\n\n"), hidden: hiddenText, unreadable: attachments[0].unreadable };
}

export const linesOf = async (...given) => (await readFile(...given)).lines;
