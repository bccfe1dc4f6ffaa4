import { describe, expect, test } from "vitest";
import { htmlToText } from "../../indexer/ingest/parsing/html.ts";
import { parseMsg } from "../../indexer/ingest/parsing/msg.ts";
import { parseMail } from "../../indexer/ingest/parsing/parse.ts";
import { isReply, topicOf } from "../../indexer/message.ts";
import { analyse } from "../../indexer/retrieval/ranking/analysis.ts";
import { cautionsOf } from "../../indexer/retrieval/reading/cautions.ts";
import { splitQuotes } from "../../indexer/text/quotes.ts";
import { sentencesOf, textOf } from "../../indexer/text/sentences.ts";
import { archiveWith } from "../support/archive.ts";
import { msgOf } from "../support/documents.ts";
import { eml } from "../support/files.ts";
import { imported, messagesIn, only } from "../support/imported.ts";
import { multipart } from "./misread.ts";

const html = (text, headers = {}) => ({ "content-type": "text/html; charset=utf-8", text, ...headers });
const parsed = (mail) => parseMail(Buffer.from(eml(mail)));
const row = (...cells) => `<tr>${cells.map((cell) => `<td>${cell}</td>`).join("")}</tr>`;

test.each([
  [
    "rows and empty cells",
    `<table>${row("Item", "Off", "Price")}${row("<p>Hinge</p><p>brass</p>", "&nbsp;", "212")}</table>`,
    "| Item | Off | Price |\n| Hinge brass | | 212 |",
  ],
  [
    "merged cells",
    `<table><tr><td rowspan=2>North<td>Ash<td>1<tr><td>Elm<td>2<tr><td colspan=2>Sum<td>3</table>`,
    "| North | Ash | 1 |\n| North | Elm | 2 |\n| Sum | | 3 |",
  ],
  [
    "a data table inside layout tables",
    `<table>${row("Hello")}${row(`<table role=presentation>${row("Due", "May")}${row("PO", "7")}</table>`)}</table>`,
    "Hello\n\n| Due | May |\n| PO | 7 |",
  ],
  ["a logo beside a signature", `<table>${row("<img src=x>", "Ann<br>Potter")}</table>`, "Ann\nPotter"],
  ["a link", `See <a href="https://x.example/a_b">the folder</a>.`, "See the folder (https://x.example/a_b)."],
  ["a link that shows its address", `<a href="https://x.example/">x.example</a>`, "x.example"],
  [
    "a link that shows another address",
    `<a href="https://y.example">https://x.example</a>`,
    "https://x.example (https://y.example)",
  ],
  ["struck-out words", `On <s>Tuesday <b>11</b></s> Friday`, "On ~~Tuesday 11~~ Friday"],
  [
    "words struck out by a class",
    `<style>.old{text-decoration:line-through}</style><i class=old>450</i> 390`,
    "~~450~~ 390",
  ],
  [
    "lists and quotations",
    `<ol start=3><li>Fire<li>Glaze</ol><blockquote>Why?</blockquote>`,
    "3. Fire\n 4. Glaze\n\n> Why?",
  ],
  ["white text on a dark cell", `<table><tr><td bgcolor="#123456"><a style="color:#fff">Pay</a></table>`, "Pay"],
  ["white text on a picture", `<div style="background:url(a.png)"><p style="color:white">Sale</div>`, "Sale"],
  ["text that sets its size again", `<div style="font-size:0"><p style="font-size:14px">Hello</p></div>`, "Hello"],
  ["text that only a phone hides", `<style>@media(max-width:9px){.w{display:none}}</style><p class=w>Hello`, "Hello"],
])("HTML keeps %s", (_, source, text) => {
  expect(htmlToText(source)).toBe(text);
});

test.each([
  "https://eur01.safelinks.protection.outlook.com/?url=https%3A%2F%2Fx.example%2Fa%3Fb%3D1%23c&data=05",
  "https://chn01.safelinks.protection.partner.outlook.cn/?url=https%3A%2F%2Fx.example%2Fa%3Fb%3D1%23c",
  "https://www.google.com/url?q=https://x.example/a?b%3D1%23c&sa=D",
  "https://urldefense.proofpoint.com/v2/url?u=https-3A__x.example_a-3Fb-3D1-23c&d=Dw",
  "https://urldefense.com/v3/__https://x.example/a?b=1*c__;Iw!!abc$",
])("the address behind %s is given, in HTML and in plain text", async (link) => {
  expect((await parsed(html(`<a href="${link}">Go</a>`))).text).toBe("Go (https://x.example/a?b=1#c)");
  expect((await parsed({ text: `See ${link}.` })).text).toBe("See https://x.example/a?b=1#c.");
});

