import type { Command } from "commander";
import { type Declarer, repeated } from "./declarer.ts";

const load = {
  admin: () => import("../commands/admin.ts"),
  delete: () => import("../commands/delete.ts"),
  golden: () => import("../commands/golden.ts"),
  import: () => import("../commands/import.ts"),
  sources: () => import("../commands/sources.ts"),
};

export function declareMail({ program, command, run, audited }: Declarer): void {
  const excluding = (command: Command): Command =>
    command
      .option("--exclude-folder <name>", "leave a folder or label out; may be repeated", repeated)
      .option("--exclude-sender <address>", "leave an address or @domain out; may be repeated", repeated);
  const importing = (command: Command): Command =>
    excluding(command)
      .option("--mailbox <name>", "the mailbox to import into (default: named after the path)")
      .option("--owner <address>", "whose mailbox it is (default: inferred)")
      .option("--grant-owner", "let --owner read the mailbox (default: POSTBAG_GRANT_OWNERS)")
      .option("--no-grant-owner", "do not let them")
      .option("--each-folder", "make each subfolder a mailbox")
      .option("--join-by-name", "with --each-folder: add to mailboxes of those names that came from elsewhere");
  importing(command("import <path>", "import .pst, .msg, mbox, .eml, .emlx, or a folder, .zip or .tar.gz of them"))
    .option("--dry-run", "count what would be imported, and store nothing")
    .action(run(load.import, "importCommand"));
  const imports = program.command("imports").description("imports that are done or under way");
  command("list", "list the sources and the latest imports", imports).action(run(load.import, "list"));
  command("failures [id]", "list what could not be read, and why", imports).action(run(load.import, "failures"));
  command("retry [id]", "read what failed again", imports).action(audited(load.import, "retry"));
  command("cancel <id>", "stop an import, and keep what it has stored", imports).action(audited(load.import, "remove"));
  const sources = program
    .command("sources")
    .description("tenants, IMAP accounts and drop folders that are kept current");
  importing(command("add <origin>", "add imaps://USER@HOST or a folder, and read it for the first time", sources))
    .option("--password-file <file>", "a file with the IMAP password")
    .option("--oauth-file <file>", "a JSON file with what OAuth2 needs")
    .option("--every <seconds>", "how often to look for new mail (default: 30, and 900 for Gmail)")
    .option("--daily-mb <megabytes>", "the most to fetch over IMAP in a day (default: 2000 for Gmail, else no limit)")
    .action(audited(load.sources, "add"));
  const tenant = (usage: string, description: string): Command =>
    excluding(command(usage, description, sources))
      .option("--group <group>", "read only the mailboxes of this group's members")
      .option("--every <seconds>", "how often to look for new mail, joiners and leavers (default: 300)");
  tenant("add-microsoft <tenant>", "add every mailbox of a Microsoft 365 tenant, by its id or domain")
    .requiredOption("--client-id <id>", "the app's client id")
    .requiredOption("--secret-file <file>", "a file with the value of its client secret")
    .action(audited(load.sources, "addMicrosoft"));
  tenant("add-google <admin>", "add every mailbox of a Google Workspace tenant, by an admin's address")
    .requiredOption("--key-file <file>", "the service account's JSON key")
    .action(audited(load.sources, "addGoogle"));
  command("list", "list the sources", sources).action(run(load.import, "listSources"));
  command("sync <id>", "look for new mail now", sources).action(audited(load.sources, "sync"));
  for (const parent of [imports, sources]) {
    command("pause <id>", "stop reading, and keep the place and the credentials", parent).action(
      audited(load.import, "pause"),
    );
    command("resume <id>", "go on from there", parent).action(audited(load.import, "resume"));
  }
  command("remove <id>", "forget a source and its credentials, and keep its mail", sources).action(
    audited(load.import, "remove"),
  );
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

  const mailboxes = program.command("mailboxes").description("the imported mailboxes");
  command("list", "list mailboxes, their owners and sizes", mailboxes).action(run(load.admin, "mailboxes"));
  command("owner <name> <address>", "say whose mailbox it is", mailboxes).action(audited(load.import, "owner"));
  command("opt-in <name>", "allow a mailbox to be used for training", mailboxes).action(audited(load.golden, "optIn"));
  command("opt-out <name>", "take that back", mailboxes).action(audited(load.golden, "optOut"));
  confirmed(command("retain <name> <days>", 'delete mail once it is this old, or keep it "forever"', mailboxes)).action(
    audited(load.delete, "retain"),
  );
  command("hold <names...>", "put mailboxes, or group:NAME, under a legal hold, beside any others", mailboxes)
    .usage("[options] <name...> <reason>")
    .action(audited(load.delete, "holdMailboxes"));
  confirmed(command("release <names...>", "lift a hold from them", mailboxes))
    .option("--hold <reason>", "which hold to lift, if there are several")
    .action(audited(load.delete, "releaseMailboxes"));
  confirmed(command("confirm-restore", "let mail expire again after a restore that had no whole ledger")).action(
    audited(load.delete, "confirmRestore"),
  );

  const glossary = program.command("glossary").description("the company's own terms");
  command("list", "list the terms", glossary).action(run(load.admin, "glossary"));
  command("set <term> <meaning>", "define a term", glossary).action(audited(load.admin, "define"));
  command("remove <term>", "remove a term", glossary).action(audited(load.admin, "undefine"));
}
