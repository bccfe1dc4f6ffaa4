// Exact totals against a plain scan of the database, and whether an export imports as the same mails.
// Usage: npm run bench -- exact FOLDER, where FOLDER has a subfolder for each mailbox.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import fc from "fast-check";
import { engineOf, openContext, withServices } from "../../cli/context.ts";
import { noProgress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import { askerOf } from "../../core/scope.ts";
import { readSettings } from "../../core/settings.ts";
import { exactSearch } from "../../indexer/retrieval/search/exact.ts";

const QUERIES = 50;
const scratch = mkdtempSync(join(tmpdir(), "postbag-exact-"));
const homes = new Set();

function postbag(home, ...args) {
  homes.add(home);
  const env = { ...process.env, POSTBAG_HOME: join(scratch, home), POSTBAG_TIME_ZONE: "UTC" };
  const options = { env, stdio: ["ignore", "pipe", "inherit"] };
  const [command, ...rest] = args;
  return JSON.parse(
    execFileSync(process.execPath, [packagePath("dist/cli/main.js"), command, "--json", ...rest], options),
  );
}

const mailsOf = (home) =>
  new Sqlite(join(scratch, home, "postbag.db"), { readonly: true })
    .prepare(
      "select messages.*, name as mailbox from messages join mailboxes on mailboxes.id = mailbox_id order by messages.id",
    )
    .all()
    .map((row) => ({ ...row, bcc: [], ...JSON.parse(row.correspondents), files: JSON.parse(row.attachments) }));

// The plain scan shares no code with the search.
const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const spaced = (text) => ` ${wordsOf(text).join(" ")} `;
const spelled = ({ name, address }) => `${name} ${address}`;
const recipientsOf = ({ to, cc, bcc }) => [...to, ...cc, ...bcc];
function holds(mail, phrase) {
  mail.fields ??= [
    mail.subject,
    mail.text,
    ...JSON.parse(mail.attachment_texts ?? "[]"),
    ...mail.files.map(({ name }) => name),
    [mail.from, ...recipientsOf(mail)].map(spelled).join(" "),
  ].map(spaced);
  return mail.fields.some((field) => field.includes(spaced(phrase)));
}

/** Conditions that `mail` meets, or that exclude a word of `other`, each with its test. */
function conditionsFor(mail, other, pick) {
  const word = (text) => pick(wordsOf(text).filter((word) => /^[a-z]{3,}$/.test(word)));
  const [sought, unwanted, inSubject] = [word(mail.text), word(other.text), word(mail.subject)];
  const phrase = pick([...mail.text.matchAll(/\b[a-z]+\s+[a-z]+\b/g)])?.[0].replace(/\s+/, " ");
  const recipient = pick(recipientsOf(mail).filter(({ address }) => /^[\w.]+@[\w.]+\w$/.test(address)));
  const [name, domain] = [word(mail.from.name), recipient?.address.split("@")[1]];
  const day = new Date(mail.date ?? 0).toISOString().slice(0, 10);
  const goesBy = (person, name) => spaced(spelled(person)).includes(` ${name} `);
  const isAt = ({ address }) => address.endsWith(`@${domain}`) || address.endsWith(`.${domain}`);
  return [
    sought && [sought, (m) => holds(m, sought)],
    unwanted && [`-${unwanted}`, (m) => !holds(m, unwanted)],
    phrase && [`"${phrase}"`, (m) => holds(m, phrase)],
    inSubject && [`subject:${inSubject}`, (m) => spaced(m.subject).includes(` ${inSubject} `)],
    name && [`from:${name}`, (m) => goesBy(m.from, name)],
    recipient && [`to:${recipient.address}`, (m) => recipientsOf(m).some((to) => to.address === recipient.address)],
    recipient && [`to:${domain}`, (m) => recipientsOf(m).some(isAt)],
    [`after:${day}`, (m) => m.date !== null && m.date >= Date.parse(day)],
    [`before:${day}`, (m) => m.date !== null && m.date < Date.parse(day)],
    [`in:"${mail.mailbox}"`, (m) => m.mailbox === mail.mailbox],
    [`${mail.files.length ? "" : "-"}has:attachment`, (m) => !m.files.length === !mail.files.length],
  ].filter(Boolean);
}

async function compareTotals(mails) {
  const settings = readSettings({ ...process.env, POSTBAG_HOME: join(scratch, "first") }, scratch);
  const context = await withServices(await openContext(settings, noProgress), ["search"]);
  const stores = { db: context.db, engine: await engineOf(context) };
  const asker = askerOf([...new Set(mails.map(({ mailbox_id }) => mailbox_id))], "UTC");
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed: 1, numRuns: 30 * QUERIES });
  const pick = (items) => items[numbers.pop() % items.length];
  let equal = 0;
  for (let count = 0; count < QUERIES; count++) {
    const conditions = conditionsFor(pick(mails), pick(mails), pick);
    const chosen = [...new Set([pick(conditions), pick(conditions), pick(conditions)])];
    const query = chosen.map(([text]) => text).join(" ");
    const scanned = mails.filter((mail) => chosen.every(([, passes]) => passes(mail))).length;
    const { total } = await exactSearch(stores, asker, query);
    console.error(`${total === scanned ? "equal " : "DIFFER"} ${total} ${scanned} ${query}`);
    equal += Number(total === scanned);
  }
  return equal;
}

/** The export is imported into one mailbox, so a mail that lay in two comes back once. */
function roundTrip(mails, format) {
  const file = join(scratch, `all.${format}`);
  const everything = [...new Set(mails.map(({ mailbox }) => `in:"${mailbox}"`))].join(" ");
  const { exported, rebuilt } = postbag("first", "export", everything, "--out", file);
  const { failed } = postbag(format, "import", file, "--mailbox", "all");
  const keysOf = (mails) =>
    new Set(
      mails.map((m) =>
        JSON.stringify([
          m.date,
          m.subject,
          m.from.address,
          m.to.map(({ address }) => address).sort(),
          m.files,
          m.text.replace(/\s+/g, " "),
        ]),
      ),
    );
  const [before, after] = [keysOf(mails), keysOf(mailsOf(format))];
  const missingFrom = (keys, others) => [...others].filter((key) => !keys.has(key)).length;
  return { exported, rebuilt, failed, lost: missingFrom(after, before), gained: missingFrom(before, after) };
}

try {
  postbag("first", "import", process.argv[2], "--each-folder");
  const mails = mailsOf("first");
  const figures = { mails: mails.length, queries: QUERIES, equalTotals: await compareTotals(mails) };
  console.log({ ...figures, mbox: roundTrip(mails, "mbox"), zip: roundTrip(mails, "zip") });
} finally {
  for (const home of homes) postbag(home, "down");
  rmSync(scratch, { recursive: true });
}
