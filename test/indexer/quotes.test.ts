import fc from "fast-check";
import { expect, test } from "vitest";
import { splitQuotes } from "../../indexer/text/quotes.ts";

const speakers = (text) =>
  splitQuotes(text).map(({ text, quoted }) => [quoted?.author, text.replace(/[>\s]+/g, " ").trim()]);

test.each([
  [
    "Outlook",
    "-----Original Message-----\nFrom: Lee, Ann [mailto:ann@corp.example]\nSent: Monday, May 6, 2024 9:20 AM\nTo: Hart, Owen;\nDiaz, Bo\nSubject: Oven\n\nIs it paid?",
  ],
  [
    "German Outlook",
    "Von: Ann Lee <ann@corp.example>\nGesendet: Montag, 6. Mai 2024 09:20\nAn: Owen Hart\nBetreff: Oven\n\nIs it paid?",
  ],
  [
    "Notes",
    "------ Forwarded by Owen Hart/Corp on 05/06/2024 09:16 \nAM ------\n\nAnn Lee@Corp\n05/06/2024 04:44 PM\nTo: Owen Hart/Corp@Corp\ncc:\n\nSubject: Oven\n\nIs it paid?",
  ],
  [
    "Gmail's forward",
    "---------- Forwarded message ---------\nFrom: Ann Lee <ann@corp.example>\nDate: Mon, 6 May 2024 at 09:20\nSubject: Oven\nTo: <owen@corp.example>\n\nIs it paid?",
  ],
  ["Gmail's reply", "On Mon, May 6, 2024 at 9:20 AM Ann Lee <ann@corp.example> wrote:\n> Is it paid?"],
  ["a wrapped line", "On Mon, May 6, 2024 at 9:20\u202fAM Ann Lee <ann@corp.example>\nwrote:\n\n> Is it paid?"],
  ["Polish", "W dniu 6.05.2024 o 09:20 użytkownik Ann Lee <ann@corp.example> napisała:\n\nIs it paid?"],
  ["the name first", "Ann Lee <ann@corp.example> 于2024年5月6日周一 09:20写道：\n\n> Is it paid?"],
  ["no verb", "пн, 6 мая 2024 г. в 09:20, Ann Lee <ann@corp.example>:\n\nIs it paid?"],
  [
    "Thunderbird's forward",
    "---- Doorgestuurd bericht ----\nOnderwerp: Oven\nDatum: 6 mei 2024 09:20\nVan: Ann Lee <ann@corp.example>\n\nIs it paid?",
  ],
  [
    "unknown labels",
    "_____\nOddi wrth: Ann Lee <ann@corp.example>\nAnfonwyd: 6 Mai 2024 09:20\nPwnc: Oven\n\nIs it paid?",
  ],
  ["on behalf of", "From: Bo Ek <bo@corp.example> On Behalf Of Ann Lee\nSubject: Oven\n\nIs it paid?"],
])("%s: the quoted words are their author's", (_, quotation) => {
  expect(speakers(`Yes, it is.\n\n${quotation}`)).toEqual([
    [undefined, "Yes, it is."],
    ["Ann Lee", "Is it paid?"],
  ]);
});

test("words below a marked quotation are the mail's own", () => {
  expect(speakers("> Is it paid?\n\nYes.\n\n> And sent?\n\nNo.")).toEqual([
    ["", "Is it paid?"],
    [undefined, "Yes."],
    ["", "And sent?"],
    [undefined, "No."],
  ]);
});

test("nested quotations keep their authors, also after an answer", () => {
  expect(speakers("Bo wrote:\n> Ann wrote:\n>> Paid?\n> Not yet.\nWhy?\n> Soon.")).toEqual([
    ["Ann", "Paid?"],
    ["Bo", "Not yet."],
    [undefined, "Why?"],
    ["Bo", "Soon."],
  ]);
});

test.each([
  "As I wrote in 2023:\n\nWe agree.",
  "From: Oslo\nTo: Bergen\nDate: 6 May 2024 09:20\n\nSeat 4.",
  "Organiser: ann@corp.example\nWhen: 6 May 2024 09:20\nGuests: bo@corp.example\n\nBring clay.",
])("%j is no quotation", (text) => {
  expect(splitQuotes(text)).toEqual([{ text }]);
});

test("the time beside a sender's name is the date", () => {
  const [{ quoted }] = splitQuotes("From: Ann Lee   05/06/2024 04:44 PM\nTo: Owen\nSubject: Oven\n\nIs it paid?");
  expect(quoted).toEqual({ author: "Ann Lee", date: "05/06/2024", subject: "Oven" });
});

test("a lone Subject line is text", () => {
  const text = "Please draft it.\n\nSubject: pipeline options\nThanks";
  expect(splitQuotes(text)).toEqual([{ text }]);
});

test("no ordinary line is lost between headers and marks", () => {
  const noise = fc.constantFrom("", "> ", "-----", "On 6 May 2024, Bo wrote:", "From: Bo\nSubject: x\n");
  fc.assert(
    fc.property(fc.array(noise, { maxLength: 12 }), (lines) => {
      const text = lines.map((line, at) => `${line}\n\nline${at}.\n`).join("\n");
      expect(splitQuotes(text).flatMap((part) => part.text.match(/line\d+/g) ?? [])).toEqual(
        lines.map((_, at) => `line${at}`),
      );
    }),
  );
});
