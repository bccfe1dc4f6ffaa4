import * as audit from "../../accounts/audit.ts";
import { issueLinkCode, linkAccount, unlinkAccount } from "../../accounts/chat-accounts.ts";
import * as grants from "../../accounts/grants.ts";
import * as groups from "../../accounts/groups.ts";
import { setReviewer } from "../../accounts/reviewers.ts";
import * as users from "../../accounts/users.ts";
import { PostbagError } from "../../core/errors.ts";
import { parse } from "../../core/parse.ts";
import { LINKED_PLATFORMS, LINKED_TITLES } from "../../core/settings/chat.ts";
import { readBytes } from "../../core/text-file.ts";
import type { Context } from "../context.ts";
import { columns, done, type JsonOption, print } from "../output.ts";

/** The terminal may remove the last admin, because it can also bring one back. */
const lockoutWarning = async (db: Context["db"], cure: string): Promise<string> =>
  (await users.hasAdmin(db)) ? "" : ` There is no active admin now. \`postbag users ${cure}\` undoes that.`;

export async function addUser(
  { db }: Context,
  email: string,
  options: JsonOption & { admin?: boolean; timeZone?: string },
): Promise<void> {
  await users.addUser(db, parse(users.NewUser, { email, ...options }), audit.terminalActor());
  const next = (await users.userOf(db, email)).deactivated
    ? `, but is deactivated. \`postbag users activate ${email}\` gives them their access back.`
    : ". `postbag users grant` gives them a mailbox.";
  const warning = options.admin === false ? await lockoutWarning(db, `add ${email} --admin`) : "";
  done(options, `${email} is a user${next}${warning}`);
}

export async function importUsers(
  { db }: Context,
  path: string,
  options: JsonOption & { dryRun?: boolean },
): Promise<void> {
  const { importUsers } = await import("../../accounts/user-import.ts");
  const file = { name: path, bytes: readBytes(path), dryRun: options.dryRun };
  print(options, await importUsers(db, file, audit.terminalActor()), ({ summary }) => summary);
}

async function setActive({ db }: Context, email: string, active: boolean): Promise<void> {
  await users.userIdOf(db, email);
  await users.addUser(db, parse(users.NewUser, { email, active }), audit.terminalActor());
}

export async function deactivate(context: Context, email: string, options: JsonOption): Promise<void> {
  await setActive(context, email, false);
  const warning = (await users.userOf(context.db, email)).admin
    ? await lockoutWarning(context.db, `activate ${email}`)
    : "";
  done(
    options,
    `${email} can use neither the bots nor the API. Their tokens, sessions and chat links have ended.${warning}`,
  );
}

export async function activate(context: Context, email: string, options: JsonOption): Promise<void> {
  await setActive(context, email, true);
  done(options, `${email} has their mailboxes back. Tokens, sessions and chat links from before do not work again.`);
}

export async function grant({ db }: Context, who: string, mailbox: string, options: JsonOption): Promise<void> {
  await grants.grant(db, who, mailbox, audit.terminalActor());
  done(options, `${who} can read ${mailbox}.`);
}

export async function revoke({ db }: Context, who: string, mailbox: string, options: JsonOption): Promise<void> {
  const through = (await grants.revoke(db, who, mailbox, audit.terminalActor())).join(", ");
  done(
    options,
    through ? `${who} can still read ${mailbox}, as a member of ${through}.` : `${who} cannot read ${mailbox}.`,
  );
}

export async function review(
  { db }: Context,
  email: string,
  mailbox: string,
  options: JsonOption & { stop?: boolean },
): Promise<void> {
  await setReviewer(db, email, mailbox, !options.stop, audit.terminalActor());
  done(
    options,
    options.stop
      ? `${email} does not review ${mailbox}.`
      : `While ${mailbox} is opted in, ${email} can read its training episodes in the console.`,
  );
}

export async function token({ db }: Context, email: string, options: JsonOption): Promise<void> {
  print(options, { token: await users.issueToken(db, email) }, ({ token }) => token);
}

