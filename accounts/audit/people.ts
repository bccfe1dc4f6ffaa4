// Actions on users, groups, grants and credentials.
import { LINKED_PLATFORMS } from "../../core/settings/chat.ts";
import { type ActionKind, ADMIN, either, grantee, listed, upload, type Values } from "./phrase.ts";

const USER = `${ADMIN}/users/{email}`;

const hasAny = (value: unknown): boolean => Array.isArray(value) && value.length > 0;

function userChange({ email = "someone", admin, active, timeZone }: Values): string {
  const role = either(admin, " as an admin", " without admin rights", "");
  if (active !== undefined) return `${active ? "activate" : "deactivate"} ${email}${role}`;
  const plain = timeZone ? `give ${email} the time zone ${timeZone}` : `add the user ${email}`;
  return either(admin, `make ${email} an admin`, `make ${email} a user without admin rights`, plain);
}

export const PEOPLE_ACTIONS = {
  "change user": { says: userChange, attempts: [`POST ${ADMIN}/users`, "users add"] },
  "add user": { says: "add the user {email}" },
  "make admin": { says: "make {email} an admin" },
  "end admin": { says: "take admin rights from {email}" },
  "set time zone": { says: "give {email} the time zone {timeZone}" },
  "change address": { says: "change the address of {from} to {to}" },
  activate: { says: "activate {email}", attempts: ["users activate"] },
  deactivate: { says: "deactivate {email}", attempts: ["users deactivate"] },
  offboard: { says: "deactivate {email} as a leaver, ending their tokens, sessions and chat links" },
  "import users": { says: upload("users"), calls: [`POST ${ADMIN}/uploads/users`, "users import"] },

  grant: {
    says: ({ email, who = email, mailbox }) => `let ${grantee(who)} read the mailbox ${listed(mailbox)}`,
    attempts: [`PUT ${ADMIN}/grants/{who}/{mailbox}`, `PUT ${USER}/grants/{mailbox}`, "users grant"],
  },
  revoke: {
    says: ({ email, who = email, mailbox, stillThrough }) =>
      `end the grant of the mailbox ${listed(mailbox)} to ${grantee(who)}` +
      (hasAny(stillThrough) ? `, who could still read it as a member of ${listed(stillThrough)}` : ""),
    attempts: [`DELETE ${ADMIN}/grants/{who}/{mailbox}`, `DELETE ${USER}/grants/{mailbox}`, "users revoke"],
  },
  "add reviewer": {
    says: ({ email, mailbox, stop }) =>
      stop ? `end the right of ${email} to review ${mailbox}` : `make ${email} a reviewer of ${mailbox}`,
    attempts: [`PUT ${USER}/reviews/{mailbox}`, "users review"],
  },
  "end reviewer": {
    says: "end the right of {email} to review {mailbox}",
    attempts: [`DELETE ${USER}/reviews/{mailbox}`],
  },

  "add group": { says: "add the group {group}" },
  "rename group": { says: "rename the group {from} to {to}" },
  "add member": {
    says: "add {email} to the group {group}",
    attempts: [`PUT ${ADMIN}/groups/{group}/members/{email}`, "groups add"],
  },
  "remove member": {
    says: "take {email} out of the group {group}",
    attempts: [`DELETE ${ADMIN}/groups/{group}/members/{email}`, "groups remove"],
  },
  "delete group": {
    says: "delete the group {group} and its grants",
    attempts: [`DELETE ${ADMIN}/groups/{group}`, "groups delete"],
  },

  "make token": { says: "make a token for {email}", calls: [`POST ${USER}/tokens`, "users token"] },
  "end credentials": {
    says: "end the tokens, sessions and chat links of {email}",
    attempts: [`DELETE ${USER}/tokens`, "users revoke-tokens"],
  },
  "end issued credentials": { says: "end the tokens and links that {email} made for {others}" },
  "make sign-in link": {
    says: ({ email }) => (email ? `make a sign-in link for ${email}` : "get a sign-in link"),
    calls: [`POST ${USER}/console-link`, "POST /v1/me/console-link", `POST ${ADMIN}/console-link`, "console"],
  },
  "sign in": { says: ({ provider }) => (provider ? "sign in with the company's provider" : "sign in") },
  "make link code": {
    says: ({ email }) =>
      email ? `make a code that links a chat account to ${email}` : "get a code that links a chat account",
    calls: [`POST ${USER}/link-code`, "POST /v1/me/link-code"],
  },
  "link chat account": {
    says: ({ email, id, "account-id": account = id }) =>
      account ? `link the chat account ${account} to ${email}` : `make a code that links a chat account to ${email}`,
    calls: ["users link", ...LINKED_PLATFORMS.map(({ name }) => `PUT ${USER}/${name}`)],
  },
  "unlink chat account": {
    says: "unlink the chat account of {email}",
    calls: ["users unlink", ...LINKED_PLATFORMS.map(({ name }) => `DELETE ${USER}/${name}`)],
  },
} satisfies Record<string, ActionKind>;
