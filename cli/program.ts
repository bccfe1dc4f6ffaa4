import { Argument, Command, Option } from "commander";
import { VERSION } from "../core/package.ts";
import type { Settings } from "../core/settings.ts";
import type { Context } from "./context.ts";
import { terminalProgress } from "./output.ts";

/** A command's code is loaded only when it runs, which keeps start-up short and the services small. */
const load = {
  admin: () => import("./commands/admin.ts"),
  delete: () => import("./commands/delete.ts"),
  demo: () => import("./commands/demo.ts"),
  doctor: () => import("./commands/doctor.ts"),
  evaluate: () => import("./commands/evaluate.ts"),
  golden: () => import("./commands/golden.ts"),
  import: () => import("./commands/import.ts"),
  mail: () => import("./commands/mail.ts"),
  models: () => import("./commands/models.ts"),
  runs: () => import("./commands/runs.ts"),
  people: () => import("./commands/people.ts"),
  rewards: () => import("./commands/rewards.ts"),
  serve: () => import("./commands/serve.ts"),
  stack: () => import("./commands/stack.ts"),
};

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

type Action = (context: Context, ...args: never[]) => Promise<void>;

async function inAuditLog({ db }: Context, action: string, work: () => Promise<void>): Promise<void> {
  const { audit } = await import("../api/audit.ts");
  const log = (outcome: string) =>
    audit(db, { actor: process.env.USER ?? "someone", via: "terminal", action, outcome });
  await work().catch(async (error) => {
    await log("failed");
    throw error;
  });
  await log("done");
}

