import { z } from "zod";
import * as deletions from "../../accounts/erasure/deletions.ts";
import * as keeping from "../../accounts/erasure/keeping.ts";
import { expireMail } from "../../accounts/erasure/retention.ts";
import { groupIn } from "../../accounts/group-names.ts";
import { Email } from "../../accounts/users.ts";
import { PostbagError } from "../../core/errors.ts";
import { parse } from "../../core/parse.ts";
import { originalsOf } from "../../indexer/ingest/originals/store.ts";
import { sweepOriginals } from "../../indexer/ingest/originals/sweep.ts";
import { unconfirmedRestore } from "../../indexer/keeping.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { adaptersFolder } from "../../models/serving.ts";
import { removeUnwanted } from "../../trainer/runs/checkpoints.ts";
import { finishIndexing, indexingQueue } from "../archive.ts";
import type { Context } from "../context.ts";
import { done, type JsonOption, print } from "../output.ts";

type Options = JsonOption & { yes?: boolean };

/** Returns when what was deleted is out of the index, the originals and the adapters' folder too. */
async function sweep(context: Context): Promise<void> {
  await removeUnwanted(context.db, adaptersFolder(context.settings.POSTBAG_HOME));
  await sweepOriginals({ db: context.db, originals: originalsOf(context.settings) });
  await finishIndexing(context, await indexingQueue(context));
}

const unconfirmed = (what: string): PostbagError =>
  new PostbagError("invalid", `This would delete ${what}, and cannot be undone. Add --yes to do it.`);

async function conclude(
  context: Context,
  deletion: deletions.Deletion,
  what: string,
  { json, yes }: Options,
): Promise<void> {
  if (!yes) throw unconfirmed(what);
  await sweep(context);
  print({ json }, deletion, () => `Deleted ${what}.`);
}

export async function mail(context: Context, id: string, options: JsonOption & { mailbox: string }): Promise<void> {
  await conclude(context, await deletions.deleteMail(context.db, options.mailbox, id), "the mail", {
    ...options,
    yes: true,
  });
}

export async function mailbox(context: Context, name: string, options: Options): Promise<void> {
  const deletion = await deletions.deleteMailbox(context.db, name, { preview: !options.yes });
  await conclude(context, deletion, `${name} and its ${deletion.messages} mails`, options);
}

export async function person(context: Context, address: string, options: Options): Promise<void> {
  const email = parse(Email, address, "The person");
  const deletion = await deletions.deletePerson(context.db, email, { preview: !options.yes });
  const what = `${deletion.messages} mails from ${email}${deletion.account ? ", and their account, questions and votes" : ""}`;
  await conclude(context, deletion, what, options);
}

/** Makes a change after which mail may expire, and returns when that mail is gone. */
async function expiring<Result>(context: Context, change: Promise<Result>): Promise<Result> {
  const result = await change.catch((error) => {
    throw error instanceof keeping.WouldExpire ? unconfirmed(error.counts) : error;
  });
  if (!(await expireMail(context.db))) return result;
  while (await expireMail(context.db));
  await sweep(context);
  return result;
}

export async function retain(context: Context, name: string, days: string, options: Options): Promise<void> {
  const { db } = context;
  const Days = z.coerce.number('must be a number of days, or "forever"').pipe(keeping.RetentionDays);
  const retentionDays = days.toLowerCase() === "forever" ? null : parse(Days, days, "The period");
  await expiring(context, keeping.setKeeping(db, name, { retentionDays, confirm: !!options.yes }));
  const unless = (await unconfirmedRestore(db)) ? "once the last restore is confirmed" : "unless it is under a hold";
  done(
    options,
    retentionDays ? `${name} keeps mail for ${retentionDays} days, ${unless}.` : `${name} keeps all its mail.`,
  );
}

/** The last of `words` is the hold's name. */
export async function holdMailboxes({ db }: Context, words: string[], options: JsonOption): Promise<void> {
  const [mailboxes, hold = ""] = [words.slice(0, -1), words.at(-1)];
  // With the name forgotten, the last mailbox would be taken for it, and would not be held.
  const isMailbox = groupIn(hold) !== undefined || (await listMailboxes(db)).some(({ name }) => name === hold);
  if (!mailboxes.length || (mailboxes.length > 1 && isMailbox))
    throw new PostbagError(
      "invalid",
      'Give the mailboxes and then a reason, which names the hold: hold ann bo "Case 12"',
    );
  const held = await keeping.setHold(db, parse(keeping.Hold, { mailboxes, hold }));
  done(options, `No mail of ${held.join(", ")} can be deleted, or expires, while the hold "${hold}" lasts.`);
}

export async function releaseMailboxes(
  context: Context,
  mailboxes: string[],
  options: Options & { hold?: string },
): Promise<void> {
  const { db, settings } = context;
  const change = parse(keeping.Hold, { mailboxes, hold: null, release: options.hold, confirm: options.yes });
  const released = await expiring(context, keeping.setHold(db, change, settings));
  const held = (await listMailboxes(db)).filter(({ name, hold }) => hold && released.includes(name));
  const still = held.map(({ name, hold }) => ` ${name} is still on hold: ${hold}.`).join("");
  done(options, `There is no hold ${options.hold ? `"${options.hold}" ` : ""}on ${released.join(", ")}.${still}`);
}

export async function confirmRestore(context: Context, options: Options): Promise<void> {
  await expiring(context, keeping.confirmRestore(context.db, { confirm: options.yes }, context.settings));
  done(options, "The restore is confirmed, and mail expires again.");
}
