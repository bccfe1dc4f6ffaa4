// Reads an audit entry that was stored as a request, a command line or words. Only migration 017 uses this.
import * as z from "zod";
import { readReply } from "../parse.ts";

const [ADMIN, USER] = ["/v1/admin", "/v1/admin/users/{email}"];
const [GOLDEN, TASK] = [`${ADMIN}/golden/{id}`, `${ADMIN}/tasks/{id}`];

const FORMS: Record<string, string[]> = {
  "change user": [`POST ${ADMIN}/users`],
  "add user": ["users add {email}", "add the user {email}"],
  "make admin": ["users add {email} --admin", "make {email} an admin"],
  "end admin": ["users add {email} --no-admin", "take admin rights from {email}"],
  "change address": ["rename {from} to {to}", "change the address of {from} to {to}"],
  activate: ["users activate {email}", "activate {email}"],
  deactivate: ["users deactivate {email}"],
  offboard: ["offboard {email}"],
  "import users": [`POST ${ADMIN}/uploads/users`, "users import {file}"],
  grant: [
    `PUT ${ADMIN}/grants/{who}/{mailbox}`,
    `PUT ${ADMIN}/users/{who}/grants/{mailbox}`,
    "users grant {who} {mailbox}",
  ],
  revoke: [
    `DELETE ${ADMIN}/grants/{who}/{mailbox}`,
    `DELETE ${ADMIN}/users/{who}/grants/{mailbox}`,
    "users revoke {who} {mailbox}",
  ],
  "add reviewer": [`PUT ${USER}/reviews/{mailbox}`, "users review {email} {mailbox}"],
  "end reviewer": [`DELETE ${USER}/reviews/{mailbox}`],
  "rename group": ["rename the group {from} to {to}"],
  "add member": [
    `PUT ${ADMIN}/groups/{group}/members/{email}`,
    "groups add {group} {email}",
    "add {email} to the group {group}",
  ],
  "remove member": [
    `DELETE ${ADMIN}/groups/{group}/members/{email}`,
    "groups remove {group} {email}",
    "take {email} out of the group {group}",
  ],
  "delete group": [
    `DELETE ${ADMIN}/groups/{group}`,
    "groups delete {group}",
    "delete the group {group} and its grants",
  ],
  "make token": [`POST ${USER}/tokens`, "users token {email}"],
  "end credentials": [`DELETE ${USER}/tokens`, "users revoke-tokens {email}"],
  "make sign-in link": [
    `POST ${USER}/console-link`,
    "console {email}",
    "POST /v1/me/console-link",
    `POST ${ADMIN}/console-link`,
    "console",
  ],
  "sign in": ["sign in", "sign in with the company's {provider}"],
  "make link code": [`POST ${USER}/link-code`, "POST /v1/me/link-code"],
  "link chat account": [`PUT ${USER}/discord`],
  "unlink chat account": [`DELETE ${USER}/discord`],

  search: ["search, from {mailboxes}"],
  "ask a question": ["ask a question, from {mailboxes}"],
  "read mail": ["read mail {id}, from {mailboxes}"],
  "read thread": ["read the thread of mail {id}, from {mailboxes}"],
  "download mail": ["download mail {id}, from {mailboxes}"],
  "download attachment": ["download attachment {position} of mail {id}, from {mailboxes}"],
  export: [`GET ${ADMIN}/export`, "export {query} ({total} mails), from {mailboxes}"],

  "set keeping": [`PUT ${ADMIN}/holds`, `PUT ${ADMIN}/mailboxes/{mailbox}/keeping`],
  "delete mail": [`DELETE ${ADMIN}/mailboxes/{mailbox}/messages/{id}`],
  "delete mails": ["delete {count} mails of {mailbox}"],
  "delete mailbox": [`DELETE ${ADMIN}/mailboxes/{mailbox}`],
  "delete person": [`DELETE ${ADMIN}/people/{email}`],
  "delete history": ["DELETE /v1/me/history"],
  backup: ["backup {file}"],
  upload: [`POST ${ADMIN}/uploads`],
  "add source": [`POST ${ADMIN}/sources`],
  "retry import": [`POST ${ADMIN}/imports/{id}/retry`],
  "sync source": [`POST ${ADMIN}/imports/{id}/sync`],
  "pause import": [`PUT ${ADMIN}/imports/{id}/paused`],
  "remove import": [`DELETE ${ADMIN}/imports/{id}`],

  "define glossary term": [`PUT ${ADMIN}/glossary/{term}`],
  "remove glossary term": [`DELETE ${ADMIN}/glossary/{term}`],
  "set consent": [`PUT ${ADMIN}/mailboxes/{mailbox}/training`, "PUT /v1/me/training"],
  "opt in": ["mailboxes opt-in {name}"],
  "opt out": ["mailboxes opt-out {name}"],
  "see status": [`GET ${ADMIN}/status`],
  "start run": [`POST ${ADMIN}/runs`],
  "cancel run": [`POST ${ADMIN}/runs/{id}/cancel`],
  promote: [`POST ${ADMIN}/models/{name}/promote`, "models promote {name}"],
  "roll back": [`POST ${ADMIN}/models/rollback`, "models rollback"],
  "start checkup": [`POST ${ADMIN}/checkup`],
  "label episode": [`PUT ${ADMIN}/episodes/{id}/label`],
  "add preference": [`POST ${ADMIN}/preferences`],
  "remove preference": [`DELETE ${ADMIN}/preferences`],
  "generate golden": [`POST ${ADMIN}/generation`],
  "import golden": [`POST ${ADMIN}/uploads/golden`],
  "add golden": [`POST ${ADMIN}/golden`],
  "check golden": [`POST ${ADMIN}/golden/check`, `POST ${GOLDEN}/check`],
  "edit golden": [`PUT ${GOLDEN}`],
  "reject golden": [`DELETE ${GOLDEN}`],
  "restore golden": [`DELETE ${GOLDEN}/rejection`],
  "correct vote": [`PUT ${TASK}`],
  "remove correction": [`DELETE ${TASK}/correction`],
  "reject vote": [`DELETE ${TASK}`],
  "restore vote": [`DELETE ${TASK}/rejection`],
};

