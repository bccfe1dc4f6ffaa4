import { parseMail } from "../parsing/parse.ts";
import { LEAD, type Source, wholeOf } from "./source.ts";
import { kindOfFile } from "./unwanted.ts";

export const HEADER_LINE = /^[!-9;-~]+[ \t]*:/;
const MAIL_HEADER = /^(from|to|date|subject|message-id|received|return-path|mime-version|content-type)[ \t]*:/im;

/** One mail to a file: .eml, Maildir and plain folder trees. */
export const eml: Source = {
  recognises(head) {
    const [headers = ""] = head.replace(LEAD, "").split(/\r?\n\r?\n/, 1);
    return HEADER_LINE.test(headers) && MAIL_HEADER.test(headers);
  },
  async *read(entry) {
    const start = entry.head.match(LEAD)?.[0].length;
    const { name, trail } = entry;
    const read = async () => parseMail((await wholeOf(entry)).subarray(start));
    yield { name, trail, isFile: true, unwanted: kindOfFile(trail.at(-1) ?? ""), read };
  },
};
