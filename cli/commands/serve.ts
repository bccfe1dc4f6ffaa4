// The long-running services. `postbag up` starts each as `postbag serve NAME`.

import { once } from "node:events";
import { createServer } from "node:http";
import { Argument, type Command } from "@commander-js/extra-typings";
import { PostbagError } from "../../core/errors.ts";
import { createLogger, type Logger, loggedProgress } from "../../core/log.ts";
import { vaultOf } from "../../core/secrets.ts";
import { byPlatform, isPlatform, type PlatformName } from "../../core/settings/chat.ts";
import type { Settings } from "../../core/settings.ts";
import { READY_LINE } from "../../deploy/local/services.ts";
import { embedInBackground } from "../../indexer/retrieval/embeddings/compute.ts";
import type { Embedder } from "../../indexer/retrieval/encoders.ts";
import { backgroundEmbedderOf } from "../archive.ts";
import { archiveOf, type Context, engineOf, jobsOf, modelsOf, presenceOf, required } from "../context.ts";
import { execute } from "../execute.ts";
import { tidy } from "../settle.ts";

const IDLE_SWEEP_MS = 100;
const EMBEDDING_MS = 10_000;
const RETENTION_MS = 60_000;
const TIDY_MS = 2000;
const UPLOADS_MS = 5000;

/** Starts a service, and returns the function that stops it. Each loads only the libraries that it needs. */
type Starter = (context: Context, log: Logger) => Promise<() => Promise<unknown>>;

const botStarter =
  (name: PlatformName): Starter =>
  async ({ settings }, log) => {
    const { startReportingBot } = await import("../../bots/reporting.ts");
    const [url, serviceToken] = [required(settings, "POSTBAG_API_URL"), required(settings, "POSTBAG_SERVICE_TOKEN")];
    const api = { url, serviceToken, deadlineSeconds: settings.POSTBAG_DEADLINE_SECONDS };
    return startReportingBot(name, settings, api, log);
  };

const STARTERS = {
  async api(context, log) {
    const { createApp } = await import("../../api/app.ts");
    const { MAX_UPLOAD_MS } = await import("../../api/limits.ts");
    const { settings } = context;
    const [host, port] = [settings.POSTBAG_HOST, required(settings, "POSTBAG_PORT")];
    const archive = await archiveOf(context);
    const app = createApp({ archive, settings, models: modelsOf(context), presence: await presenceOf(context) }, log);
    const server = app.listen(port, host);
    server.requestTimeout = MAX_UPLOAD_MS;
    await once(server, "listening").catch((error) => {
      throw new PostbagError(
        "unavailable",
        `The API cannot listen (${error.message}). Change POSTBAG_PORT or POSTBAG_HOST.`,
      );
    });
    return () => {
      // Each connection goes once its request is answered.
      setInterval(() => server.closeIdleConnections(), IDLE_SWEEP_MS).unref();
      return once(server.close(), "close");
    };
  },
  async worker(context, log) {
    const { startIndexer } = await import("../../indexer/ingest/service.ts");
    const { expireMail } = await import("../../accounts/erasure/retention.ts");
    const { originalsOf } = await import("../../indexer/ingest/originals/store.ts");
    const { ocrOf } = await import("../../deploy/ocr.ts");
    const { tenancyOf } = await import("../../accounts/tenancy.ts");
    const { sweepUploads } = await import("../../indexer/ingest/imports/uploads.ts");
    const { assistantChores } = await import("../../assistant/chores.ts");
    const { db, settings } = context;
    const presence = await presenceOf(context);
    let embedder: Promise<Embedder | undefined> | undefined;
    const backgroundEmbedder = () => (embedder ??= backgroundEmbedderOf(context));
    const chores = [
      ...assistantChores(db),
      { name: "retention", work: () => expireMail(db), idleMs: RETENTION_MS },
      { name: "tending the ledger and unfinished backups", work: () => tidy(context), idleMs: TIDY_MS },
      { name: "sweeping uploads", work: () => sweepUploads(db, settings), idleMs: UPLOADS_MS },
      {
        name: "embedding",
        work: async () => !(await presence?.count("question")) && embedInBackground(db, backgroundEmbedder),
        idleMs: EMBEDDING_MS,
      },
    ];
    return startIndexer({
      db,
      engine: await engineOf(context),
      jobs: await jobsOf(context),
      vault: vaultOf(settings),
      originals: originalsOf(settings),
      ocr: ocrOf(settings, context.progress),
      tenancy: tenancyOf(db, settings),
      log,
      chores,
    });
  },
  async trainer(context, log) {
    const { startTrainer } = await import("../../trainer/service.ts");
    const { runPartsOf, teacherOf } = await import("../trainer-parts.ts");
    const { settings } = context;
    return startTrainer({
      archive: await archiveOf(context),
      jobs: await jobsOf(context),
      settings,
      models: settings.MODEL_URL ? modelsOf(context) : undefined,
      connectTeacher: () => teacherOf(context),
      openRunParts: () => runPartsOf(context),
      log,
    });
  },
  async sampler(context, log) {
    const { startSampler } = await import("../../trainer/rollout/samplers.ts");
    const { runPartsOf } = await import("../trainer-parts.ts");
    return startSampler(await runPartsOf(context), await jobsOf(context), log);
  },
  ...byPlatform(botStarter),
} satisfies Record<string, Starter>;

/** For a supervisor. It answers once the service is ready, and for as long as that is not stuck. */
function serveHealth({ POSTBAG_HEALTH_PORT: port, POSTBAG_HOST: host }: Settings): void {
  if (port) createServer((_request, response) => response.end("ok")).listen(port, host);
}

type Name = keyof typeof STARTERS;

async function runService(context: Context, name: Name): Promise<undefined> {
  const { settings } = context;
  const log = createLogger(name, settings.POSTBAG_LOG_LEVEL);
  const stop = await STARTERS[name]({ ...context, progress: loggedProgress(log) }, log);
  // The bots have no Redis, so the API marks them.
  if (name !== "api" && !isPlatform(name)) (await presenceOf(context))?.keepMarked(name);
  serveHealth(settings);
  // A line of its own, which supervisors can wait for at any log level.
  context.progress.note(READY_LINE);
  await Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  log.info("Stopping.");
  // Jobs that are cut off are taken up again.
  setTimeout(() => process.exit(), 1000 * settings.POSTBAG_SHUTDOWN_SECONDS).unref();
  await stop();
}

export function serve(command: Command): void {
  command
    .addArgument(new Argument("<service>").choices(Object.keys(STARTERS) as Name[]))
    .action((name) => execute(command, (context) => runService(context, name)));
}
