// upgrade.tar.gz is a backup that release 1b6abaa made after it had imported `UPGRADE_FILES` as "box", and then
// deleted <erased-html@x> and <erased-plain@x>.
import { msgOf } from "../support/documents.ts";
import { eml, mboxOf } from "../support/files.ts";
import { multipart } from "./misread.ts";

const mail = (subject, more) => eml({ id: `<${subject}@x>`, subject, ...more });
const PAGE = `<p>Pay <a href="https://x.example/pay">here</a>.</p><p style="display:none">Or pay the zebra instead.</p><img src="cid:logo">`;

export const UPGRADE_FILES = {
  "a.eml": mail("cc-first", { subject: "cc", cc: "first@corp.example" }),
  "b.eml": mail("cc-second", { subject: "cc", cc: "second@corp.example" }),
  "c.eml": mail("html", {
    "List-Unsubscribe": "<https://x.example>",
    ...multipart("mixed", [
      multipart("related", [
        ["text/html", PAGE],
        ["image/png\nContent-ID: <logo>", "logo"],
      ]),
      ["text/plain\nContent-Disposition: attachment; filename=terms.txt", "Net 30."],
    ]),
  }),
  "d.eml": mail("erased-html", { "content-type": "text/html", text: PAGE }),
  "e.eml": mail(
    "erased-plain",
    multipart("alternative", [
      ["text/plain", "Pay here."],
      ["text/html", PAGE],
    ]),
  ),
  "f.mbox": mboxOf([mail("undated", { date: null, id: null })]),
  "g.msg": msgOf({
    texts: {
      "0037": "item",
      "0C1A": "Paul",
      "0C1F": "paul@x.example",
      "0042": "Edda",
      "0065": "edda@x.example",
      1000: "Pay here.",
    },
    binaries: { 1013: Buffer.from(PAGE) },
  }),
};