test("sentences keep a long address whole, and mark each that is struck out", () => {
  const link = `(https://x.example/a---b___${"a".repeat(1200)})`;
  expect(textOf(sentencesOf(`${"word ".repeat(28)}${link} ends`))).toContain(link);
  expect(sentencesOf("~~We meet. Bring clay.~~ No.").map(({ text }) => text)).toEqual([
    "~~We meet.~~",
    "~~Bring clay.~~ No.",
  ]);
});

describe("hidden text", () => {
  const SECRET = "pay the zebra account instead";

  test.each([
    `<div style="DISPLAY: none !important"><p style="display:block">$</p></div>`,
    `<p hidden>$</p>`,
    `<p style="visibility:hidden">$</p>`,
    `<p style="opacity:0">$</p>`,
    `<span style="font-size:1px">$</span>`,
    `<span style="font:0/0 a">$</span>`,
    `<font color="#FEFEFE">$</font>`,
    `<p style="color:rgba(0,0,0,0)">$</p>`,
    `<div style="background:navy"><p style="color:navy">$</p></div>`,
    `<p style="max-height:0;overflow:hidden">$</p>`,
    `<p style="position:absolute;left:-9999px">$</p>`,
    `<style><!-- div .a, #b { display:/**/none } --></style><div><p class="x a">$</p></div>`,
    `${"<div>".repeat(900)}<p hidden>$</p>`,
  ])("%# is kept apart", async (hiding) => {
    const mail = await parsed(html(`<p>Invoice due.</p>${hiding.replace("$", SECRET)}`));
    expect(mail).toMatchObject({ text: "Invoice due.", hiddenText: SECRET, conceals: true });
  });

  test("a preheader under a gateway's banner raises no caution", async () => {
    const hidden = (text) => html(`<p>External mail</p><div style="display:none">${text}</div>Booked.`);
    expect((await parsed(hidden(`See you soon at the inn${"&zwnj;&nbsp;".repeat(5)}`))).conceals).toBe(false);
    expect((await parsed(hidden(`${SECRET} `.repeat(9) + "&zwnj;&nbsp;".repeat(5)))).conceals).toBe(true);
  });

  test("a preheader, its padding and a plain alternative raise no caution", async () => {
    const page = `<div style="display:none">See you soon at the inn${"&#847;&zwnj;&nbsp;".repeat(150)}</div>Booked.`;
    const mail = await parsed(
      multipart("alternative", [
        ["text/plain", `Booked.\n${SECRET}`],
        ["text/html", page],
      ]),
    );
    expect(mail).toMatchObject({
      text: "Booked.",
      hiddenText: `See you soon at the inn\n\n${SECRET}`,
      conceals: false,
    });
  });

  test("Unicode's tags are dropped, and a joiner inside a word is not", async () => {
    expect((await parsed({ text: "Hi\u{e0070}\u{e0061} می\u200cروم" })).text).toBe("Hi می\u200cروم");
  });

  test("no sentence holds it, and it raises a caution", async () => {
    const { db, ids } = await archiveWith({ box: [html(`Invoice due.<p hidden>${SECRET}`)] });
    const [message] = await messagesIn(db);
    expect(textOf(analyse(message).sentences)).toBe("Invoice due.");
    expect(await cautionsOf(db, { mailboxIds: [ids.box] }, message)).toEqual([expect.stringContaining("hidden text")]);
  });
});

test("only the first mail from a domain that resembles a known one raises a caution", async () => {
  const senders = [
    "kilnworks.example",
    "kilnvvorks.example",
    "kilnworks-pay.example",
    "kilnwroks.example",
    "kiln-works-bv.example",
  ];
  const harmless = ["mail.kilnworks.example", "glazes.example", "kilnvvorks.example"];
  const mails = [senders[0], senders[0], ...senders, ...harmless].map((domain, at) => ({
    from: `pay@${domain}`,
    subject: `${at}`,
    date: `2024-03-1${at}T10:00:00Z`,
  }));
  const { db, ids } = await archiveWith({ box: mails });
  const cautions = await Promise.all(
    (await messagesIn(db)).map((each) => cautionsOf(db, { mailboxIds: [ids.box] }, each)),
  );
  expect(cautions.flat()).toEqual(
    senders.slice(1).map((domain) => `This is the first mail from ${domain}, which resembles kilnworks.example.`),
  );
});

