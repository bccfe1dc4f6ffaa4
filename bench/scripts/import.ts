// Reports the time, peak memory and size of imports. FOLDER holds a folder for each mailbox.
// Usage: npm run bench -- import FOLDER                               (into the empty POSTBAG_HOME)
//        npm run bench -- import --originals FOLDER [ROUNDS=2]
//        npm run bench -- import --growth [MEGABYTES=100] [RECIPIENTS=10000]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readSettings } from "../../core/settings.ts";
import { stopStack } from "../../deploy/local/stack.ts";
import { eml, folderWith } from "../../test/support/files.ts";
import { diskMb, timeImport } from "./timed-import.ts";

/** Imports without and with originals, by turns, and reports what originals add to the time. */
async function compareOriginals(folder, rounds = 2) {
  const seconds = { off: [], on: [] };
  for (let round = 0; round < rounds; round++) {
    for (const originals of round % 2 ? ["on", "off"] : ["off", "on"]) {
      const home = mkdtempSync(join(tmpdir(), "postbag-bench-"));
      try {
        const figures = await timeImport(home, folder, { POSTBAG_ORIGINALS: originals });
        console.log({ originals, ...figures, originalsMb: originals === "on" ? diskMb(join(home, "originals")) : 0 });
        seconds[originals].push(figures.seconds);
      } finally {
        await stopStack(home);
        rmSync(home, { recursive: true });
      }
    }
  }
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  console.log({ seconds, addedPercent: Math.round(100 * (sum(seconds.on) / sum(seconds.off) - 1)) });
}

/** Imports one very long mail, and three mails to very many people, each at two sizes that are ten times apart. */
async function measureGrowth(megabytes = 100, recipients = 10_000) {
  const LINE = "The kiln was fired on Monday, and the glaze came out as we had hoped.\n";

  const INPUTS = {
    megabytes: [megabytes, (size) => ({ "box/1": eml({ text: LINE.repeat((size * 1e6) / LINE.length) }) })],
    recipients: [
      recipients,
      (size) => {
        const to = Array.from({ length: size }, (_, at) => `first${at}.last${at}@corp.example`).join(",\n ");
        return Object.fromEntries([..."abc"].map((subject) => [`box/${subject}`, eml({ subject, to })]));
      },
    ],
  };

  const home = folderWith();
  try {
    // The first import also starts the stack, which is not what is measured.
    await timeImport(home, folderWith({ "box/1": eml({}) }));
    for (const [unit, [largest, filesOf]] of Object.entries(INPUTS)) {
      for (const size of [largest / 10, largest]) {
        const folder = folderWith(filesOf(size));
        const { seconds, ownPeakMb } = await timeImport(home, folder).finally(() =>
          rmSync(folder, { recursive: true }),
        );
        console.log({ [unit]: size, seconds, ownPeakMb });
      }
    }
  } finally {
    await stopStack(home);
    rmSync(home, { recursive: true });
  }
}

const [first, ...rest] = process.argv.slice(2);
if (first === "--originals") await compareOriginals(rest[0], ...rest.slice(1).map(Number));
else if (first === "--growth") await measureGrowth(...rest.map(Number));
else console.log(await timeImport(readSettings(process.env, process.cwd()).POSTBAG_HOME, first));
