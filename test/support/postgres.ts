import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import getPort from "get-port";
import pg from "pg";
import { isRoot, toolPath } from "./tools.ts";

const NOBODY = 65534;

async function run(url, statement) {
  const client = new pg.Client(url).on("error", () => undefined);
  await client.connect();
  return client.query(statement).finally(() => client.end());
}

/** The address of a new, empty database on that server. */
export async function newDatabase(server) {
  const name = `test_${randomBytes(6).toString("hex")}`;
  await run(server, `create database ${name}`);
  return new URL(name, server).href;
}

/** A real PostgreSQL on loopback. Unless it is `durable`, it does not wait for the disk. */
export async function startPostgres({ durable = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "postbag-postgres-"));
  chmodSync(folder, 0o777);
  const options = { cwd: folder, stdio: "ignore", ...(isRoot && { uid: NOBODY, gid: NOBODY }) };
  const [data, port] = [join(folder, "data"), await getPort({ host: "127.0.0.1" })];
  const cluster = ["--username=postbag", "--auth=trust", "--encoding=UTF8", "--no-sync", "--locale=C"];
  // People's servers sort text by language, not by bytes as SQLite does.
  execFileSync(await toolPath("initdb"), ["-D", data, ...cluster, "--locale-provider=icu", "--icu-locale=en"], options);
  const settings = {
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "",
    max_connections: 400,
    fsync: durable,
  };
  const args = ["-D", data, ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`)];

  const postgres = {
    url: `postgres://postbag@127.0.0.1:${port}/postgres`,
    /** After a kill it does not start until the old processes have noticed, and so is tried again. */
    async start() {
      for (const giveUp = Date.now() + 60_000; Date.now() < giveUp; await sleep(100)) {
        if (!postgres.process || postgres.process.exitCode !== null || postgres.process.signalCode)
          postgres.process = spawn(await toolPath("postgres"), args, options);
        if (await run(postgres.url, "select 1").catch(() => false)) return;
      }
      throw new Error("PostgreSQL did not start.");
    },
    async stop() {
      postgres.process.kill("SIGQUIT");
      await once(postgres.process, "exit");
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await postgres.start();
  return postgres;
}
