import { type Command, Option } from "@commander-js/extra-typings";
import { AuditPage, listAudit, terminalActor } from "../../accounts/audit.ts";
import { issueLinkCode, linkAccount, unlinkAccount } from "../../accounts/chat-accounts.ts";
import { grant, revoke } from "../../accounts/grants.ts";
import { addMember, deleteGroup, listGroups, removeMember } from "../../accounts/groups.ts";
import { setReviewer } from "../../accounts/reviewers.ts";
import {
  addUser,
  hasAdmin,
  issueToken,
  listUsers,
  NewUser,
  revokeCredentials,
  userIdOf,
  userOf,
} from "../../accounts/users.ts";
import { columns } from "../../core/columns.ts";
import type { Database } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { parse } from "../../core/parse.ts";
import { LINKED_PLATFORMS, LINKED_TITLES } from "../../core/settings/chat.ts";
import { readBytes } from "../../core/text-file.ts";
import { DRY_RUN } from "../options.ts";

const PLATFORM = new Option("--platform <name>", "the account's platform (default: discord)");

/** The terminal may remove the last admin, because it can also bring one back. */
const lockoutWarning = async (db: Database, cure: string): Promise<string> =>
  (await hasAdmin(db)) ? "" : ` There is no active admin now. \`postbag users ${cure}\` undoes that.`;

async function setActive(db: Database, email: string, active: boolean): Promise<void> {
  await userIdOf(db, email);
  await addUser(db, parse(NewUser, { email, active }), terminalActor());
}

/** Without `--platform`, the first platform that links accounts. */
function linkedPlatform(platform: string | undefined): (typeof LINKED_PLATFORMS)[number] {
  const found = LINKED_PLATFORMS.find(({ name }) => platform === undefined || name === platform.toLowerCase());
  if (!found) throw new PostbagError("invalid", `Only ${LINKED_TITLES} accounts are linked.`);
  return found;
}