const PARAMETER = /{(\w+)}/g;
const REQUEST = /^[A-Z]+ \//;

const fixedLength = (form: string): number => form.replace(PARAMETER, "").length;

/** A name may hold a slash or a space, so the form with the most fixed text is tried first. */
const PATTERNS = Object.entries(FORMS)
  .flatMap(([action, forms]) => forms.map((form) => ({ action, form })))
  .sort((a, b) => fixedLength(b.form) - fixedLength(a.form))
  .map(({ action, form }) => ({
    action,
    pattern: new RegExp(`^${form.replace(/[()]/g, "\\$&").replace(PARAMETER, "(?<$1>.+?)")}/?$`, "si"),
  }));

/** A refused request may have held anything, so only plain values are kept. */
const Body = z.record(
  z.string(),
  z.union([z.string(), z.number(), z.boolean(), z.null(), z.array(z.string())]).catch("…"),
);

/** `values.text` is the entry as it was stored. */
export function entryOf(text: string, via: string): { action: string; values: object } {
  const isRequest = REQUEST.test(text);
  const [head = "", body = "{}"] = isRequest ? text.split(/ (\{".*)/s) : [text.replace(/ --json\b/, "")];
  // Undefined for a body that the log had cut short.
  const fields = readReply(Body, body);
  for (const { action, pattern } of fields ? PATTERNS : []) {
    const match = head.match(pattern);
    const { mailboxes, ...named } = match?.groups ?? {};
    // A value with a flag in it is a command that did something else than its form says.
    if (!match || (via === "terminal" && Object.values(named).some((value) => /(^| )--/.test(value)))) continue;
    return { action, values: { ...fields, ...named, ...(mailboxes && { mailboxes: mailboxes.split(", ") }), text } };
  }
  const isCommand = via === "terminal" && !text.includes(", from ");
  return { action: isRequest ? "request" : isCommand ? "command" : "note", values: { text } };
}
