import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "./scratch.ts";

/** A new folder with these files in it. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(scratch, "folder-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

let count = 0;

/** A mail as a file holds it. A header given as null is left out. */
export function eml({ text = "Hello.", date = "2024-03-05T10:00:00Z", id = `<${++count}@test.example>`, ...headers }) {
  const all = {
    "Message-ID": id,
    Date: /^\d{4}-/.test(date) ? new Date(date).toUTCString() : date,
    from: "Ann Lee <ann@corp.example>",
    to: "Owen Hart <owen@corp.example>",
    subject: "Note",
    "content-type": "text/plain; charset=utf-8",
    ...headers,
  };
  const lines = Object.entries(all).flatMap(([name, value]) => (value === null ? [] : [`${name}: ${value}`]));
  return `${lines.join("\n")}\n\n${text}\n`;
}

export const mboxOf = (mails) => mails.map((mail) => `From someone Tue Mar  5 10:00:00 2024\n${mail}`).join("\n");
