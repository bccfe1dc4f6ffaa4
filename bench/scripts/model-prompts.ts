// Prompts of the agent's size and shape, made from the sample mailbox: a fixed part, then six mails and a question.
import { readFileSync } from "node:fs";
import { simpleParser } from "mailparser";
import { packagePath } from "../../core/package.ts";

const SHOWN_MAILS = 6;
const INSTRUCTIONS = `You answer a person's questions from their mail. Copy the exact name, figure or date that was asked for. \
Reply with {"answer":"the fact, in a few words","sources":[1]}.`;

const raw = readFileSync(packagePath("test/support/bakery.mbox"), "utf8")
  .split(/^From \S+@.*\n/m)
  .slice(1);
const mails = await Promise.all(raw.map((text) => simpleParser(text)));
const shown = ({ from, date, subject, text }, index) =>
  `[${index + 1}] ${from.value[0].name}, ${date.toDateString()}: ${subject}\n${text.replace(/\s+/g, " ").trim()}`;
const ask = (some, question) => ({ role: "user", content: `${some.map(shown).join("\n\n")}\n\nQuestion: ${question}` });
const reply = (answer) => ({ role: "assistant", content: JSON.stringify({ answer, sources: [1] }) });

const FIXED_PART = [
  { role: "system", content: INSTRUCTIONS },
  ask([mails[0]], "Who signed the lease for the landlord?"),
  reply("Colm Whitaker"),
  ask([mails[1]], "Which oven did Marit ask about?"),
  reply("the four-deck model"),
  ask([mails[0]], "How long does the lease run?"),
  reply("five years"),
];

/** Prompt N asks about mail N, and starts with it, so that no two share more than the fixed part. */
export const PROMPTS = mails.map(({ subject }, first) => {
  const some = Array.from({ length: SHOWN_MAILS }, (_, at) => mails[(first + at) % mails.length]);
  return [...FIXED_PART, ask(some, `Which date, figure or name is given about "${subject}"?`)];
});

export const SCHEMA = {
  type: "object",
  properties: {
    answer: { type: "string", maxLength: 200 },
    sources: { type: "array", items: { enum: [1, 2, 3, 4, 5, 6] }, maxItems: 3 },
  },
  required: ["answer", "sources"],
  additionalProperties: false,
};