export function users(command: Command): void {
  command
    .subcommand("add <email>", "add a user, or change one")
    .option("--admin", "let them manage users; this gives no right to read mail")
    .option("--no-admin", "take that away")
    .option("--time-zone <zone>", "for instance Europe/Berlin")
    .audited(async ({ db }, email, options) => {
      await addUser(db, parse(NewUser, { email, ...options }), terminalActor());
      const next = (await userOf(db, email)).deactivated
        ? `, but is deactivated. \`postbag users activate ${email}\` gives them their access back.`
        : ". `postbag users grant` gives them a mailbox.";
      const warning = options.admin === false ? await lockoutWarning(db, `add ${email} --admin`) : "";
      return `${email} is a user${next}${warning}`;
    });
  command
    .subcommand("import <file>", "add users from CSV or .xlsx with the columns email, mailbox and group")
    .addOption(DRY_RUN)
    .audited(async ({ db }, path, { dryRun }) => {
      const { importUsers } = await import("../../accounts/user-import.ts");
      const value = await importUsers(db, { name: path, bytes: readBytes(path), dryRun }, terminalActor());
      return { value, text: value.summary };
    });
  command
    .subcommand("grant <email> <mailbox>", "let a user, or group:NAME, read a mailbox")
    .audited(async ({ db }, who, mailbox) => {
      await grant(db, who, mailbox, terminalActor());
      return `${who} can read ${mailbox}.`;
    });
  command
    .subcommand("revoke <email> <mailbox>", "take a mailbox from a user or a group")
    .audited(async ({ db }, who, mailbox) => {
      const through = (await revoke(db, who, mailbox, terminalActor())).join(", ");
      return through
        ? `${who} can still read ${mailbox}, as a member of ${through}.`
        : `${who} cannot read ${mailbox}.`;
    });
  command
    .subcommand("review <email> <mailbox>", "let an admin read a mailbox's training episodes")
    .option("--stop", "take that back")
    .audited(async ({ db }, email, mailbox, { stop }) => {
      await setReviewer(db, email, mailbox, !stop, terminalActor());
      if (stop) return `${email} does not review ${mailbox}.`;
      return `While ${mailbox} is opted in, ${email} can read its training episodes in the web app.`;
    });
  command.subcommand("token <email>", "print a new API token").audited(async ({ db }, email) => {
    const token = await issueToken(db, email);
    return { value: { token }, text: token };
  });
  command
    .subcommand("revoke-tokens <email>", "end a user's tokens, sessions and chat links, and all made with them")
    .audited(async ({ db }, email) => {
      const others = (await revokeCredentials(db, email, terminalActor())).join(", ");
      const also = others && ` Neither do those that were made with them for ${others}.`;
      return `No token, session or chat link of ${email} works any more.${also}`;
    });
  command.subcommand("list", "list users and their mailboxes").run(async ({ db }) => {
    const users = await listUsers(db);
    const text = columns([
      ["USER", "ADMIN", "MAILBOXES", ...LINKED_PLATFORMS.map(({ name }) => name.toUpperCase())],
      ...users.map(({ email, admin, mailboxes, active, chatAccounts }) => [
        active ? email : `${email} (deactivated)`,
        admin ? "yes" : "no",
        mailboxes.join(", "),
        ...LINKED_PLATFORMS.map(({ name }) => chatAccounts[name] ?? ""),
      ]),
    ]);
    return { value: { users }, text };
  });
  command
    .subcommand("deactivate <email>", "take all of a user's access away, and keep their grants")
    .audited(async ({ db }, email) => {
      await setActive(db, email, false);
      const warning = (await userOf(db, email)).admin ? await lockoutWarning(db, `activate ${email}`) : "";
      return `${email} can use neither the bots nor the API. Their tokens, sessions and chat links have ended.${warning}`;
    });
  command.subcommand("activate <email>", "give a deactivated user their access back").audited(async ({ db }, email) => {
    await setActive(db, email, true);
    return `${email} has their mailboxes back. Tokens, sessions and chat links from before do not work again.`;
  });
  command
    .subcommand("link <email> [account-id]", "link a chat account, or print a code with which its owner does")
    .addOption(PLATFORM)
    .audited(async ({ db }, email, id, { platform }) => {
      const { name, title, accountId } = linkedPlatform(platform);
      if (id === undefined) {
        const value = await issueLinkCode(db, email);
        return { value, text: `Within a day, ${email} can send the ${title} bot: link ${value.code}` };
      }
      await linkAccount(db, email, { platform: name, id: parse(accountId, id, "The account") });
      return `The ${title} account ${id} is ${email}.`;
    });
  command
    .subcommand("unlink <email>", "unlink a chat account")
    .addOption(PLATFORM)
    .audited(async ({ db }, email, { platform }) => {
      const { name, title } = linkedPlatform(platform);
      await unlinkAccount(db, email, name);
      return `No ${title} account is ${email}.`;
    });
}

export function groups(command: Command): void {
  command
    .subcommand("add <group> <email>", "put a user in a group, which is made if it is new")
    .audited(async ({ db }, group, email) => {
      await addMember(db, group, email, terminalActor());
      return `${email} is in ${group}. \`postbag users grant group:${group} MAILBOX\` gives all of it a mailbox.`;
    });
  command.subcommand("remove <group> <email>", "take a user out").audited(async ({ db }, group, email) => {
    await removeMember(db, group, email, terminalActor());
    return `${email} is not in ${group}.`;
  });
  command.subcommand("delete <group>", "delete a group and its grants").audited(async ({ db }, group) => {
    await deleteGroup(db, group, terminalActor());
    return `The group ${group} and its grants are gone.`;
  });
  command.subcommand("list", "list groups, their mailboxes and members").run(async ({ db }) => {
    const groups = await listGroups(db);
    const rows = groups.map(({ name, members, mailboxes }) => [name, mailboxes.join(", "), members.join(", ")]);
    return { value: { groups }, text: columns([["GROUP", "MAILBOXES", "MEMBERS"], ...rows]) };
  });
}

export const audit = (command: Command): void =>
  command.option("--limit <n>", "how many of the latest entries (default: 100)").run(async ({ db }, options) => {
    const entries = await listAudit(db, parse(AuditPage, options));
    const rows = entries.toReversed().map(({ at, via, sentence }) => [at, via, sentence.replace(/\s/g, " ")]);
    return { value: { entries }, text: columns(rows) };
  });

export const invite = (command: Command): void =>
  command.run(async ({ settings }) => {
    const { discordAccountOf, inviteLinkOf } = await import("../../bots/discord/account.ts");
    const link = await inviteLinkOf(discordAccountOf(settings));
    return { value: { link }, text: link };
  });
