import { statfsSync } from "node:fs";
import type { Command } from "@commander-js/extra-typings";
import { BOTS } from "../../bots/registry.ts";
import { columns } from "../../core/columns.ts";
import { PostbagError, rootCause } from "../../core/errors.ts";
import { vaultOf } from "../../core/secrets.ts";
import { byPlatform, isSetUp } from "../../core/settings/chat.ts";
import { builtKernels } from "../../deploy/local/kernels.ts";
import {
  findInstaller,
  installedProgram,
  isOnPath,
  missingProgram,
  type Program,
} from "../../deploy/local/programs.ts";
import { SERVICES, type ServiceName } from "../../deploy/local/services.ts";
import { runningServices, withLocalAddresses } from "../../deploy/local/stack.ts";
import { ocrOf } from "../../deploy/ocr.ts";
import { ocrFault, prepareOcr } from "../../indexer/ingest/attachments/ocr-faults.ts";
import { countUnindexed } from "../../indexer/ingest/indexing.ts";
import { tenantChecks } from "../../indexer/ingest/tenants/check.ts";
import { type Context, engineOf, jobsOf, modelOf, required } from "../context.ts";
import { print } from "../output.ts";

const MIN_FREE_GB = 2;
const PROBE_TIMEOUT_MS = 8000;

/** A check returns what it found, or throws an error that says what is wrong and how to mend it. */
type Check = () => Promise<string>;

function checksOf(given: Context): Record<string, Check> {
  const { POSTBAG_HOME, POSTBAG_CACHE } = given.settings;
  const context = { ...given, settings: withLocalAddresses(given.settings) };
  const running = runningServices(POSTBAG_HOME);

  /** A stack that is down is not broken, but one with a part missing is. */
  const service =
    (name: ServiceName, program: Program | undefined, probe: Check): Check =>
    async () => {
      if (!SERVICES[name].isLocal(given.settings) || running.has(name)) return probe();
      if (program && !installedProgram(POSTBAG_CACHE, program) && !findInstaller())
        throw new Error(missingProgram(program));
      if (running.has("api"))
        throw new Error(`It has stopped. \`postbag up\` starts it again; its log is in ${POSTBAG_HOME}/logs.`);
      return "not running; `postbag up` starts it";
    };

  return {
    async disk() {
      const { bavail, bsize } = statfsSync(POSTBAG_HOME);
      const free = `${((bavail * bsize) / 1e9).toFixed(1)} GB free in ${POSTBAG_HOME}`;
      if (bavail * bsize < MIN_FREE_GB * 1e9) throw new Error(`Only ${free}. Make room, or move POSTBAG_HOME.`);
      return free;
    },
    search: service("search", "meilisearch", async () => {
      if (!(await (await engineOf(context)).exists())) return "answers; `postbag up` builds its index";
      const waiting = await countUnindexed(context.db);
      return waiting ? `answers; ${waiting} mails wait to be indexed` : "answers";
    }),
    queue: service("queue", "valkey-server", async () => {
      const { redis } = await jobsOf(context);
      const memory = await redis.info("memory").finally(() => redis.disconnect());
      if (/maxmemory_policy:(?!noeviction)/.test(memory))
        throw new Error("It may drop jobs. Set its maxmemory-policy to noeviction.");
      return "answers";
    }),
    model: service("model", "llama-server", async () => {
      const isConda = SERVICES.model.isLocal(given.settings) && !isOnPath("llama-server");
      const kernels = isConda ? `, with ${builtKernels(POSTBAG_CACHE)?.name ?? "conda-forge's"} kernels` : "";
      return `serves ${(await modelOf(context)).name}${kernels}`;
    }),
    worker: service("worker", undefined, async () => "running"),
    async ocr() {
      const { POSTBAG_OCR } = given.settings;
      const fault = await ocrFault(context.db, POSTBAG_OCR);
      // Trying it again now also ends the worker's wait, if the cause has been mended.
      const ocr = fault && ocrOf(given.settings, given.progress);
      if (ocr) await prepareOcr(context.db, ocr);
      return POSTBAG_OCR === "off" ? "off" : `set to ${POSTBAG_OCR}`;
    },
    trainer: service("trainer", undefined, async () => "running"),
    api: service("api", undefined, async () => {
      const url = required(context.settings, "POSTBAG_API_URL");
      const response = await fetch(`${url}/readyz`, { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
      if (!response.ok)
        throw new Error(`${url} answers, but cannot reach all its parts. \`postbag up\` reconnects it.`);
      return `answers at ${url}`;
    }),
    async "sign-in"() {
      if (!given.settings.POSTBAG_OIDC_ISSUER) return "not set up";
      const { callbackUrlOf, discover } = await import("../../accounts/provider.ts");
      await discover(context.settings);
      return `the provider answers; its redirect URI must be ${callbackUrlOf(context.settings)}`;
    },
    ...byPlatform(
      (name): Check =>
        async () => {
          if (!isSetUp(name, given.settings)) return "not set up";
          const { workspace, shortfall } = await (await BOTS[name]()).checkAccount(given.settings);
          if (shortfall) throw new Error(shortfall);
          return service(name, undefined, async () => `connected to ${workspace}`)();
        },
    ),
  };
}

export const doctor = (command: Command): void =>
  command.run(async (context, options) => {
    const { db, settings } = context;
    const all = { ...checksOf(context), ...(await tenantChecks(db, vaultOf(settings), settings)) };
    const checks = await Promise.all(
      Object.entries(all).map(([name, check]) =>
        check().then(
          (detail) => ({ name, ok: true, detail }),
          (error) => ({ name, ok: false, detail: rootCause(error) }),
        ),
      ),
    );
    const ok = checks.every((check) => check.ok);
    const text = columns(checks.map(({ name, ok, detail }) => [ok ? "ok" : "FAIL", name, detail]));
    print(options, { value: { ok, checks }, text });
    if (!ok) throw new PostbagError("unavailable", "Some checks failed.");
  });
