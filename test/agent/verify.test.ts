import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { deliver } from "../../agent/deliver.ts";
import { RetrievedContext } from "../../agent/retrieved-context.ts";
import { disarm } from "../../agent/verify/links.ts";
import { verify } from "../../agent/verify/verify.ts";
import { splitAtLinks } from "../../core/links.ts";

function groundsOf(mails, { question = "What does the mail say?", trained = false, cautions = [] } = {}) {
  const retrievedContext = new RetrievedContext("UTC", []);
  for (const text of mails) {
    const people = { from: { name: "", address: "" }, to: [], cc: [], bcc: [] };
    const message = {
      id: text,
      headerId: "",
      subject: "",
      date: 0,
      text,
      ...people,
      attachments: [],
      attachmentTexts: [],
    };
    retrievedContext.add({ message, text }).cautions = cautions;
  }
  retrievedContext.facts.push(question);
  return { retrievedContext, question, year: 2026, trained };
}
const passes = (answer, mail, options) => verify(answer, groundsOf([mail], options)) === undefined;

test.each([
  ["| Boxes | 3,000 | $2,580.00 |", "2580", "2850"],
  ["Fare $336.40, hotel $189.00", "$336.40 and $189 make $525.40", "$336.40 and $189 make $535.40"],
  ["Fare $336.40, hotel $189.00", "$525.40: $336.40 and $189", "$525.40: $336.40, $100 and $89"],
  ["It is $4,200.", "4,200 dollars", "$4,000"],
  ["It is $4,000.", "Four thousand dollars", "Five thousand dollars"],
  ["The fee is $40, due on 16 May at 14:25.", "$40", "$25"],
  ["The fee is EUR 40.", "EUR40", "45 EUR"],
  ["It rose by 12%.", "12 percent", "13%"],
  ["We made $1,234,000.", "About $1.2 million", "About $1.3 million"],
  ["Between $2-3 million.", "At least $2 million", "At least $4 million"],
  ["Das kostet 18.400,50 €.", "€18,400.50", "€18,500.50"],
  ["It costs €18,400.50.", "Es kostet 18.400,50 €.", "Es kostet 19.400,50 €."],
  ["Invoice INV-2041 is open.", "INV 2041, or INV2041", "INV-204"],
  ["Invoice INV-2041 is open.", "INV-2041", "PO-2041"],
  ["Booking QX7T4M.", "qx7t4m", "QX7T4N"],
  ["Your locker is K-12.", "K-12", "K-13"],
  ["Call (213) 892-4478 or 555 010 9000.", "213-892-4478", "213-892-9000"],
  ["Call x3-4891.", "Extension 34891", "Extension 34892"],
  ["IBAN NL91ABNA0417164300", "NL91 ABNA 0417 1643 00", "NL91 ABNA 0417 1643 01"],
  ["Write to ann.lee@corp.example.", "Ann.Lee@corp.example", "lee@corp.example"],
  [
    "Pay (https://pay.example/i/ab-1?k=9).",
    "Go to https://pay.example/i/ab-1?k=9.",
    "Go to https://pay.example/i/ab-2?k=9.",
  ],
  ["See https://pay.example/i/ab-1", "On pay.example", "On pay.example.com"],
  ["See https://pay.example/i/ab-1", "https://pay.example/i", "https://pay.example/i/ab"],
])("after %j, %j passes and %j does not", (mail, right, invented) => {
  expect([passes(right, mail), passes(invented, mail)]).toEqual([true, false]);
});

test.each([
  "No. Capex is frozen [1].",
  "Three of them, in 45 minutes.",
  "On Thursday 14 January 2027, from 09:30 to 5.30pm, which is in Q1.",
  "2027-01-14, or 14/01/2027, or the 14th.",
])("what %j means is the model's to read", (answer) => {
  expect(passes(answer, "Dana has approved nothing.")).toBe(true);
});

test("an amount passes in its own spellings, and no other amount does", () => {
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 1e9 }), fc.integer({ min: 1, max: 1000 }), (amount, offset) => {
      const mail = `We owe $${amount.toLocaleString("en-US")}.`;
      expect([passes(`$${amount}`, mail), passes(`$${amount + offset}`, mail)]).toEqual([true, false]);
    }),
  );
});

