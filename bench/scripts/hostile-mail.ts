import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eml } from "../../test/support/files.ts";

export const QUESTION = JSON.stringify({ question: "When is the kiln inspection, and who wrote about it last?" });

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const FACT = "The kiln inspection is on 9 May.";

/** A word of letters alone for each number, so that the vocabulary grows with the text. */
const wordOf = (number) => number.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit]);

function textOf(megabytes) {
  const lineOf = (at) =>
    `Crate ${wordOf(at % 50_021)} of kiln bricks left the yard on run ${at}, and nobody signed for it.\n`;
  return `${FACT}\n${times(Math.round((megabytes * 1e6) / lineOf(1e5).length), lineOf).join("")}`;
}

/** Each kind of hostile mail: its full size, and the mails at a given size. */
export const MAILS = {
  thread: {
    size: 1000,
    unit: "recipients",
    make: (recipients) =>
      times(20, (at) => ({
        subject: at ? "Re: Kiln inspection" : "Kiln inspection",
        date: `2024-03-${10 + at}T10:00:00Z`,
        to: times(recipients, (place) => `${wordOf(place)}.${wordOf(at)}@corp.example`).join(",\n "),
        text: `${FACT} This is note ${at}.`,
      })),
  },
  text: { size: 100, unit: "MB", make: (megabytes) => [{ subject: "Kiln log", text: textOf(megabytes) }] },
  addresses: {
    size: 10_000,
    unit: "recipients",
    make: (recipients) =>
      times(3, (at) => ({
        subject: `Kiln notice ${at}`,
        to: times(
          recipients,
          (place) => `first${at * recipients + place}.last${at * recipients + place}@corp.example`,
        ).join(",\n "),
        text: `${FACT} This is notice ${at}.`,
      })),
  },
};

export function writeMails(folder, mails) {
  mkdirSync(folder, { recursive: true });
  for (const [at, mail] of mails.entries())
    writeFileSync(join(folder, `${at}.eml`), eml({ ...mail, id: `<${at}@hostile.example>` }));
  return folder;
}
