import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import getPort, { clearLockedPorts } from "get-port";
import { isDiskFull, PostbagError, rootCause } from "../../core/errors.ts";
import { withLock } from "../../core/lock.ts";
import type { Progress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import type { Settings } from "../../core/settings.ts";
import { isAlive, type Process, startDetached, stopProcess } from "./processes.ts";
import { LOOPBACK, SERVICE_NAMES, SERVICES, type ServiceName } from "./services.ts";
import { readState, type ServiceState, type StackState, statePath, writeState } from "./state.ts";

const START_TIMEOUT_MS = 180_000;
const PROBE_TIMEOUT_MS = 2000;
const POLL_MS = 50;
const WATCH_MS = 1000;
const MAX_RETRY_MS = 30_000;

const logPath = (home: string, name: ServiceName | "supervisor"): string => join(home, "logs", `${name}.log`);

export function runningServices(home: string): Map<ServiceName, ServiceState> {
  const { services } = readState(home);
  return new Map(
    SERVICE_NAMES.flatMap((name) =>
      services[name] && isAlive(services[name].process) ? [[name, services[name]]] : [],
    ),
  );
}

/** The settings, with the addresses and keys of the local services that are running filled in. */
export function withLocalAddresses(settings: Settings): Settings {
  const { keys } = readState(settings.POSTBAG_HOME);
  const resolved = { ...settings };
  for (const [name, { port, model }] of runningServices(settings.POSTBAG_HOME)) {
    if (!SERVICES[name].isLocal(settings)) continue;
    Object.assign(resolved, SERVICES[name].address?.(port, keys, settings), model && { POSTBAG_MODEL: model });
  }
  return resolved;
}

async function isReady(home: string, name: ServiceName, port: number): Promise<boolean | "failed"> {
  const { ready } = SERVICES[name];
  if (typeof ready === "function") return ready(port, readState(home).keys);
  if (ready instanceof RegExp) return ready.test(readFileSync(logPath(home, name), "utf8"));
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  const response = await fetch(`http://${LOOPBACK}:${port}${ready}`, { signal }).catch(() => undefined);
  return response?.ok ?? false;
}

async function waitUntilReady(home: string, name: ServiceName, { process, port }: ServiceState): Promise<void> {
  const log = logPath(home, name);
  for (const giveUp = Date.now() + START_TIMEOUT_MS; isAlive(process) && Date.now() < giveUp; await sleep(POLL_MS)) {
    const ready = await isReady(home, name, port);
    if (ready === "failed") break;
    if (ready) return;
  }
  await stopProcess(process);
  const logTail = readFileSync(log, "utf8").trim().split("\n").slice(-4).join("\n");
  throw new PostbagError("unavailable", `The ${name} service did not start. ${log} ends:\n${logTail}`);
}

/** Stops the new process if the state cannot be written, because nothing could find that process again. */
async function record(home: string, state: StackState, started: Process): Promise<void> {
  try {
    writeState(home, state);
  } catch (error) {
    await stopProcess(started);
    throw error;
  }
}

interface Start {
  settings: Settings;
  progress: Progress;
  /** Whether a running service is restarted if its settings have changed. */
  refresh: boolean;
}

async function startService(name: ServiceName, state: StackState, { settings, progress, refresh }: Start) {
  const home = settings.POSTBAG_HOME;
  const last = state.services[name];
  const running = last && isAlive(last.process) ? last : undefined;
  const otherModelWanted =
    name === "model" && settings.POSTBAG_MODEL !== undefined && settings.POSTBAG_MODEL !== running?.model;
  if (running && !refresh && !otherModelWanted) return;

  // get-port would refuse a port that it has handed to this service before.
  clearLockedPorts();
  const givenPort = name === "api" ? settings.POSTBAG_PORT : undefined;
  const port = givenPort ?? running?.port ?? (await getPort({ host: LOOPBACK, port: last?.port }));
  const addressed = name === "model" ? settings : withLocalAddresses(settings);
  const { model, ...command } = await SERVICES[name].command({ settings: addressed, keys: state.keys, port, progress });
  const launch = createHash("sha256").update(JSON.stringify(command)).digest("hex");
  if (running?.launch === launch) return;
  if (running) await stopProcess(running.process);

  const started = { port, launch, model, process: await startDetached(command, home, logPath(home, name)) };
  state.services[name] = started;
  state.down = false;
  if (model && !settings.POSTBAG_MODEL) state.defaultModel = model;
  await record(home, state, started.process);
  await waitUntilReady(home, name, started);
}

async function stopServices(home: string, names: readonly ServiceName[]): Promise<ServiceName[]> {
  const running = [...runningServices(home)].filter(([name]) => names.includes(name)).reverse();
  for (const [, { process }] of running) await stopProcess(process);
  return running.map(([name]) => name);
}

/** Starts those of the services that are local and not running, and returns the settings with their addresses. */
export async function startStack(names: readonly ServiceName[], start: Start): Promise<Settings> {
  const { settings, refresh } = start;
  const home = settings.POSTBAG_HOME;
  mkdirSync(join(home, "logs"), { recursive: true, mode: 0o700 });
  await withLock(statePath(home), async () => {
    const state = readState(home);
    for (const name of SERVICE_NAMES.filter((name) => names.includes(name))) {
      if (SERVICES[name].isLocal(settings)) await startService(name, state, start);
      else if (refresh) await stopServices(home, [name]);
    }
  });
  return withLocalAddresses(settings);
}

async function stopSupervisor(home: string): Promise<void> {
  const { supervisor } = readState(home);
  if (supervisor) await stopProcess(supervisor);
}

/** Ends the supervisor of an earlier `up`, which would restart services with its own settings. */
export async function stopSupervising(home: string): Promise<void> {
  // With the lock, so that it is not stopped between starting a service and recording it.
  if (existsSync(statePath(home))) await withLock(statePath(home), () => stopSupervisor(home));
}

/** Leaves a process running that restarts services that die, with the settings of this process. */
export async function startSupervising(home: string): Promise<void> {
  await withLock(statePath(home), async () => {
    await stopSupervisor(home);
    const args = [packagePath("dist/deploy/local/supervisor.js")];
    const command = { program: process.execPath, args, env: { POSTBAG_HOME: home } };
    const supervisor = await startDetached(command, process.cwd(), logPath(home, "supervisor"));
    await record(home, { ...readState(home), supervisor }, supervisor);
  });
}

/** Returns the services that were running. */
export async function stopStack(home: string, names: readonly ServiceName[] = SERVICE_NAMES): Promise<ServiceName[]> {
  if (!existsSync(statePath(home))) return [];
  const isWhole = names === SERVICE_NAMES;
  async function stop(): Promise<ServiceName[]> {
    if (isWhole) await stopSupervisor(home);
    return stopServices(home, names);
  }
  return withLock(statePath(home), () => {
    if (isWhole) writeState(home, { ...readState(home), down: true });
    return stop();
  }).catch((error) => (isDiskFull(error) ? stop() : Promise.reject(error)));
}

/**
 * Restarts the services that die, until the stack is stopped, its home is deleted or the signal fires. A service that
 * fails to start is tried again after twice as long each time.
 */
export async function watchStack({ settings, progress }: Omit<Start, "refresh">, signal?: AbortSignal): Promise<void> {
  const home = settings.POSTBAG_HOME;
  const failures = new Map<ServiceName, { waitMs: number; retryAt: number }>();
  const isDue = (name: ServiceName): boolean =>
    SERVICES[name].isLocal(settings) &&
    !runningServices(home).has(name) &&
    Date.now() >= (failures.get(name)?.retryAt ?? 0);

  async function restart(name: ServiceName): Promise<void> {
    const state = readState(home);
    // Another command may have stopped the stack, or started the service, while this one waited for the lock.
    if (state.down || !isDue(name)) return;
    progress.note(`The ${name} service has died, and is started again.`);
    await startService(name, state, { settings, progress, refresh: false });
    failures.delete(name);
  }

  for (; !signal?.aborted && existsSync(statePath(home)) && !readState(home).down; await sleep(WATCH_MS)) {
    for (const name of SERVICE_NAMES.filter(isDue)) {
      await withLock(statePath(home), () => restart(name)).catch((error) => {
        const waitMs = Math.min(2 * (failures.get(name)?.waitMs ?? WATCH_MS), MAX_RETRY_MS);
        failures.set(name, { waitMs, retryAt: Date.now() + waitMs });
        progress.note(rootCause(error));
      });
    }
  }
}