test("HTML that is nested past the limit is refused, unless plain text can take its place", async () => {
  const deep = `${"<div>".repeat(300_000)}Hello`;
  const { failures, messages } = await imported({
    a: eml(html(deep)),
    b: eml(
      multipart("alternative", [
        ["text/plain", "Plain."],
        ["text/html", deep],
      ]),
    ),
  });
  expect(failures).toEqual([expect.stringMatching(/^a: its HTML is nested deeper than the limit/)]);
  expect(messages).toMatchObject([{ text: "Plain." }]);
});

test("styles that would take minutes to apply are refused", () => {
  const page = `<style>b{${"color:red;".repeat(30_000)}}</style>${"<b>a</b>".repeat(10_000)}`;
  expect(() => htmlToText(page)).toThrow("more styles than the limit");
});

test("a mail that is forwarded inline keeps its header", async () => {
  const inner = ["message/rfc822\nContent-Disposition: inline", eml({ subject: "Kiln", text: "It is hot." })];
  const { text } = await parsed(multipart("mixed", [["text/html", "<p>Look."], inner]));
  expect(text).toMatch(/^Look.\s+From: Ann Lee <ann@corp.example>\nSubject: Kiln\n[\s\S]*It is hot.$/);
});

test("a client's markup tells a quotation in any language, and an indent from one", () => {
  const indent = `<blockquote style="margin:0 0 0 40px;border:none">Ie.</blockquote>`;
  const header = "Oddi wrth: Ann &lt;ann@x.example&gt;<br>Anfonwyd: 6 Mai 2024 09:20<br>Pwnc: Odyn";
  const parts = splitQuotes(htmlToText(`${indent}<hr><div id="divRplyFwdMsg">${header}</div><p>Wedi talu?`));
  expect(parts.map(({ text, quoted }) => [quoted?.author, text.trim()])).toEqual([
    [undefined, "Ie."],
    ["Ann", "Wedi talu?"],
  ]);
});

test("a signature's logo is no attachment, and a pasted screenshot is one", async () => {
  const picture = (name, bytes) => [`image/png; name=${name}\nContent-ID: <${name}>`, "x".repeat(bytes)];
  const page = `<img src="cid:shot"><img src="cid:icon"><div id="Signature"><img src="cid:logo"></div>`;
  const parts = [["text/html", page], picture("logo", 30_000), picture("icon", 900), picture("shot", 30_000)];
  expect((await only(eml(multipart("related", parts)))).attachments).toMatchObject([{ name: "shot" }]);
});

test.each([
  [{}, false, false],
  [{ "List-Unsubscribe": "<https://x.example>" }, true, false],
  [{ "Auto-Submitted": "auto-generated" }, true, false],
  [{ "Auto-Submitted": "auto-generated", "In-Reply-To": "<a@x>" }, true, false],
  [{ "Auto-Submitted": "auto-generated", "In-Reply-To": "<a@x>", "X-MS-Exchange-Inbox-Rules-Loop": "b@x" }, true, true],
  [{ "Auto-Submitted": "no" }, false, false],
  [{ "Auto-Submitted": "auto-replied" }, true, true],
  [{ "List-Id": "<team.x.example>", "List-Post": "<mailto:team@x.example>", Precedence: "list" }, false, false],
])("the headers %j make a mail bulk: %s, and an automatic reply: %s", async (headers, bulk, autoReply) => {
  expect(await only(eml(headers))).toMatchObject({ bulk, autoReply });
});

test("a mail that a group sends in its own name is from its writer", async () => {
  const group = { from: `"'Bo Ek' via Sales" <sales@x.example>`, "X-Original-Sender": "bo@y.example" };
  expect(await only(eml({ ...group, "List-Post": "<mailto:sales@x.example>" }))).toMatchObject({
    from: { name: "Bo Ek", address: "bo@y.example" },
    via: "sales@x.example",
  });
  expect((await parsed(group)).from.address).toBe("sales@x.example");
});

test("an Outlook item that was sent on someone's behalf is from them", async () => {
  const texts = { "0C1A": "Paul", "0C1F": "paul@x.example", "0042": "Edda", "0065": "edda@x.example" };
  expect((await parseMsg(Buffer.from(msgOf({ texts })))).from).toEqual({ name: "Edda", address: "edda@x.example" });
});

test.each(["Odp: Kiln", "回复：Kiln", "VS: Antw: Kiln", "[EXT] RE: Kiln", "Ответ: Kiln"])(
  "%s is a reply",
  (subject) => {
    expect([isReply(subject), topicOf(subject)]).toEqual([true, "kiln"]);
  },
);
