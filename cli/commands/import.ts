import { terminalActor } from "../../accounts/audit.ts";
import { grantOwner } from "../../accounts/grants.ts";
import { Email } from "../../accounts/users.ts";
import { PostbagError } from "../../core/errors.ts";
import { parse } from "../../core/parse.ts";
import { dryRun } from "../../indexer/ingest/imports/dry-run.ts";
import { type ImportPlan, type ImportRequest, planImport } from "../../indexer/ingest/imports/plan.ts";
import { isImapUrl } from "../../indexer/ingest/imports/sources.ts";
import * as imports from "../../indexer/ingest/imports/store.ts";
import type { ImportReport } from "../../indexer/ingest/imports/tally.ts";
import { isTenant } from "../../indexer/ingest/imports/view.ts";
import { FORMATS, NOT_A_MAIL } from "../../indexer/ingest/sources/files.ts";
import { mailboxIdOf, setOwner } from "../../indexer/mailboxes.ts";
import { indexingQueue } from "../archive.ts";
import type { Context } from "../context.ts";
import { follow, printReport } from "../follow-import.ts";
import { columns, done, type JsonOption, print } from "../output.ts";

export { reportText } from "../follow-import.ts";

export const runImport = (context: Context, plan: ImportPlan): Promise<ImportReport> =>
  follow(context, () => imports.queueImport(context.db, plan));

export const noMailIn = (path: string): PostbagError =>
  new PostbagError("invalid", `There is no mail to import in ${path}. Postbag reads ${FORMATS}.`);

export type ImportFlags = ImportRequest & JsonOption & { grantOwner?: boolean };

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

export async function importCommand(
  context: Context,
  path: string,
  options: ImportFlags & { dryRun?: boolean },
): Promise<void> {
  if (isImapUrl(path)) throw new PostbagError("invalid", "An IMAP account is added with `postbag sources add`.");
  const plan = await planImport(path, withOwner(options));
  const report: ImportReport & { id?: number } = await (options.dryRun
    ? dryRun(context.db, plan, context.progress)
    : runImport(context, plan));
  if (report.id && report.mailboxes.length)
    await grantIfAsked(context, options, (await imports.viewImport(context.db, report.id)).mailbox);
  printReport(context, options, report, options.dryRun ? "A dry run, which has stored nothing.\n" : "");
  if (report.mailboxes.length) return;
  const failure = report.failures.find(({ cause }) => !NOT_A_MAIL.includes(cause));
  if (failure) throw new PostbagError("invalid", `No mail could be imported. ${failure.name}: ${failure.cause}.`);
  if (!report.failed && Object.keys(report.skipped).length)
    throw new PostbagError("invalid", `No mail was imported, as everything in ${path} was left out.`);
  throw noMailIn(path);
}

export async function owner({ db }: Context, mailbox: string, address: string, options: JsonOption): Promise<void> {
  const email = parse(Email, address, "The owner");
  await setOwner(db, await mailboxIdOf(db, mailbox), email);
  done(options, `${mailbox} is ${email}'s. Who may read it has not changed.`);
}

export async function retry(context: Context, wanted: string | undefined, options: JsonOption): Promise<void> {
  const { id } = await imports.viewImport(context.db, wanted);
  printReport(
    context,
    options,
    await follow(context, () => imports.retryImport(context.db, id).then(() => id)),
    "In all:\n",
  );
}

export async function remove({ db }: Context, id: string, options: JsonOption): Promise<void> {
  await imports.removeImport(db, id);
  done(options, `${id} is stopped and forgotten. The mail that it has imported stays.`);
}

export async function pause({ db }: Context, wanted: string, options: JsonOption): Promise<void> {
  const view = await imports.viewImport(db, wanted);
  await imports.setPaused(db, view.id, true);
  const people = isTenant(view) ? " Those who leave the company still lose their access." : "";
  done(options, `${view.id} is paused. \`postbag imports resume ${view.id}\` goes on from there.${people}`);
}

export async function resume(context: Context, wanted: string, options: JsonOption): Promise<void> {
  const { id } = await imports.viewImport(context.db, wanted);
  const report = await follow(context, () => imports.setPaused(context.db, id, false).then(() => id));
  printReport(context, options, report, "In all:\n");
}

export async function failures({ db }: Context, wanted: string | undefined, options: JsonOption): Promise<void> {
  const all = await imports.failuresOf(db, (await imports.viewImport(db, wanted)).id);
  print(
    options,
    { failures: all },
    () => all.map(({ name, cause }) => `${name}: ${cause}`).join("\n") || "Nothing failed.",
  );
}

const importsTable = (views: imports.ImportView[]): string =>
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

export async function list({ db }: Context, options: JsonOption): Promise<void> {
  print(options, { imports: await imports.listImports(db) }, ({ imports }) => importsTable(imports));
}

export async function listSources({ db }: Context, options: JsonOption): Promise<void> {
  print(options, { sources: await imports.listImports(db, 0) }, ({ sources }) => importsTable(sources));
}

export async function reindex(context: Context, options: JsonOption): Promise<void> {
  const { db, progress } = context;
  const { count } = await db
    .selectFrom("messages")
    .select(db.fn.countAll<number>().as("count"))
    .executeTakeFirstOrThrow();
  const [queue, bar] = [await indexingQueue(context), progress.start("Indexing", count)];
  await queue.run({ mailboxIds: [], rebuild: true }, bar.update).finally(bar.stop);
  print(options, { indexed: count }, () => `Mails in the new index: ${count}.`);
}
