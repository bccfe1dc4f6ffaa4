import type { Command } from "@commander-js/extra-typings";
import { columns } from "../../core/columns.ts";
import { isPlatform, PLATFORM_NAMES } from "../../core/settings/chat.ts";
import { SERVICE_NAMES, SERVICES, type ServiceName } from "../../deploy/local/services.ts";
import {
  runningServices,
  startSupervising,
  stopStack,
  stopSupervising,
  watchStack,
  withLocalAddresses,
} from "../../deploy/local/stack.ts";
import { listImports } from "../../indexer/ingest/imports/view.ts";
import { countUnindexed } from "../../indexer/ingest/indexing.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { embeddingProgress } from "../../indexer/retrieval/embeddings/compute.ts";
import { BASE } from "../../models/registry.ts";
import { catchUp } from "../archive.ts";
import {
  archiveOf,
  type Context,
  engineOf,
  jobsOf,
  modelOf,
  required,
  terminalSettings,
  withServices,
} from "../context.ts";
import { type Output, print } from "../output.ts";
import { baseModelName, registryOf } from "./models.ts";

async function startAll(given: Context): Promise<void> {
  const context = await withServices(given, ["search", "queue", "model"], true);
  const indexExists = await (await engineOf(context)).exists();
  (await jobsOf(context)).redis.disconnect();
  await modelOf(context);
  // This downloads the encoders here, where their progress can be seen, and not inside the API.
  await archiveOf(context);
  await withServices(given, ["worker", "trainer", "api", ...PLATFORM_NAMES], true);
  if (!indexExists || (await countUnindexed(given.db))) await catchUp(given);
}

/**
 * Returns when every part is ready. Running services whose settings have changed are restarted.
 * If a part fails, those that were not running before are stopped again. With `watch`, the caller does the supervising.
 */
export async function bringUp(context: Context, { watch = false } = {}): Promise<void> {
  const home = context.settings.POSTBAG_HOME;
  await stopSupervising(home);
  const wereRunning = runningServices(home);
  const others = SERVICE_NAMES.filter((name) => !wereRunning.has(name));
  await startAll(context).catch(async (error) => {
    await stopStack(home, others);
    throw error;
  });
  if (!watch) await startSupervising(home);
}

/** The API's address. The local stack is started unless the API is elsewhere or already running. */
export async function runningApi(context: Context): Promise<string> {
  if (!withLocalAddresses(context.settings).POSTBAG_API_URL) await bringUp(context);
  return required(withLocalAddresses(context.settings), "POSTBAG_API_URL");
}

async function reportOf(context: Context) {
  const { settings, db } = context;
  const { live } = await registryOf(context);
  const running = runningServices(settings.POSTBAG_HOME);
  const embedded = await embeddingProgress(db);
  const mailboxes = await listMailboxes(db);
  function stateOf(name: ServiceName): string {
    if (SERVICES[name].isLocal(settings)) return running.has(name) ? "running" : "stopped";
    return isPlatform(name) ? "not set up" : "external";
  }
  return {
    home: settings.POSTBAG_HOME,
    apiUrl: withLocalAddresses(settings).POSTBAG_API_URL ?? null,
    model: (await baseModelName(context)) ?? null,
    adapter: live === BASE ? null : live,
    mailboxes: mailboxes.length,
    messages: mailboxes.reduce((sum, { messages }) => sum + messages, 0),
    unindexed: await countUnindexed(db),
    perMailbox: mailboxes.map(({ id, name, messages, waiting, newest, importedAt }) => ({
      name,
      messages,
      waiting,
      // Null for a mailbox that has not been asked yet, and so is not embedded.
      unembedded: embedded.find(({ mailboxId }) => mailboxId === id)?.waiting ?? null,
      newest,
      importedAt,
    })),
    failingSources: (await listImports(db, 0)).flatMap(({ id, origin, error }) =>
      error ? [{ id, origin, error }] : [],
    ),
    services: SERVICE_NAMES.map((name) => ({
      name,
      state: stateOf(name),
      pid: running.get(name)?.process.pid ?? null,
    })),
  };
}

function mailboxesText({ perMailbox, failingSources }: Awaited<ReturnType<typeof reportOf>>): string {
  if (!perMailbox.length) return "";
  const rows = perMailbox.map(({ name, messages, waiting, unembedded, newest, importedAt }) => [
    name,
    `${messages}`,
    `${waiting}`,
    newest?.slice(0, 10) ?? "",
    importedAt?.slice(0, 19) ?? "",
    `${unembedded ?? "–"}`,
  ]);
  const failing = failingSources.map(({ id, origin, error }) => `\nSource ${id}, ${origin}, is failing: ${error}`);
  return `\n\n${columns([["MAILBOX", "MESSAGES", "NOT INDEXED", "NEWEST", "LAST SYNC (UTC)", "NOT EMBEDDED"], ...rows])}${failing.join("")}`;
}

async function statusOf(context: Context): Promise<Output> {
  const report = await reportOf(context);
  const { home, apiUrl, model, adapter, mailboxes, messages, unindexed, services } = report;
  const text = columns([
    ["Home", home],
    ["API", apiUrl ?? "not running; `postbag up` starts it"],
    ["Model", (model ?? "–") + (adapter ? `, with the adapter ${adapter}` : "")],
    ["Mailboxes", `${mailboxes}`],
    ["Messages", unindexed ? `${messages}, of which ${unindexed} are not searchable yet` : `${messages}`],
    ...services.map(({ name, state, pid }) => [`  ${name}`, pid ? `${state}, process ${pid}` : state]),
  ]);
  return { value: report, text: text + mailboxesText(report) };
}

export const status = (command: Command): void => command.run(statusOf);

export const up = (command: Command): void =>
  command.option("--watch", "stay in the foreground, and stop the stack when stopped").run(async (context, options) => {
    await bringUp(context, options);
    print(options, await statusOf(context));
    if (!options.watch) return;
    const leaving = new AbortController();
    for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => leaving.abort());
    await watchStack(context, leaving.signal);
    if (leaving.signal.aborted) await stopStack(context.settings.POSTBAG_HOME);
  });

/** It opens no database, so that it also works when the database is broken or the disk is full. */
export function down(command: Command): void {
  command.option("--json", "print one JSON value").action(async (options) => {
    const stopped = await stopStack(terminalSettings().POSTBAG_HOME);
    const text = stopped.length ? `Stopped ${stopped.join(", ")}.` : "Nothing was running.";
    print(options, { value: { stopped }, text });
  });
}
