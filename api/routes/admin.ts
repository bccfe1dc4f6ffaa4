import { z } from "zod";
import { parse } from "../../core/parse.ts";
import { defineTerm, GlossaryEntry, listGlossary, removeTerm } from "../../indexer/directory/glossary.ts";
import { listMailboxes, MailboxSummary } from "../../indexer/mailboxes.ts";
import { setConsent } from "../../trainer/consent.ts";
import { recordChoice } from "../../trainer/preference/pairs.ts";
import { route } from "../route.ts";
import { addUser, grant, issueToken, listUsers, NewUser, revoke, revokeTokens, UserSummary } from "../users.ts";

const access = "admin";

export const ADMIN_ROUTES = [
  route({
    method: "get",
    path: "/v1/admin/users",
    summary: "List users and their grants",
    access,
    output: z.object({ users: z.array(UserSummary) }),
    handle: async ({ archive: { db } }) => ({ users: await listUsers(db) }),
  }),
  route({
    method: "post",
    path: "/v1/admin/users",
    summary: "Add a user, or change one",
    access,
    input: NewUser,
    handle: ({ archive: { db }, input }) => addUser(db, input),
  }),
  route({
    method: "put",
    path: "/v1/admin/users/{email}/grants/{mailbox}",
    summary: "Let a user read a mailbox",
    access,
    handle: ({ archive: { db }, params }) => grant(db, params.email, params.mailbox),
  }),
  route({
    method: "delete",
    path: "/v1/admin/users/{email}/grants/{mailbox}",
    summary: "Take a mailbox from a user",
    access,
    handle: ({ archive: { db }, params }) => revoke(db, params.email, params.mailbox),
  }),
  route({
    method: "post",
    path: "/v1/admin/users/{email}/tokens",
    summary: "Make a token for a user",
    access,
    output: z.object({ token: z.string() }),
    handle: async ({ archive: { db }, params }) => ({ token: await issueToken(db, params.email) }),
  }),
  route({
    method: "delete",
    path: "/v1/admin/users/{email}/tokens",
    summary: "End all of a user's tokens",
    access,
    handle: ({ archive: { db }, params }) => revokeTokens(db, params.email),
  }),
  route({
    method: "get",
    path: "/v1/admin/mailboxes",
    summary: "List mailboxes",
    access,
    output: z.object({ mailboxes: z.array(MailboxSummary) }),
    handle: async ({ archive: { db } }) => ({ mailboxes: await listMailboxes(db) }),
  }),
  route({
    method: "get",
    path: "/v1/admin/glossary",
    summary: "List the glossary",
    access,
    output: z.object({ terms: z.array(GlossaryEntry) }),
    handle: async ({ archive: { db } }) => ({ terms: await listGlossary(db) }),
  }),
  route({
    method: "put",
    path: "/v1/admin/glossary/{term}",
    summary: "Define a term",
    access,
    input: GlossaryEntry.pick({ meaning: true }),
    handle: ({ archive: { db }, params, input }) => defineTerm(db, parse(GlossaryEntry, { ...params, ...input })),
  }),
  route({
    method: "delete",
    path: "/v1/admin/glossary/{term}",
    summary: "Remove a term",
    access,
    handle: ({ archive: { db }, params }) => removeTerm(db, params.term),
  }),
  route({
    method: "put",
    path: "/v1/admin/mailboxes/{mailbox}/training",
    summary: "Opt a mailbox in to training, or out",
    access,
    input: z.object({ optedIn: z.boolean() }),
    handle: ({ archive: { db }, params, input }) => setConsent(db, params.mailbox, input.optedIn),
  }),
  route({
    method: "post",
    path: "/v1/admin/preferences",
    summary: "Choose the better of two answers to one question",
    access,
    input: z.object({ better: z.string(), worse: z.string() }),
    handle: ({ archive: { db }, input }) => recordChoice(db, input.better, input.worse),
  }),
];