export function createProgram(readSettings: () => Settings): Command {
  /** Calls a function of a command module with the context, then the command's arguments, then its options. */
  function run<Name extends string>(
    module: () => Promise<Record<NoInfer<Name>, Action>>,
    name: Name,
    isAudited = false,
  ) {
    return async (...args: unknown[]): Promise<void> => {
      const settings = readSettings();
      const [{ openContext }, commands] = await Promise.all([import("./context.ts"), module()]);
      const context = await openContext(settings, terminalProgress);
      const work = (): Promise<void> => commands[name](context, ...(args as never[]));
      await (isAudited ? inAuditLog(context, program.args.join(" "), work) : work()).finally(() =>
        context.db.destroy(),
      );
    };
  }
  const audited: typeof run = (module, name) => run(module, name, true);

  const program = new Command("postbag").description("Ask your mail archive a question.").version(VERSION);
  const command = (usage: string, description: string, parent = program): Command =>
    parent.command(usage).description(description).option("--json", "print one JSON value");
  const inMailbox = (usage: string, description: string): Command =>
    command(usage, description)
      .requiredOption("--mailbox <name>", "the mailbox to look in")
      .option("--as-of <date>", "take this day (YYYY-MM-DD) as today, and hide mail from it on");

  command("demo [path]", "start everything, import the sample mailbox or PATH, and answer a question")
    .option("--question <text>", "the question to ask")
    .action(run(load.demo, "demo"));
  command("up", "start the local stack, and apply changed settings").action(run(load.stack, "up"));
  command("down", "stop the local stack").action(async (options) => (await load.stack()).down(readSettings(), options));
  command("status", "show what is running and how much mail there is").action(run(load.stack, "status"));
  command("doctor", "check each part, and say how to mend it").action(run(load.doctor, "doctor"));

  const importing = (command: Command): Command =>
    command
      .option("--mailbox <name>", "the mailbox to import into (default: named after the path)")
      .option("--owner <address>", "whose mailbox it is (default: inferred)")
      .option("--each-folder", "make each subfolder a mailbox")
      .option("--exclude-folder <name>", "leave a folder or label out; may be repeated", repeated)
      .option("--exclude-sender <address>", "leave an address or @domain out; may be repeated", repeated);
  importing(command("import <path>", "import .pst, .msg, mbox, .eml, .emlx, or a folder, .zip or .tar.gz of them"))
    .option("--dry-run", "count what would be imported, and store nothing")
    .action(run(load.import, "importCommand"));
  const imports = program.command("imports").description("imports that are done or under way");
  command("list", "list the sources and the latest imports", imports).action(run(load.import, "list"));
  command("failures [id]", "list what could not be read, and why", imports).action(run(load.import, "failures"));
  command("retry [id]", "read what failed again", imports).action(run(load.import, "retry"));
  command("cancel <id>", "stop an import, and keep what it has stored", imports).action(audited(load.import, "remove"));
  const sources = program.command("sources").description("IMAP accounts and drop folders that are kept current");
  importing(command("add <origin>", "add imaps://USER@HOST or a folder, and read it for the first time", sources))
    .option("--password-file <file>", "a file with the IMAP password")
    .option("--oauth-file <file>", "a JSON file with what OAuth2 needs")
    .option("--every <seconds>", "how often to look for new mail (default: 30)")
    .action(run(load.import, "addSource"));
  command("list", "list the sources", sources).action(run(load.import, "listSources"));
  command("sync <id>", "look for new mail now", sources).action(run(load.import, "sync"));
  command("remove <id>", "stop reading a source, and keep its mail", sources).action(audited(load.import, "remove"));
  command("reindex", "rebuild the search index from the database, while search goes on").action(
    run(load.import, "reindex"),
  );

  const confirmed = (command: Command): Command =>
    command.option("--yes", "do it, and do not only say what would be deleted");
  const deleting = program.command("delete").description("delete mail, and all that was made from it");
  command("mail <id>", "delete a mail, by its id or Message-ID", deleting)
    .requiredOption("--mailbox <name>", "the mailbox that it is in")
    .action(audited(load.delete, "mail"));
  confirmed(command("mailbox <name>", "delete a mailbox", deleting)).action(audited(load.delete, "mailbox"));
  confirmed(command("person <address>", "delete someone's account, questions and sent mail", deleting)).action(
    audited(load.delete, "person"),
  );

  inMailbox("ask <text>", "answer a question, with the mails that prove it")
    .option("--follows <id>", "continue from an earlier answer, by its id in --json")
    .action(run(load.mail, "ask"));
  inMailbox("search <text>", "list the mails that match best")
    .option("--from <person>", 'a name, an address or "me"')
    .option("--to <person>", "the same, for a recipient")
    .option("--after <date>", "from this day on")
    .option("--before <date>", "up to but not including this day")
    .option("--limit <n>", "how many mails (default: 10)")
    .option("--offset <n>", "how many to skip")
    .action(run(load.mail, "search"));
  inMailbox("show <id>", "print a whole mail, by its id or Message-ID").action(run(load.mail, "show"));

  const users = program.command("users").description("who may read which mailbox");
  command("add <email>", "add a user, or change one", users)
    .option("--admin", "let them manage users; this gives no right to read mail")
    .option("--no-admin", "take that away")
    .option("--time-zone <zone>", "for instance Europe/Berlin")
    .action(audited(load.people, "addUser"));
  command("grant <email> <mailbox>", "let a user, or group:NAME, read a mailbox", users).action(
    audited(load.people, "grant"),
  );
  command("revoke <email> <mailbox>", "take a mailbox from a user or a group", users).action(
    audited(load.people, "revoke"),
  );
  command("token <email>", "print a new API token", users).action(audited(load.people, "token"));
  command("revoke-tokens <email>", "end all of a user's tokens", users).action(audited(load.people, "revokeTokens"));
  command("list", "list users and their mailboxes", users).action(run(load.people, "listUsers"));
  command("deactivate <email>", "take all of a user's access away, and keep their grants", users).action(
    audited(load.people, "deactivate"),
  );
  command("activate <email>", "give it back", users).action(audited(load.people, "activate"));
  command(
    "link <email> [discord-id]",
    "link a Discord account, or print a code with which its owner does",
    users,
  ).action(audited(load.people, "link"));
  command("unlink <email>", "unlink it", users).action(audited(load.people, "unlink"));

  const groups = program.command("groups").description("sets of users that share grants");
  command("add <group> <email>", "put a user in a group, which is made if it is new", groups).action(
    audited(load.people, "addMember"),
  );
  command("remove <group> <email>", "take a user out", groups).action(audited(load.people, "removeMember"));
  command("delete <group>", "delete a group and its grants", groups).action(audited(load.people, "deleteGroup"));
  command("list", "list groups, their mailboxes and members", groups).action(run(load.people, "listGroups"));
  command("audit", "show what admins have done, and what others were refused")
    .option("--limit <n>", "how many of the latest entries (default: 100)")
    .action(run(load.people, "listAudit"));
  command("invite", "print the link that adds the bot to your Discord server").action(run(load.doctor, "invite"));

  const mailboxes = program.command("mailboxes").description("the imported mailboxes");
  command("list", "list mailboxes, their owners and sizes", mailboxes).action(run(load.admin, "mailboxes"));
  command("opt-in <name>", "allow a mailbox to be used for training", mailboxes).action(audited(load.golden, "optIn"));
  command("opt-out <name>", "take that back", mailboxes).action(audited(load.golden, "optOut"));
  confirmed(command("retain <name> <days>", 'delete mail once it is this old, or keep it "forever"', mailboxes)).action(
    audited(load.delete, "retain"),
  );
  command("hold <name> <reason>", "put a mailbox under a legal hold", mailboxes).action(audited(load.delete, "hold"));
  command("release <name>", "lift the hold", mailboxes).action(audited(load.delete, "release"));

  const glossary = program.command("glossary").description("the company's own terms");
  command("list", "list the terms", glossary).action(run(load.admin, "glossary"));
  command("set <term> <meaning>", "define a term", glossary).action(run(load.admin, "define"));
  command("remove <term>", "remove a term", glossary).action(run(load.admin, "undefine"));

  command("eval <file>", "answer a file of questions, going on where an earlier run stopped")
    .requiredOption("--out <file>", "where the predictions go")
    .option("--search-only", "search without a model")
    .option(
      "--model <name>",
      'an adapter, "base" for the untrained model, or another that the server has (default: the live one)',
    )
    .option("--limit <n>", "only the first N questions")
    .action(run(load.evaluate, "evalCommand"));
  command("bench <file>", "compare models and settings on a file of questions")
    .option("--model <name>", "add a model; may be repeated", repeated)
    .option("--rows <file>", "a JSON list of models and settings to compare")
    .option("--price-per-hour <dollars>", "what an hour of this machine costs")
    .option("--out <folder>", "where the predictions go; an earlier run there is resumed")
    .option("--limit <n>", "only the first N questions")
    .action(run(load.evaluate, "bench"));

  const split = (): Option => new Option("--split <name>", "which questions").choices(["train", "validation", "test"]);
  const golden = program.command("golden").description("questions with known answers, to train and test on");
  command("generate", "have the teacher write questions from opted-in mailboxes, going on where it stopped", golden)
    .option("--questions <n>", "stop after this many (default: 100)")
    .option("--tokens <n>", "stop after this many of the teacher's tokens (default: 500000)")
    .action(run(load.golden, "generate"));
  command("import <file>", "add the questions in a file", golden).action(run(load.golden, "importCommand"));
  command("export [file]", "write the questions out", golden)
    .addOption(split())
    .action(run(load.golden, "exportCommand"));

  const judge = program.command("judge").description("what decides whether an answer is right");
  command("calibrate [file]", "measure the judge on labelled pairs (default: the sample ones)", judge)
    .option("--questions <file>", "the questions that the pairs name by id (default: the golden ones)")
    .action(run(load.rewards, "calibrateCommand"));

  const rewards = program.command("rewards").description("votes and verdicts, and what they become");
  command("tail", "show the reward stream as it happens", rewards)
    .option("--no-follow", "show the last events and end")
    .action(run(load.rewards, "tail"));
  command("status", "count golden questions, tasks and waiting events", rewards).action(run(load.rewards, "status"));
  command("score", "run the model on golden questions and tasks, and show its reward by term", rewards)
    .addOption(split().default("validation"))
    .option("--limit <n>", "only N questions")
    .action(run(load.rewards, "scoreCommand"));

  const preferences = program.command("preferences").description("the model of what people prefer");
  command("fit", "learn it from votes, choices and imported pairs", preferences).action(run(load.rewards, "fit"));
  command("choose <better> <worse>", "prefer one answer to another, by their ids", preferences).action(
    run(load.rewards, "choose"),
  );
  command("import <file>", "add the pairs in a file", preferences).action(run(load.rewards, "importPreferences"));

  command("train", "train an adapter, and make it live if it passes the gate")
    .option("--preset <name>", "smoke, cpu or qwen-14b (default: TRAIN_PRESET)")
    .option("--steps <n>", "how many GRPO steps")
    .option("--seed <n>", "for a run that can be repeated")
    .option("--from <adapter>", 'the adapter to go on from, or "base" (default: the live one)')
    .option("--set <name=value>", "replace a value of the preset; may be repeated", repeated)
    .action(audited(load.runs, "train"));
  const runs = program.command("runs").description("training runs");
  command("list", "list the latest runs", runs).action(run(load.runs, "list"));
  command("show [id]", "draw a run's curves, and list its best, worst and oddest episodes", runs)
    .option("--svg <file>", "also write the curves as a picture")
    .action(run(load.runs, "show"));
  command("cancel", "stop the run that is under way", runs).action(audited(load.runs, "cancel"));
  command("resume", "follow the newest run, going on from its last step if it has stopped", runs).action(
    run(load.runs, "resume"),
  );
  const models = program.command("models").description("trained adapters, and which is live");
  command("list", "list the adapters", models).action(run(load.models, "list"));
  command("promote <name>", 'make an adapter live, or "base"', models)
    .option("--force", "although it has not passed the gate")
    .action(audited(load.models, "promote"));
  command("rollback", "go back to the model that was live before", models).action(audited(load.models, "rollback"));

  program
    .command("serve")
    .description("run one service in the foreground")
    .addArgument(new Argument("<service>").choices(["api", "worker", "trainer", "slack", "discord"]))
    .action(run(load.serve, "serve"));
  return program;
}
