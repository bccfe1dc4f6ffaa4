import { z } from "zod";
import { Deletion, deleteMail, deleteMailbox, deletePerson } from "../../accounts/erasure/deletions.ts";
import { Confirmation, confirmRestore, Hold, Keeping, setHold, setKeeping } from "../../accounts/erasure/keeping.ts";
import { isOnlyAdmin } from "../../accounts/rights.ts";
import { Email, LastAdmin } from "../../accounts/users.ts";
import { parse } from "../../core/parse.ts";
import { unconfirmedRestore } from "../../indexer/keeping.ts";
import { route } from "../route.ts";
import { EXPORT_ROUTES } from "./export.ts";
import { IMPORT_ROUTES } from "./imports.ts";
import { SOURCE_ROUTES } from "./sources.ts";

export const ARCHIVE_ROUTES = [
  ...IMPORT_ROUTES,
  ...SOURCE_ROUTES,
  ...EXPORT_ROUTES,
  route({
    method: "put",
    path: "/v1/admin/mailboxes/{mailbox}/keeping",
    summary: "Set a mailbox's retention period, or add or lift a legal hold",
    access: "guarded",
    input: Keeping,
    handle: ({ archive: { db }, settings, params, input }) => setKeeping(db, params.mailbox, input, settings),
  }),
  route({
    method: "put",
    path: "/v1/admin/holds",
    summary: "Add or lift a legal hold on several mailboxes, or on a group's",
    access: "guarded",
    input: Hold,
    output: z.object({ mailboxes: z.array(z.string()) }),
    handle: async ({ archive: { db }, settings, input }) => ({ mailboxes: await setHold(db, input, settings) }),
  }),
  route({
    method: "get",
    path: "/v1/admin/restore",
    summary: "What the last restore could not know, until an admin has confirmed it",
    access: "admin",
    output: z.object({ unknown: z.string().nullable() }),
    handle: async ({ archive: { db } }) => ({ unknown: await unconfirmedRestore(db) }),
  }),
  route({
    method: "post",
    path: "/v1/admin/restore/confirmation",
    summary: "Let mail expire again after a restore that had no whole ledger",
    access: "guarded",
    input: Confirmation,
    handle: ({ archive: { db }, settings, input }) => confirmRestore(db, input, settings),
  }),
  route({
    method: "delete",
    path: "/v1/admin/mailboxes/{mailbox}/messages/{id}",
    summary: "Delete a mail",
    access: "guarded",
    output: Deletion,
    handle: ({ archive: { db }, params }) => deleteMail(db, params.mailbox, params.id),
  }),
  route({
    method: "delete",
    path: "/v1/admin/mailboxes/{mailbox}",
    summary: "Delete a mailbox, and retire the adapters that trained on it",
    access: "guarded",
    output: Deletion,
    handle: ({ archive: { db }, params }) => deleteMailbox(db, params.mailbox),
  }),
  route({
    method: "delete",
    path: "/v1/admin/people/{email}",
    summary: "Delete a person's account, their questions, and the mail that they sent",
    access: "guarded",
    output: Deletion,
    async handle({ archive: { db }, params }) {
      const email = parse(Email, params.email, "The person");
      if (await isOnlyAdmin(db, email)) throw new LastAdmin(email);
      return deletePerson(db, email);
    },
  }),
];
