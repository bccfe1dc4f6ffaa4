// The long-running services. `postbag up` starts each as `postbag serve NAME`.
import { once } from "node:events";
import { PostbagError } from "../../core/errors.ts";
import { createLogger, type Logger } from "../../core/log.ts";
import { vaultOf } from "../../core/secrets.ts";
import { READY_LINE } from "../../deploy/local/services.ts";
import { apiAddressOf, discordAccountOf, slackAccountOf } from "../bot-parts.ts";
import { type Context, engineOf, jobsOf, modelsOf, required, rerankerOf } from "../context.ts";

/** Work that is still going after this long is cut off. Indexing jobs are taken up again. */
const SHUTDOWN_MS = 3000;
const RETENTION_MS = 60_000;

/** Starts a service, and returns the function that stops it. Each loads only the libraries that it needs. */
type Starter = (context: Context, log: Logger) => Promise<() => Promise<unknown>>;

const STARTERS = {
  async api(context, log) {
    const { createApp } = await import("../../api/app.ts");
    const { db, settings } = context;
    const [host, port] = [settings.POSTBAG_HOST, required(settings, "POSTBAG_PORT")];
    const archive = { db, engine: await engineOf(context), reranker: await rerankerOf(context) };
    const server = createApp({ archive, settings, models: modelsOf(context) }, log).listen(port, host);
    await once(server, "listening").catch((error) => {
      throw new PostbagError(
        "unavailable",
        `The API cannot listen (${error.message}). Change POSTBAG_PORT or POSTBAG_HOST.`,
      );
    });
    return () => once(server.close(), "close");
  },
  async worker(context, log) {
    const [{ startIndexer }, { expireMail }] = await Promise.all([
      import("../../indexer/service.ts"),
      import("../../api/erasure/retention.ts"),
    ]);
    const { db, settings } = context;
    const chores = [{ name: "retention", work: () => expireMail(db), idleMs: RETENTION_MS }];
    return startIndexer({
      db,
      engine: await engineOf(context),
      jobs: await jobsOf(context),
      vault: vaultOf(settings),
      log,
      chores,
    });
  },
  async trainer(context, log) {
    const [{ startTrainer }, { runPartsOf, teacherOf }] = await Promise.all([
      import("../../trainer/service.ts"),
      import("../trainer-parts.ts"),
    ]);
    const { db, settings } = context;
    return startTrainer({
      archive: { db, engine: await engineOf(context) },
      jobs: await jobsOf(context),
      settings,
      models: settings.MODEL_URL ? modelsOf(context) : undefined,
      connectTeacher: () => teacherOf(context),
      openRunParts: () => runPartsOf(context),
      log,
    });
  },
  async slack({ settings }, log) {
    const { startSlackBot } = await import("../../bots/slack/bot.ts");
    return startSlackBot(slackAccountOf(settings), apiAddressOf(settings), log);
  },
  async discord({ settings }, log) {
    const { startDiscordBot } = await import("../../bots/discord/bot.ts");
    return startDiscordBot(discordAccountOf(settings), apiAddressOf(settings), log);
  },
} satisfies Record<string, Starter>;

export async function serve(context: Context, name: keyof typeof STARTERS): Promise<void> {
  const stop = await STARTERS[name](context, createLogger(name, context.settings.POSTBAG_LOG_LEVEL));
  context.progress.note(READY_LINE);
  await Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  setTimeout(() => process.exit(), SHUTDOWN_MS).unref();
  await stop();
}
