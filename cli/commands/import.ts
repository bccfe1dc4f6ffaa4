import type { Command } from "@commander-js/extra-typings";
import { terminalActor } from "../../accounts/audit.ts";
import { grantOwner } from "../../accounts/grants.ts";
import { Email } from "../../accounts/users.ts";
import { columns } from "../../core/columns.ts";
import { PostbagError } from "../../core/errors.ts";
import { parse } from "../../core/parse.ts";
import { countRows } from "../../core/statements.ts";
import { dryRun } from "../../indexer/ingest/imports/dry-run.ts";
import { type ImportPlan, type ImportRequest, planImport } from "../../indexer/ingest/imports/plan.ts";
import { isImapUrl } from "../../indexer/ingest/imports/sources.ts";
import * as store from "../../indexer/ingest/imports/store.ts";
import type { ImportReport } from "../../indexer/ingest/imports/tally.ts";
import { isTenant } from "../../indexer/ingest/imports/view.ts";
import { FORMATS, NOT_A_MAIL } from "../../indexer/ingest/sources/files.ts";
import { indexingQueue } from "../archive.ts";
import { repeated } from "../command.ts";
import type { Context } from "../context.ts";
import { follow, followChange, reportOutput } from "../follow-import.ts";
import { print } from "../output.ts";

export const runImport = (context: Context, plan: ImportPlan): Promise<ImportReport> =>
  follow(context, () => store.queueImport(context.db, plan));

export const noMailIn = (path: string): PostbagError =>
  new PostbagError("invalid", `There is no mail to import in ${path}. Postbag reads ${FORMATS}.`);

type ImportFlags = ImportRequest & { grantOwner?: boolean };

export function withOwner<Flags extends ImportFlags>(flags: Flags): Flags {
  if (flags.grantOwner && !flags.owner)
    throw new PostbagError("invalid", "--grant-owner needs --owner, because an inferred owner is never granted.");
  return { ...flags, owner: parse(Email.optional(), flags.owner, "--owner") };
}

/** Only an owner whom the admin has typed is granted, and never one taken from the mail or from an IMAP user name. */
export async function grantIfAsked(
  { db, settings, progress }: Context,
  flags: ImportFlags,
  mailbox: string | null | undefined,
): Promise<void> {
  const { owner, grantOwner: isAsked = settings.POSTBAG_GRANT_OWNERS === "on" } = withOwner(flags);
  if (!owner || !isAsked || !mailbox) return;
  await grantOwner(db, owner, mailbox, terminalActor());
  progress.note(`${owner} may read ${mailbox}.`);
}

export const excluding = (command: Command) =>
  command
    .option("--exclude-folder <name>", "leave a folder or label out; may be repeated", repeated)
    .option("--exclude-sender <address>", "leave an address or @domain out; may be repeated", repeated);

export const importing = (command: Command) =>
  excluding(command)
    .option("--mailbox <name>", "the mailbox to import into (default: named after the path)")
    .option("--owner <address>", "whose mailbox it is (default: inferred)")
    .option("--grant-owner", "let --owner read the mailbox (default: POSTBAG_GRANT_OWNERS)")
    .option("--no-grant-owner", "do not let them")
    .option("--each-folder", "make each subfolder a mailbox")
    .option("--join-by-name", "with --each-folder: add to mailboxes of those names that came from elsewhere");

const importCommand = (command: Command): void =>
  importing(command)
    .argument("<path>")
    .option("--dry-run", "count what would be imported, and store nothing")
    .run(async (context, path, options) => {
      if (isImapUrl(path)) throw new PostbagError("invalid", "An IMAP account is added with `postbag sources add`.");
      const plan = await planImport(path, withOwner(options));
      const report: ImportReport & { id?: number } = await (options.dryRun
        ? dryRun(context.db, plan, context.progress)
        : runImport(context, plan));
      if (report.id && report.mailboxes.length)
        await grantIfAsked(context, options, (await store.viewImport(context.db, report.id)).mailbox);
      print(options, reportOutput(context, report, options.dryRun ? "A dry run, which has stored nothing.\n" : ""));
      if (report.mailboxes.length) return;
      const failure = report.failures.find(({ cause }) => !NOT_A_MAIL.includes(cause));
      if (failure) throw new PostbagError("invalid", `No mail could be imported. ${failure.name}: ${failure.cause}.`);
      if (!report.failed && Object.keys(report.skipped).length)
        throw new PostbagError("invalid", `No mail was imported, as everything in ${path} was left out.`);
      throw noMailIn(path);
    });

export { importCommand as import };

export async function remove({ db }: Context, id: string): Promise<string> {
  await store.removeImport(db, id);
  return `${id} is stopped and forgotten. The mail that it has imported stays.`;
}

export function pauseAndResume(command: Command): void {
  command
    .subcommand("pause <id>", "stop reading, and keep the place and the credentials")
    .audited(async ({ db }, wanted) => {
      const view = await store.viewImport(db, wanted);
      await store.setPaused(db, view.id, true);
      const people = isTenant(view) ? " Those who leave the company still lose their access." : "";
      return `${view.id} is paused. \`postbag imports resume ${view.id}\` goes on from there.${people}`;
    });
  command.subcommand("resume <id>", "go on from there").audited(async (context, wanted) => {
    const { id } = await store.viewImport(context.db, wanted);
    return followChange(context, id, () => store.setPaused(context.db, id, false), "In all:\n");
  });
}

export const importsTable = (views: store.ImportView[]): string =>
  columns([
    ["ID", "STATE", "MAILBOX", "IMPORTED", "FAILED", "FINISHED", "FROM"],
    ...views.map(({ id, kind, state, mailbox, mailboxes, imported, failed, finishedAt, origin, error }) => [
      `${id}`,
      error && state !== "paused" ? "failing" : state,
      mailbox ?? (isTenant({ kind }) ? `(${mailboxes.length} mailboxes)` : "(each folder)"),
      `${imported}`,
      `${failed}`,
      finishedAt?.slice(0, 19) ?? "",
      error ? `${origin}: ${error}` : origin,
    ]),
  ]);

export function imports(command: Command): void {
  command.subcommand("list", "list the sources and the latest imports").run(async ({ db }) => {
    const imports = await store.listImports(db);
    return { value: { imports }, text: importsTable(imports) };
  });
  command.subcommand("failures [id]", "list what could not be read, and why").run(async ({ db }, wanted) => {
    const failures = await store.failuresOf(db, (await store.viewImport(db, wanted)).id);
    const text = failures.map(({ name, cause }) => `${name}: ${cause}`).join("\n");
    return { value: { failures }, text: text || "Nothing failed." };
  });
  command.subcommand("retry [id]", "read what failed again").audited(async (context, wanted) => {
    const { id } = await store.viewImport(context.db, wanted);
    return followChange(context, id, () => store.retryImport(context.db, id), "In all:\n");
  });
  command.subcommand("cancel <id>", "stop an import, and keep what it has stored").audited(remove);
  pauseAndResume(command);
}

export const reindex = (command: Command): void =>
  command.run(async (context) => {
    const { db, progress } = context;
    const indexed = await countRows(db, "messages");
    const [queue, bar] = [await indexingQueue(context), progress.start("Indexing", indexed)];
    await queue.run({ mailboxIds: [], rebuild: true }, bar.update).finally(bar.stop);
    return { value: { indexed }, text: `Mails in the new index: ${indexed}.` };
  });
