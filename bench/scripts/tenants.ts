// Rolls out a tenant against its vendor's stand-in, with throttling and a kill midway, and checks what everyone can ask.
// Usage: npm run bench -- tenants microsoft|google [MAILBOXES] [MAILS]
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../../core/package.ts";
import { stopStack } from "../../deploy/local/stack.ts";
import { rollOut } from "../../test/support/rollout.ts";
import { VENDORS } from "../../test/support/tenants.ts";

const [vendor, people = 300, mails = 200] = process.argv.slice(2).map((word) => Number(word) || word);
if (!(vendor in VENDORS)) throw new Error(`Name a vendor: ${Object.keys(VENDORS).join(" or ")}.`);
const home = mkdtempSync(join(tmpdir(), "postbag-bench-"));

function cliWith(settings) {
  const options = { cwd: home, env: { ...process.env, POSTBAG_HOME: home, ...settings } };
  const run = (args) =>
    new Promise((resolve) =>
      execFile(process.execPath, [packagePath("dist/cli/main.js"), ...args], options, (error, stdout, stderr) =>
        resolve({ error, stdout, stderr }),
      ),
    );
  async function json(args) {
    const { error, stdout, stderr } = await run([...args, "--json"]);
    if (error) throw new Error(`postbag ${args.join(" ")} failed: ${stderr}`);
    return JSON.parse(stdout);
  }
  return { home, run, json };
}

try {
  const { figures, stop } = await rollOut(vendor, { cliWith, people, mails, throttleEvery: 500 });
  await stop();
  console.log(JSON.stringify({ vendor, people, mails, ...figures }, null, 2));
  const { messages, wholeMailboxes, answeredFromOwn, refusedAnother, requestsWithoutChange, violations } = figures;
  // Graph is asked about each mailbox and its three folders. The rest is the directory's page.
  const allowed = people * (vendor === "microsoft" ? 4 : 1) + Math.ceil(people / 500);
  const isMet =
    messages === people * mails &&
    [wholeMailboxes, answeredFromOwn, refusedAnother].every((count) => count === people) &&
    requestsWithoutChange <= allowed &&
    !violations.length;
  console.log(isMet ? "Every target is met." : "A target is missed.");
  process.exitCode = isMet ? 0 : 1;
} finally {
  await stopStack(home);
  rmSync(home, { recursive: true });
}
