import type { Command } from "@commander-js/extra-typings";
import * as z from "zod";
import * as keeping from "../../accounts/erasure/keeping.ts";
import { groupIn } from "../../accounts/group-names.ts";
import { Email } from "../../accounts/users.ts";
import { columns } from "../../core/columns.ts";
import { PostbagError } from "../../core/errors.ts";
import { parse } from "../../core/parse.ts";
import { defineTerm, GlossaryEntry, listGlossary, removeTerm } from "../../indexer/directory/glossary.ts";
import { unconfirmedRestore } from "../../indexer/keeping.ts";
import { listMailboxes, mailboxIdOf, setOwner } from "../../indexer/mailboxes.ts";
import { adaptersFolder } from "../../models/serving.ts";
import { setConsent } from "../../trainer/consent.ts";
import { removeUnwanted } from "../../trainer/runs/checkpoints.ts";
import { YES } from "../options.ts";
import { expiring } from "./delete.ts";

const Days = z.coerce.number('must be a number of days, or "forever"').pipe(keeping.RetentionDays);

export function mailboxes(command: Command): void {
  command.subcommand("list", "list mailboxes, their owners and sizes").run(async ({ db }) => {
    const mailboxes = await listMailboxes(db);
    const rows = mailboxes.map(({ name, owner, messages, incomplete, optedIn, split, hold, retentionDays }) => [
      name,
      owner ?? "",
      `${messages}${incomplete ? " (incomplete)" : ""}`,
      optedIn ? (split ?? "opted in") : "no",
      hold ? `on hold: ${hold}` : retentionDays ? `${retentionDays} days` : "forever",
    ]);
    return { value: { mailboxes }, text: columns([["MAILBOX", "OWNER", "MESSAGES", "TRAINING", "KEPT"], ...rows]) };
  });
  command.subcommand("owner <name> <address>", "say whose mailbox it is").audited(async ({ db }, name, address) => {
    const email = parse(Email, address, "The owner");
    await setOwner(db, await mailboxIdOf(db, name), email);
    return `${name} is ${email}'s. Who may read it has not changed.`;
  });
  command.subcommand("opt-in <name>", "allow a mailbox to be used for training").audited(async ({ db }, name) => {
    await setConsent(db, name, true);
    return `${name} may be used for training.`;
  });
  command.subcommand("opt-out <name>", "take that back").audited(async ({ db, settings }, name) => {
    await setConsent(db, name, false);
    await removeUnwanted(db, adaptersFolder(settings.POSTBAG_HOME));
    return `${name} is not used for training, and any adapter that trained on it is retired.`;
  });
  command
    .subcommand("retain <name> <days>", 'delete mail once it is this old, or keep it "forever"')
    .addOption(YES)
    .audited(async (context, name, days, { yes }) => {
      const { db } = context;
      const retentionDays = days.toLowerCase() === "forever" ? null : parse(Days, days, "The period");
      await expiring(context, keeping.setKeeping(db, name, { retentionDays, confirm: !!yes }));
      const unless = (await unconfirmedRestore(db))
        ? "once the last restore is confirmed"
        : "unless it is under a hold";
      return retentionDays ? `${name} keeps mail for ${retentionDays} days, ${unless}.` : `${name} keeps all its mail.`;
    });
  command
    .subcommand("hold <names...>", "put mailboxes, or group:NAME, under a legal hold, beside any others")
    .usage("[options] <name...> <reason>")
    .audited(async ({ db }, words) => {
      const [mailboxes, hold = ""] = [words.slice(0, -1), words.at(-1)];
      // With the reason forgotten, the last mailbox would be taken for it, and would not be held.
      const isMailbox = groupIn(hold) !== undefined || (await listMailboxes(db)).some(({ name }) => name === hold);
      const usage = 'Give the mailboxes and then a reason, which names the hold: hold ann bo "Case 12"';
      if (!mailboxes.length || (mailboxes.length > 1 && isMailbox)) throw new PostbagError("invalid", usage);
      const held = await keeping.setHold(db, parse(keeping.Hold, { mailboxes, hold }));
      return `No mail of ${held.join(", ")} can be deleted, or expires, while the hold "${hold}" lasts.`;
    });
  command
    .subcommand("release <names...>", "lift a hold from them")
    .addOption(YES)
    .option("--hold <reason>", "which hold to lift, if there are several")
    .audited(async (context, mailboxes, { hold: release, yes }) => {
      const { db, settings } = context;
      const change = parse(keeping.Hold, { mailboxes, hold: null, release, confirm: yes });
      const released = await expiring(context, keeping.setHold(db, change, settings));
      const held = (await listMailboxes(db)).filter(({ name, hold }) => hold && released.includes(name));
      const still = held.map(({ name, hold }) => ` ${name} is still on hold: ${hold}.`).join("");
      return `There is no hold ${release ? `"${release}" ` : ""}on ${released.join(", ")}.${still}`;
    });
}

export function glossary(command: Command): void {
  command.subcommand("list", "list the terms").run(async ({ db }) => {
    const terms = await listGlossary(db);
    const rows = terms.map(({ term, meaning }) => [term, meaning]);
    return { value: { terms }, text: columns([["TERM", "MEANING"], ...rows]) };
  });
  command.subcommand("set <term> <meaning>", "define a term").audited(async ({ db }, term, meaning) => {
    await defineTerm(db, parse(GlossaryEntry, { term, meaning }));
    return `${term} means ${meaning}.`;
  });
  command.subcommand("remove <term>", "remove a term").audited(async ({ db }, term) => {
    await removeTerm(db, term);
    return `${term} is out of the glossary.`;
  });
}
