// A .pptx file. Each slide is followed by its speaker's notes.
import { paragraphs, type Reading } from "../reading.ts";
import { documentTableText, type Row } from "../tables.ts";
import { type Element, elementsIn, findAll, plainText, readParts } from "./xml.ts";

const SLIDE = /^ppt\/(?:slides\/slide|(notes)Slides\/notesSlide)(\d+)\.xml$/;

function orderOf(path: string): number {
  const [, notes, number] = path.match(SLIDE) ?? [];
  return 2 * Number(number) + (notes ? 1 : 0);
}

function blockText(block: Element): string {
  if (block.name === "p")
    return findAll(block, "t", "br")
      .map((run) => (run.name === "br" ? "\n\n" : plainText(run)))
      .join("");
  const rows: Row[] = [];
  for (const line of elementsIn(block, "tr"))
    rows.push(
      elementsIn(line, "tc").map((cell, column) => {
        const { vMerge, gridSpan } = cell.attributes;
        return /^(1|true)$/.test(vMerge ?? "")
          ? rows.at(-1)?.[column]
          : { text: blocksText(cell), span: Number(gridSpan) || 1 };
      }),
    );
  return documentTableText(rows, false);
}

const blocksText = (parent: Element): string => paragraphs(findAll(parent, "p", "tbl").map(blockText));

export async function readSlides(bytes: Buffer): Promise<Reading> {
  const slides = [...(await readParts(bytes, SLIDE))].sort(([a], [b]) => orderOf(a) - orderOf(b));
  return { text: paragraphs(slides.map(([, slide]) => blocksText(slide))) };
}
