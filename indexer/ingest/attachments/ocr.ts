// The text of pictures and scanned PDFs, by Tesseract. Poppler's pdftoppm draws a PDF's pages for it.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { PostbagError } from "../../../core/errors.ts";
import { MAX_EXTRACTION_SECONDS, MAX_OCR_PAGES } from "../limits.ts";

/** An A4 page at about 300 dpi, which is what Tesseract reads best. */
const PAGE_PIXELS = 3500;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
/** The same logo is under thousands of mails. */
const CACHED_FILES = 1000;

/** PNG, JPEG, TIFF, GIF, BMP and WebP. Tesseract would take anything else for a list of paths and URLs to open. */
const PICTURE = new RegExp(
  `^(${["\x89PNG\r\n\x1a\n", "\xff\xd8\xff", "II\\*\0", "MM\0\\*", "GIF8[79]a", "BM.{4}\0{4}", "RIFF.{4}WEBP"].join("|")})`,
  "s",
);

export const isPicture = (file: Buffer): boolean => file.length > 16 && PICTURE.test(file.toString("latin1", 0, 16));

export interface Ocr {
  languages: string;
  /** Throws if the programs or a language are missing, which is no file's fault. */
  prepare(): Promise<void>;
  /** `unreadable` says why text is missing. */
  read(file: Buffer, signal: AbortSignal): Promise<{ text: string; unreadable?: string }>;
}

type Program = "tesseract" | "pdftoppm";

export function tesseractOcr(languages: string, pathOf: (program: Program) => Promise<string>): Ocr {
  const cache = new LRUCache<string, string>({ max: CACHED_FILES });

  async function run(program: Program, args: string[], input?: Buffer, signal?: AbortSignal): Promise<Buffer> {
    const path = await pathOf(program);
    // One core, so that questions are still answered.
    const env = { ...process.env, OMP_THREAD_LIMIT: "1" };
    const limits = { timeout: 1000 * MAX_EXTRACTION_SECONDS, maxBuffer: MAX_OUTPUT_BYTES };
    return new Promise((resolve, reject) => {
      execFile(path, args, { ...limits, encoding: "buffer", env, signal }, (error, output, complaints) =>
        error ? reject(new Error(`${complaints}`.trim() || error.message)) : resolve(output),
      )
        .stdin?.on("error", () => undefined)
        .end(input);
    });
  }

  async function pictureText(picture: Buffer, signal: AbortSignal): Promise<string> {
    const hash = createHash("sha256").update(picture).digest("hex");
    // Segmentation mode 1 also turns a page upright that was scanned on its side.
    const text =
      cache.get(hash) ?? `${await run("tesseract", ["-", "-", "--psm", "1", "-l", languages], picture, signal)}`;
    cache.set(hash, text);
    return text;
  }

  /** Undefined past the last page. */
  function drawPage(pdf: Buffer, page: number, signal: AbortSignal): Promise<Buffer | undefined> {
    const args = ["-gray", "-singlefile", "-scale-to", `${PAGE_PIXELS}`, "-f", `${page}`, "-l", `${page}`, "-"];
    return run("pdftoppm", args, pdf, signal).catch((error) =>
      error.message.includes("Wrong page range") ? undefined : Promise.reject(error),
    );
  }

  return {
    languages,
    async prepare() {
      await pathOf("pdftoppm");
      const installed = `${await run("tesseract", ["--list-langs"])}`.split(/\s+/);
      const missing = languages.split("+").find((language) => !installed.includes(language));
      if (missing)
        throw new PostbagError(
          "invalid",
          `Tesseract has no language "${missing}". POSTBAG_OCR takes codes such as "eng" or "deu".`,
        );
    },
    async read(file, signal) {
      if (isPicture(file)) return { text: await pictureText(file, signal) };
      let text = "";
      for (let page = 1; ; page++) {
        const picture = await drawPage(file, page, signal);
        if (!picture) return { text };
        if (page > MAX_OCR_PAGES) return { text, unreadable: `past the limit of ${MAX_OCR_PAGES} pages for OCR` };
        text += `${await pictureText(picture, signal)}\n\n`;
      }
    },
  };
}
