import * as z from "zod";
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
  route("PUT /v1/admin/mailboxes/{mailbox}/keeping", "guarded", {
    summary: "Set a mailbox's retention period, or add or lift a legal hold",
    input: Keeping,
    handle: ({ db, settings, params, input }) => setKeeping(db, params.mailbox, input, settings),
  }),
  route("PUT /v1/admin/holds", "guarded", {
    summary: "Add or lift a legal hold on several mailboxes, or on a group's",
    input: Hold,
    output: z.object({ mailboxes: z.array(z.string()) }),
    handle: async ({ db, settings, input }) => ({ mailboxes: await setHold(db, input, settings) }),
  }),
  route("GET /v1/admin/restore", "admin", {
    summary: "What the last restore could not know, until an admin has confirmed it",
    output: z.object({ unknown: z.string().nullable() }),
    handle: async ({ db }) => ({ unknown: await unconfirmedRestore(db) }),
  }),
  route("POST /v1/admin/restore/confirmation", "guarded", {
    summary: "Let mail expire again after a restore that had no whole ledger",
    input: Confirmation,
    handle: ({ db, settings, input }) => confirmRestore(db, input, settings),
  }),
  route("DELETE /v1/admin/mailboxes/{mailbox}/messages/{id}", "guarded", {
    summary: "Delete a mail",
    output: Deletion,
    handle: ({ db, params }) => deleteMail(db, params.mailbox, params.id),
  }),
  route("DELETE /v1/admin/mailboxes/{mailbox}", "guarded", {
    summary: "Delete a mailbox, and retire the adapters that trained on it",
    output: Deletion,
    handle: ({ db, params }) => deleteMailbox(db, params.mailbox),
  }),
  route("DELETE /v1/admin/people/{email}", "guarded", {
    summary: "Delete a person's account, their questions, and the mail that they sent",
    output: Deletion,
    async handle({ db, params }) {
      const email = parse(Email, params.email, "The person");
      if (await isOnlyAdmin(db, email)) throw new LastAdmin(email);
      return deletePerson(db, email);
    },
  }),
];
