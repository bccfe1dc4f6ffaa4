import { execFile } from "node:child_process";
import { inject } from "vitest";
import { packagePath } from "../../core/package.ts";
import { Settings } from "../../core/settings.ts";
import { folderWith } from "./files.ts";

/** Nothing listens on this port. */
export const DEAD_URL = "http://127.0.0.1:2";
export const DEAD_TENANTS = { MICROSOFT_API_URL: DEAD_URL, GOOGLE_API_URL: DEAD_URL };

const withoutSettings = Object.fromEntries(Object.entries(process.env).filter(([name]) => !(name in Settings.shape)));

/** The built command, in a home of its own. */
export function cliWith(settings = {}) {
  const home = folderWith();
  const base = {
    POSTBAG_HOME: home,
    POSTBAG_CACHE: inject("services").POSTBAG_CACHE,
    SLACK_API_URL: DEAD_URL,
    DISCORD_API_URL: DEAD_URL,
    ...DEAD_TENANTS,
  };

  /** `output()` on the promise gives what it has printed so far. */
  function run(args, more = {}) {
    let printed = "";
    const ended = new Promise((resolve) => {
      const options = { cwd: home, env: { ...withoutSettings, ...base, ...settings, ...more } };
      execFile(process.execPath, [packagePath("dist/bin/main.js"), ...args], options, (error, stdout, stderr) =>
        resolve({ code: error ? error.code : 0, stdout, stderr }),
      ).stdout.on("data", (text) => {
        printed += text;
      });
    });
    return Object.assign(ended, { output: () => printed });
  }
  async function json(args, more = {}) {
    const { code, stdout, stderr } = await run([...args, "--json"], more);
    if (code) throw new Error(`postbag ${args.join(" ")} failed: ${stderr}`);
    return JSON.parse(stdout);
  }
  return { home, run, json };
}
