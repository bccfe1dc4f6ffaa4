import { Argument } from "commander";
import { PLATFORM_NAMES } from "../../core/settings/chat.ts";
import type { Declarer } from "./declarer.ts";

const load = {
  console: () => import("../commands/console.ts"),
  demo: () => import("../commands/demo.ts"),
  doctor: () => import("../commands/doctor.ts"),
  mcp: () => import("../commands/mcp.ts"),
  operations: () => import("../commands/operations.ts"),
  serve: () => import("../commands/serve.ts"),
  stack: () => import("../commands/stack.ts"),
};

export function declareStack({ program, command, run, audited, readSettings }: Declarer): void {
  command("demo [path]", "start everything, import the sample mailbox or PATH, and answer a question")
    .option("--question <text>", "the question to ask")
    .action(run(load.demo, "demo"));
  command("up", "start the local stack, keep it running, and apply changed settings")
    .option("--watch", "stay in the foreground, and stop the stack when stopped")
    .action(run(load.stack, "up"));
  command("down", "stop the local stack").action(async (options) => (await load.stack()).down(readSettings(), options));
  command("status", "show what is running and how much mail there is").action(run(load.stack, "status"));
  command("doctor", "check each part, and say how to mend it").action(run(load.doctor, "doctor"));

  command("console [email]", "print a link that signs a user in to the web app (default: the only admin)").action(
    audited(load.console, "consoleLink"),
  );
  program
    .command("mcp")
    .description("offer ask, search and read over MCP, as the user of POSTBAG_TOKEN")
    .action(async () => (await load.mcp()).mcp(readSettings()));
  command("backup <file>", "write the database and the adapters to a file").action(audited(load.operations, "backup"));
  command("restore <file>", "read a backup into an empty install, and do later erasures, revocations and holds again")
    .option("--ledger <file>", "the ledger that lists them (default: this install's, and the backed-up one's)")
    .action(run(load.operations, "restore"));
  command("move-database", "copy the home's SQLite database into the empty PostgreSQL one at DATABASE_URL").action(
    run(load.operations, "moveDatabase"),
  );
  command("bundle <folder>", "gather the package, programs and models for a machine without network").action(
    run(load.operations, "bundle"),
  );
  command("checkup", "measure the live model on the test questions, and compare it with earlier checkups").action(
    run(load.operations, "checkup"),
  );
  program
    .command("serve")
    .description("run one service in the foreground")
    .addArgument(new Argument("<service>").choices(["api", "worker", "trainer", "sampler", ...PLATFORM_NAMES]))
    .action(run(load.serve, "serve"));
}
