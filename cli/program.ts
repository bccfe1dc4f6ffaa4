// The list of commands. Each is declared and written in its file, which is loaded only when the command is typed.
import { VERSION } from "../core/package.ts";
import { Command } from "./command.ts";

type Declare = (command: ReturnType<Command["createCommand"]>) => void;

/** Commands by their names, under which the file exports the functions that declare them. */
const inFile = <Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, Declare>>,
  descriptions: Record<Name, string>,
) =>
  (Object.keys(descriptions) as Name[]).map((name) => ({
    name: name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`),
    description: descriptions[name],
    load: async () => (await load())[name],
  }));

const COMMANDS = [
  inFile(() => import("./commands/demo.ts"), {
    demo: "start everything, import the sample mailbox or PATH, and answer a question",
  }),
  inFile(() => import("./commands/stack.ts"), {
    up: "start the local stack, keep it running, and apply changed settings",
    down: "stop the local stack",
    status: "show what is running and how much mail there is",
  }),
  inFile(() => import("./commands/doctor.ts"), { doctor: "check each part, and say how to mend it" }),
  inFile(() => import("./commands/console.ts"), { console: "print a link that signs a user in to the web app" }),
  inFile(() => import("./commands/ask.ts"), { ask: "answer a question, with the mails that prove it" }),
  inFile(() => import("./commands/mail.ts"), {
    search: "list the mails that match best, or all that match",
    show: "print a whole mail, by its id or Message-ID",
  }),
  inFile(() => import("./commands/export.ts"), { export: "write every mail that matches to a file, with a manifest" }),
  inFile(() => import("./commands/mcp.ts"), {
    mcp: "offer ask, search and read over MCP, as the user of POSTBAG_TOKEN",
  }),
  inFile(() => import("./commands/import.ts"), {
    import: "import .pst, .msg, mbox, .eml, .emlx, or a folder, .zip or .tar.gz of them",
    imports: "imports that are done or under way",
    reindex: "rebuild the search index from the database, while search goes on",
  }),
  inFile(() => import("./commands/sources.ts"), {
    sources: "tenants, IMAP accounts and drop folders that are kept current",
  }),
  inFile(() => import("./commands/mailboxes.ts"), {
    mailboxes: "the imported mailboxes",
    glossary: "the company's own terms",
  }),
  inFile(() => import("./commands/delete.ts"), {
    delete: "delete mail, and all that was made from it",
    confirmRestore: "let mail expire again after a restore that had no whole ledger",
  }),
  inFile(() => import("./commands/people.ts"), {
    users: "who may read which mailbox",
    groups: "sets of users that share grants",
    audit: "show what admins have done, and what others were refused",
    invite: "print the link that adds the bot to your Discord server",
  }),
  inFile(() => import("./commands/operations.ts"), {
    backup: "write the database and the adapters to a file",
    restore: "read a backup into an empty install, and do later erasures, revocations and holds again",
    moveDatabase: "copy the home's SQLite database into the empty PostgreSQL one at DATABASE_URL",
    bundle: "gather the package, programs and models for a machine without network",
  }),
  inFile(() => import("./commands/serve.ts"), { serve: "run one service in the foreground" }),
  inFile(() => import("./commands/evaluate.ts"), {
    eval: "answer a file of questions, going on where an earlier run stopped",
    checkup: "measure the live model on the test questions, and compare it with earlier checkups",
  }),
  inFile(() => import("./commands/bench.ts"), { bench: "compare models and settings on a file of questions" }),
  inFile(() => import("./commands/golden.ts"), { golden: "questions with known answers, to train and test on" }),
  inFile(() => import("./commands/rewards.ts"), {
    judge: "what decides whether an answer is right",
    rewards: "votes and verdicts, and what they become",
    preferences: "the model of what people prefer",
  }),
  inFile(() => import("./commands/runs.ts"), {
    train: "train an adapter, and make it live if it passes the gate",
    runs: "training runs",
  }),
  inFile(() => import("./commands/models.ts"), { models: "trained adapters, and which is live" }),
].flat();

/** With `words`, only the command that they name gets its arguments, options and action. */
export async function createProgram(words?: string[]): Promise<Command> {
  const program = new Command("postbag").description("Ask your mail archive a question.").version(VERSION);
  const typed = words?.find((word) => word !== "help" && !word.startsWith("-"));
  for (const { name, description, load } of COMMANDS) {
    const command = program.command(name).description(description);
    if (!words || name === typed) (await load())(command);
  }
  return program;
}
