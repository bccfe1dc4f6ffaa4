// The peak memory of `postbag export`, on generated mail of about 5 kB each. Linux only.
// Usage: npm run bench -- export [MAILS]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../../core/package.ts";

const MAILS = Number(process.argv[2] ?? 50_000);
const MAIN = packagePath("dist/cli/main.js");
const scratch = mkdtempSync(join(tmpdir(), "postbag-export-"));
const options = { env: { ...process.env, POSTBAG_HOME: join(scratch, "home") }, stdio: ["ignore", 2, 2] };

const mailNumber = (number) => `From ann@corp.example Tue Mar  5 10:00:00 2024
Message-ID: <${number}@corp.example>
Date: ${new Date(1e12 + number * 60_000).toUTCString()}
From: Ann Lee <ann@corp.example>
To: Owen Hart <owen@corp.example>, Desk <desk${number % 500}@corp.example>
Subject: Kiln report ${number}

${`The kiln held its heat through the night, and batch ${number} came out whole.\n`.repeat(65)}
`;

async function measure(format) {
  const [file, start] = [join(scratch, `all.${format}`), performance.now()];
  const command = spawn(process.execPath, [MAIN, "export", "kiln", "--out", file], options);
  let peakKb = 0;
  const watch = setInterval(() => {
    // The kernel keeps the peak itself. A process that has ended but is not reaped yet has none.
    peakKb = Number(readFileSync(`/proc/${command.pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)?.[1] ?? peakKb);
  }, 20);
  const [code] = await once(command, "exit");
  clearInterval(watch);
  if (code) throw new Error("The export failed.");
  const seconds = Math.round((performance.now() - start) / 1000);
  return { peakMb: Math.round(peakKb * 0.001024), fileMb: Math.round(statSync(file).size / 1e6), seconds };
}

try {
  const source = join(scratch, "source.mbox");
  for (let number = 0; number < MAILS; number++) appendFileSync(source, mailNumber(number));
  execFileSync(process.execPath, [MAIN, "import", source, "--mailbox", "box"], options);
  console.log({ mails: MAILS, mbox: await measure("mbox"), zip: await measure("zip") });
} finally {
  execFileSync(process.execPath, [MAIN, "down"], options);
  rmSync(scratch, { recursive: true });
}