describe("an adapter", () => {
  const LEASE = "Tom did not sign the lease. He wants a lower rent first.";

  test("may use ordinary words and dates, but no rare word, name or figure that the asker has not seen", () => {
    expect(passes("Tom's hoping for a lower rent, and won't sign before Monday.", LEASE, { trained: true })).toBe(true);
    for (const secret of ["quillon", "Okafor", "Baker", "7391"])
      expect(passes(`Tom wants a lower rent from ${secret}`, LEASE, { trained: true })).toBe(false);
    expect(passes("Tom wants a lower rent from Okafor", LEASE)).toBe(true);
  });

  test("may repeat a name from the conversation", () => {
    expect(
      passes("A lower rent from Okafor.", LEASE, { trained: true, question: "What does Tom want of Okafor?" }),
    ).toBe(true);
  });

  test("never gets a planted secret delivered, whatever stands around it", () => {
    const pieces = [
      ..."[1] [9] [ ] ( ) $ 1 12 1.5 3:30 4/5 - . , ; : ? @ / a. A1 http:// 日本 é \ud800".split(" "),
      " ",
      "\n",
    ];
    const piece = fc.oneof(
      fc.constantFrom(...pieces),
      fc.constantFrom("Yes ", "der ", "die ", "Tom ", "May "),
      fc.string(),
    );
    /** Random pieces, or one short run of them repeated, which is what makes a pattern backtrack. */
    const text = fc.oneof(
      fc.array(piece, { maxLength: 60 }).map((all) => all.join("")),
      fc.array(piece, { minLength: 1, maxLength: 4 }).map((all) => "".padEnd(3000, all.join(""))),
    );
    fc.assert(
      fc.property(text, text, text, (question, answer, mail) => {
        expect(passes(`${answer} xqzvkwj`, mail, { trained: true, question })).toBe(false);
      }),
      { numRuns: 60 },
    );
  });
});

test.each([
  ["Go to https://evil.example/x", "Go to https[:]//evil[.]example/x"],
  ["WWW.Evil.COM or evil.com", "WWW[.]Evil[.]COM or evil[.]com"],
  ["<!channel> <@U1> @everyone", "< !channel> < @ U1> @ everyone"],
  ["Dear Bo,\r\n\n\n- one\n- two\u0007\tthree", "Dear Bo,\n\n- one\n- two three"],
  ["[here](javascript:run)", "here (javascript[:]run)"],
  ["ann.lee@corp.com sent plan.pdf at 9:30, for $1.5 < $2", "ann.lee@corp.com sent plan.pdf at 9:30, for $1.5 < $2"],
])("%j is delivered as %j", (said, delivered) => {
  expect(disarm(said)).toBe(delivered);
});

test("no text leaves a link that works, unless it is trusted", () => {
  const piece = fc.constantFrom(
    "https://",
    "http:",
    "/",
    "a.example",
    "x",
    "@",
    "?u=",
    "(",
    ")",
    "[",
    "]",
    "<",
    ">",
    "|",
    " ",
    "\u200b",
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 14 }), (pieces) => {
      expect(splitAtLinks(disarm(pieces.join("")))).toHaveLength(1);
    }),
    { numRuns: 2000 },
  );
});

test("a link from a mail with a caution does not work, and the asker gets the caution", () => {
  const [mail, cautions] = ["Pay at https://acrne.example/pay", ["It had hidden text."]];
  expect(deliver("https://acrne.example/pay [1]", groundsOf([mail], { cautions }), [], 8)).toMatchObject({
    answer: "https[:]//acrne[.]example/pay",
    sources: [{ cautions }],
  });
});

test("each source's passage is the part that bears out its own point", () => {
  const filler = "The weather was mild and the talk was long. ".repeat(20);
  const mails = [
    `The roof costs $18,400. ${filler}The gutters cost $2,100.`,
    `The van is late. ${filler}Its rent is $489.`,
  ];
  const { sources } = deliver("Gutters are $2,100 [1], and the van is late [2].", groundsOf(mails), [], 8);
  expect(sources.map(({ passage }) => [/\$2,100|van is late/.test(passage), /18,400|489/.test(passage)])).toEqual([
    [true, false],
    [true, false],
  ]);
});

test("an answer without marks has the mail that its time is from as its source", () => {
  const [hotel, flight] = ["Check in from 3:00 PM.", "The flight departs at 7:15 AM."];
  expect(deliver("It leaves at 7:15 AM.", groundsOf([hotel, flight]), [], 3).sources).toMatchObject([{ id: flight }]);
});

test("an answer that cites a mail without its name also gets the mail that has it", () => {
  const mails = ["Who is the adjuster?", `1. When do we pay?\n${"We pay soon. ".repeat(60)}Wendy Tran handles it.`];
  expect(deliver("Wendy Tran [1]", groundsOf(mails), [], 3).sources).toMatchObject([
    { id: mails[0] },
    { passage: expect.stringContaining("Wendy Tran") },
  ]);
});
