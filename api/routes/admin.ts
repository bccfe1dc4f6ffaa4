import { z } from "zod";
import { Overview } from "../../core/chat-schemas.ts";
import { parse } from "../../core/parse.ts";
import { defineTerm, GlossaryEntry, listGlossary, removeTerm } from "../../indexer/directory/glossary.ts";
import { listMailboxes, MailboxSummary } from "../../indexer/mailboxes.ts";
import { setConsent } from "../../trainer/consent.ts";
import { currentViewer } from "../../trainer/runs/current-view.ts";
import { listRuns } from "../../trainer/runs/store.ts";
import { votesSinceLastRun } from "../../trainer/runs/triggers.ts";
import { route } from "../route.ts";

const access = "admin";

export const ADMIN_ROUTES = [
  route({
    method: "get",
    path: "/v1/admin/status",
    summary: "Mail indexed, the live model, and votes since the last run",
    access: "operator",
    audited: true,
    output: Overview,
    async handle({ archive: { db }, models, settings }) {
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
];
