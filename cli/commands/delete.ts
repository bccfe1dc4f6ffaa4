import type { Command } from "@commander-js/extra-typings";
import * as deletions from "../../accounts/erasure/deletions.ts";
import * as keeping from "../../accounts/erasure/keeping.ts";
import { expireMail } from "../../accounts/erasure/retention.ts";
import { Email } from "../../accounts/users.ts";
import { PostbagError } from "../../core/errors.ts";
import { parse } from "../../core/parse.ts";
import { originalsOf } from "../../indexer/ingest/originals/store.ts";
import { sweepOriginals } from "../../indexer/ingest/originals/sweep.ts";
import { adaptersFolder } from "../../models/serving.ts";
import { removeUnwanted } from "../../trainer/runs/checkpoints.ts";
import { finishIndexing, indexingQueue } from "../archive.ts";
import type { Context } from "../context.ts";
import { YES } from "../options.ts";
import type { Output } from "../output.ts";

/** Returns when what was deleted is out of the index, the originals and the adapters' folder too. */
async function sweep(context: Context): Promise<void> {
  await removeUnwanted(context.db, adaptersFolder(context.settings.POSTBAG_HOME));
  await sweepOriginals({ db: context.db, originals: originalsOf(context.settings) });
  await finishIndexing(context, await indexingQueue(context));
}

const unconfirmed = (what: string): PostbagError =>
  new PostbagError("invalid", `This would delete ${what}, and cannot be undone. Add --yes to do it.`);

async function conclude(context: Context, value: deletions.Deletion, what: string, yes = false): Promise<Output> {
  if (!yes) throw unconfirmed(what);
  await sweep(context);
  return { value, text: `Deleted ${what}.` };
}

function deleteCommands(command: Command): void {
  command
    .subcommand("mail <id>", "delete a mail, by its id or Message-ID")
    .requiredOption("--mailbox <name>", "the mailbox that it is in")
    .audited(async (context, id, { mailbox }) =>
      conclude(context, await deletions.deleteMail(context.db, mailbox, id), "the mail", true),
    );
  command
    .subcommand("mailbox <name>", "delete a mailbox")
    .addOption(YES)
    .audited(async (context, name, { yes }) => {
      const deletion = await deletions.deleteMailbox(context.db, name, { preview: !yes });
      return conclude(context, deletion, `${name} and its ${deletion.messages} mails`, yes);
    });
  command
    .subcommand("person <address>", "delete someone's account, questions and sent mail")
    .addOption(YES)
    .audited(async (context, address, { yes }) => {
      const email = parse(Email, address, "The person");
      const deletion = await deletions.deletePerson(context.db, email, { preview: !yes });
      const account = deletion.account ? ", and their account, questions and votes" : "";
      return conclude(context, deletion, `${deletion.messages} mails from ${email}${account}`, yes);
    });
}

export { deleteCommands as delete };

/** Makes a change after which mail may expire, and returns when that mail is gone. */
export async function expiring<Result>(context: Context, change: Promise<Result>): Promise<Result> {
  const result = await change.catch((error) => {
    throw error instanceof keeping.WouldExpire ? unconfirmed(error.counts) : error;
  });
  if (!(await expireMail(context.db))) return result;
  while (await expireMail(context.db));
  await sweep(context);
  return result;
}

export const confirmRestore = (command: Command): void =>
  command.addOption(YES).audited(async (context, { yes }) => {
    await expiring(context, keeping.confirmRestore(context.db, { confirm: yes }, context.settings));
    return "The restore is confirmed, and mail expires again.";
  });
