import * as z from "zod";
import { Overview } from "../../core/chat-schemas.ts";
import { parse } from "../../core/parse.ts";
import { defineTerm, GlossaryEntry, listGlossary, removeTerm } from "../../indexer/directory/glossary.ts";
import { listMailboxes, MailboxSummary } from "../../indexer/mailboxes.ts";
import { setConsent } from "../../trainer/consent.ts";
import { currentViewer } from "../../trainer/runs/current-view.ts";
import { listRuns } from "../../trainer/runs/store.ts";
import { votesSinceLastRun } from "../../trainer/runs/triggers.ts";
import { route } from "../route.ts";

export const ADMIN_ROUTES = [
  route("GET /v1/admin/status", "operator", {
    summary: "Mail indexed, the live model, and votes since the last run",
    audited: true,
    output: Overview,
    async handle({ db, models, settings }) {
      const [mailboxes, [lastRun]] = [await listMailboxes(db), await listRuns(db, 1)];
      return {
        mailboxes: mailboxes.length,
        messages: mailboxes.reduce((sum, { messages }) => sum + messages, 0),
        unindexed: mailboxes.reduce((sum, { waiting }) => sum + waiting, 0),
        liveModel: (await models.open().catch(() => undefined))?.name ?? null,
        votesSinceLastRun: await votesSinceLastRun(db),
        lastRun: lastRun ? (await currentViewer(db, settings))(lastRun) : null,
      };
    },
  }),
  route("GET /v1/admin/mailboxes", "admin", {
    summary: "List mailboxes",
    output: z.object({ mailboxes: z.array(MailboxSummary) }),
    handle: async ({ db }) => ({ mailboxes: await listMailboxes(db) }),
  }),
  route("GET /v1/admin/glossary", "admin", {
    summary: "List the glossary",
    output: z.object({ terms: z.array(GlossaryEntry) }),
    handle: async ({ db }) => ({ terms: await listGlossary(db) }),
  }),
  route("PUT /v1/admin/glossary/{term}", "admin", {
    summary: "Define a term",
    input: GlossaryEntry.pick({ meaning: true }),
    handle: ({ db, params, input }) => defineTerm(db, parse(GlossaryEntry, { ...params, ...input })),
  }),
  route("DELETE /v1/admin/glossary/{term}", "admin", {
    summary: "Remove a term",
    handle: ({ db, params }) => removeTerm(db, params.term),
  }),
  route("PUT /v1/admin/mailboxes/{mailbox}/training", "admin", {
    summary: "Opt a mailbox in to training, or out",
    input: z.object({ optedIn: z.boolean() }),
    handle: ({ db, params, input }) => setConsent(db, params.mailbox, input.optedIn),
  }),
];
