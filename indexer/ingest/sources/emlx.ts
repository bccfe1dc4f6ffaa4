import { parseMail } from "../parsing/parse.ts";
import { NotMail } from "../parsing/parsed-mail.ts";
import { eml } from "./eml.ts";
import { type Source, wholeOf } from "./source.ts";
import { DRAFT } from "./unwanted.ts";

const BYTE_COUNT = /^(\d+) *\r?\n/;
const TRAILER = '<?xml version="1.0" encoding="UTF-8"?>';
const FLAGS = /<key>flags<\/key>\s*<integer>(\d{1,15})</;
const IS_DRAFT = 0x40;

/** Where Apple Mail keeps the attachments of NUMBER.partial.emlx: beside its folder, in a folder for each part. */
export const PARTIAL_MAIL = /^(.*?)Messages\/(\d+)\.partial\.emlx$/i;
export const DETACHED_FILE = /^(.*?)Attachments\/(\d+)\/(\d[\d.]*)\/[^/]+$/;

/** Apple Mail: the mail's length, the mail, and a property list. */
export const emlx: Source = {
  recognises: (head) => BYTE_COUNT.test(head) && eml.recognises(head.replace(BYTE_COUNT, "")),
  async *read(entry) {
    const [line = "", count] = entry.head.match(BYTE_COUNT) ?? [];
    async function read() {
      const rest = (await wholeOf(entry)).subarray(line.length);
      // The count is wrong once the line endings have been converted, so the list's own start comes first.
      const end = rest.subarray(-20).includes("</plist>") ? rest.lastIndexOf(TRAILER) : -1;
      const flags = Number(rest.toString("latin1", end < 0 ? Number(count) : end).match(FLAGS)?.[1] ?? 0);
      if (flags & IS_DRAFT) throw new NotMail(DRAFT);
      return parseMail(rest.subarray(0, end < 0 ? Number(count) : end), entry.detached);
    }
    yield { name: entry.name, trail: entry.trail, isFile: true, read };
  },
};
