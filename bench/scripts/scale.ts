// Imports synthetic mail, made by varying a real sample, at two sizes, and times searches. Linux only.
// Usage: npm run bench -- scale MAILDIR QUESTIONS [SMALL] [LARGE]. A size of 0 is left out.
import { createWriteStream, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { openArchive } from "../../cli/archive.ts";
import { openContext } from "../../cli/context.ts";
import { noProgress } from "../../core/log.ts";
import { askerOf } from "../../core/scope.ts";
import { readSettings } from "../../core/settings.ts";
import { stopStack } from "../../deploy/local/stack.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { search } from "../../indexer/retrieval/search/search.ts";
import { readQuestions } from "../../trainer/evaluation/questions.ts";
import { timeImport } from "./timed-import.ts";

const [maildir, questionsPath, small = 50_000, large = 500_000] = process.argv.slice(2);
const MAILBOX_MAILS = Number(small);
/** Pictures on some mails of the large run's first mailbox take its mbox past 2 GB. */
const [LARGE_MBOX_BYTES, PICTURE_EVERY] = [2.2e9 * (large / 500_000), 25];
const SEARCHES = 100;

const files = readdirSync(maildir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());

/** Each gets its own Message-ID, minute and reference number, and other figures than its original has. */
function variedMail(number, pictureBytes) {
  const { parentPath, name } = files[(number * 7919) % files.length];
  const [head, ...body] = readFileSync(join(parentPath, name), "latin1").split(/\r?\n\r?\n/);
  const round = Math.floor(number / files.length);
  const text = `${body.join("\n\n").replace(/\b\d{3,}\b/g, (figure) => `${Number(figure) + round}`)}\n\nRef. S${number}`;
  const headers = head.split(/\r?\n(?![ \t])/).filter((line) => !/^(message-id|date|content-)/i.test(line));
  headers.push(`Message-ID: <${number}@synthetic.example>`, `Date: ${new Date(9e11 + 60_000 * number).toUTCString()}`);
  const picture = `Content-Type: image/png\nContent-Transfer-Encoding: base64\n\n${`${"A".repeat(76)}\n`.repeat(pictureBytes / 77)}`;
  const content = pictureBytes
    ? `Content-Type: multipart/mixed; boundary=zz\n\n--zz\n\n${text}\n--zz\n${picture}--zz--`
    : `\n${text}`;
  return Buffer.from(
    `From x Mon Jan  1 00:00:00 2001\n${headers.join("\n")}\n${content.replace(/^From /gm, ">From ")}\n\n`,
    "latin1",
  );
}

async function measure(total) {
  const home = mkdtempSync(join(tmpdir(), "postbag-scale-"));
  const folder = join(home, "mail");
  mkdirSync(folder);
  try {
    for (let start = 0; start < total; start += MAILBOX_MAILS) {
      const pictureBytes = total > MAILBOX_MAILS && !start ? (LARGE_MBOX_BYTES * PICTURE_EVERY) / MAILBOX_MAILS : 0;
      function* mails() {
        for (let at = start; at < start + MAILBOX_MAILS; at++)
          yield variedMail(at, at % PICTURE_EVERY ? 0 : pictureBytes);
      }
      await pipeline(mails(), createWriteStream(join(folder, `box-${start}.mbox`)));
    }
    const { seconds, ownPeakMb, indexMb } = await timeImport(home, folder);

    const context = await openContext(readSettings({ ...process.env, POSTBAG_HOME: home }, home), noProgress);
    const [archive, mailboxes] = [await openArchive(context), await listMailboxes(context.db)];
    const times = [];
    for (const { question: text } of readQuestions(questionsPath).slice(0, SEARCHES)) {
      const start = performance.now();
      await search(archive, askerOf([mailboxes.at(-1).id], "UTC"), { text });
      times.push(Math.round(performance.now() - start));
    }
    times.sort((a, b) => a - b);
    const mails = mailboxes.reduce((sum, { messages }) => sum + messages, 0);
    const largestMboxMb = Math.round(statSync(join(folder, "box-0.mbox")).size / 1e6);
    const searchMs = { medianMs: times[times.length >> 1], p95Ms: times[Math.floor(0.95 * (times.length - 1))] };
    return {
      mails,
      largestMboxMb,
      seconds,
      msPerMail: ((1000 * seconds) / mails).toFixed(2),
      ownPeakMb,
      indexMb,
      ...searchMs,
    };
  } finally {
    await stopStack(home);
    rmSync(home, { recursive: true });
  }
}

for (const total of [small, large].map(Number).filter(Boolean)) console.log(await measure(total));
process.exit();