export async function revokeTokens({ db }: Context, email: string, options: JsonOption): Promise<void> {
  const others = (await users.revokeCredentials(db, email, audit.terminalActor())).join(", ");
  const also = others && ` Neither do those that were made with them for ${others}.`;
  done(options, `No token, console session or chat link of ${email} works any more.${also}`);
}

type PlatformOption = JsonOption & { platform?: string };

/** Without `--platform`, the first platform that links accounts. */
function linkedPlatform({ platform }: PlatformOption): (typeof LINKED_PLATFORMS)[number] {
  const found = LINKED_PLATFORMS.find(({ name }) => platform === undefined || name === platform.toLowerCase());
  if (!found) throw new PostbagError("invalid", `Only ${LINKED_TITLES} accounts are linked.`);
  return found;
}

export async function link(
  { db }: Context,
  email: string,
  id: string | undefined,
  options: PlatformOption,
): Promise<void> {
  const { name, title, accountId } = linkedPlatform(options);
  if (id === undefined) {
    const issued = await issueLinkCode(db, email);
    return print(options, issued, ({ code }) => `Within a day, ${email} can send the ${title} bot: link ${code}`);
  }
  await linkAccount(db, email, { platform: name, id: parse(accountId, id, "The account") });
  done(options, `The ${title} account ${id} is ${email}.`);
}

export async function unlink({ db }: Context, email: string, options: PlatformOption): Promise<void> {
  const { name, title } = linkedPlatform(options);
  await unlinkAccount(db, email, name);
  done(options, `No ${title} account is ${email}.`);
}

export async function listUsers({ db }: Context, options: JsonOption): Promise<void> {
  print(options, { users: await users.listUsers(db) }, ({ users }) =>
    columns([
      ["USER", "ADMIN", "MAILBOXES", ...LINKED_PLATFORMS.map(({ name }) => name.toUpperCase())],
      ...users.map(({ email, admin, mailboxes, active, chatAccounts }) => [
        active ? email : `${email} (deactivated)`,
        admin ? "yes" : "no",
        mailboxes.join(", "),
        ...LINKED_PLATFORMS.map(({ name }) => chatAccounts[name] ?? ""),
      ]),
    ]),
  );
}

export async function addMember({ db }: Context, group: string, email: string, options: JsonOption): Promise<void> {
  await groups.addMember(db, group, email, audit.terminalActor());
  done(options, `${email} is in ${group}. \`postbag users grant group:${group} MAILBOX\` gives all of it a mailbox.`);
}

export async function removeMember({ db }: Context, group: string, email: string, options: JsonOption): Promise<void> {
  await groups.removeMember(db, group, email, audit.terminalActor());
  done(options, `${email} is not in ${group}.`);
}

export async function deleteGroup({ db }: Context, group: string, options: JsonOption): Promise<void> {
  await groups.deleteGroup(db, group, audit.terminalActor());
  done(options, `The group ${group} and its grants are gone.`);
}

export async function listGroups({ db }: Context, options: JsonOption): Promise<void> {
  print(options, { groups: await groups.listGroups(db) }, ({ groups }) =>
    columns([
      ["GROUP", "MAILBOXES", "MEMBERS"],
      ...groups.map(({ name, members, mailboxes }) => [name, mailboxes.join(", "), members.join(", ")]),
    ]),
  );
}

export async function listAudit({ db }: Context, options: JsonOption): Promise<void> {
  print(options, { entries: await audit.listAudit(db, parse(audit.AuditPage, options)) }, ({ entries }) =>
    columns(entries.toReversed().map(({ at, via, sentence }) => [at, via, sentence.replace(/\s/g, " ")])),
  );
}

export async function invite({ settings }: Context, options: JsonOption): Promise<void> {
  const { discordAccountOf, inviteLinkOf } = await import("../../bots/discord/account.ts");
  print(options, { link: await inviteLinkOf(discordAccountOf(settings)) }, ({ link }) => link);
}
