import { type Source, wholeOf } from "./source.ts";

/** The container of .msg, and of Office's files from before 2007. */
export const COMPOUND_FILE = "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

export const msg: Source = {
  recognises: (head) => head.startsWith(COMPOUND_FILE),
  async *read(entry) {
    const { parseMsg } = await import("../parsing/msg.ts");
    yield { name: entry.name, trail: entry.trail, isFile: true, read: async () => parseMsg(await wholeOf(entry)) };
  },
};
