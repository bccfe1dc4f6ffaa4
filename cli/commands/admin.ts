import * as users from "../../api/users.ts";
import { parse } from "../../core/parse.ts";
import { defineTerm, GlossaryEntry, listGlossary, removeTerm } from "../../indexer/directory/glossary.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import type { Context } from "../context.ts";
import { columns, done, type JsonOption, print } from "../output.ts";

export async function addUser(
  { db }: Context,
  email: string,
  options: JsonOption & { admin?: boolean; timeZone?: string },
): Promise<void> {
  await users.addUser(db, parse(users.NewUser, { email, ...options }));
  done(options, `${email} is a user. \`postbag users grant\` gives them a mailbox.`);
}

export async function grant({ db }: Context, email: string, mailbox: string, options: JsonOption): Promise<void> {
  await users.grant(db, email, mailbox);
  done(options, `${email} can read ${mailbox}.`);
}

export async function revoke({ db }: Context, email: string, mailbox: string, options: JsonOption): Promise<void> {
  await users.revoke(db, email, mailbox);
  done(options, `${email} cannot read ${mailbox}.`);
}

export async function token({ db }: Context, email: string, options: JsonOption): Promise<void> {
  print(options, { token: await users.issueToken(db, email) }, ({ token }) => token);
}

export async function revokeTokens({ db }: Context, email: string, options: JsonOption): Promise<void> {
  await users.revokeTokens(db, email);
  done(options, `No token of ${email} works any more.`);
}

export async function listUsers({ db }: Context, options: JsonOption): Promise<void> {
  print(options, { users: await users.listUsers(db) }, ({ users }) =>
    columns([
      ["USER", "ADMIN", "MAILBOXES"],
      ...users.map(({ email, admin, mailboxes }) => [email, admin ? "yes" : "no", mailboxes.join(", ")]),
    ]),
  );
}

export async function mailboxes({ db }: Context, options: JsonOption): Promise<void> {
  print(options, { mailboxes: await listMailboxes(db) }, ({ mailboxes }) =>
    columns([
      ["MAILBOX", "OWNER", "MESSAGES", "TRAINING"],
      ...mailboxes.map(({ name, owner, messages, optedIn, split }) => [
        name,
        owner ?? "",
        `${messages}`,
        optedIn ? (split ?? "opted in") : "no",
      ]),
    ]),
  );
}

export async function glossary({ db }: Context, options: JsonOption): Promise<void> {
  print(options, { terms: await listGlossary(db) }, ({ terms }) =>
    columns([["TERM", "MEANING"], ...terms.map(({ term, meaning }) => [term, meaning])]),
  );
}

export async function define({ db }: Context, term: string, meaning: string, options: JsonOption): Promise<void> {
  await defineTerm(db, parse(GlossaryEntry, { term, meaning }));
  done(options, `${term} means ${meaning}.`);
}

export async function undefine({ db }: Context, term: string, options: JsonOption): Promise<void> {
  await removeTerm(db, term);
  done(options, `${term} is out of the glossary.`);
}
