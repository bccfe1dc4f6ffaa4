// Watches, drafts, files, proposals, and a newcomer's first minute.
import * as z from "zod";
import { loadEpisode } from "../../agent/episodes.ts";
import { scheduleBrief } from "../../assistant/brief-schedule.ts";
import { draftReply } from "../../assistant/drafts.ts";
import { exampleQuestions } from "../../assistant/examples.ts";
import { requestMailbox } from "../../assistant/mailbox-requests.ts";
import { addWatch, listWatches, matchesOf, stopWatch } from "../../assistant/watches.ts";
import { Confirmed, Destination, Draft, FoundFile, Matches, Watch, WatchQuery } from "../../core/assistant-schemas.ts";
import { PlatformName } from "../../core/chat-schemas.ts";
import { PostbagError } from "../../core/errors.ts";
import { Question } from "../../core/schemas.ts";
import { originalsOf } from "../../indexer/ingest/originals/store.ts";
import { findMessage } from "../../indexer/retrieval/reading/view.ts";
import { findFiles } from "../../indexer/retrieval/search/files.ts";
import { castVote } from "../../trainer/feedback/votes.ts";
import { ownEpisode, subscriberOf } from "../asking.ts";
import { type Call, downloadRoute, route } from "../route.ts";

const MAX_LISTED_MATCHES = 20;

const Requested = z.object({ isNew: z.boolean().describe("False if the admins have been told in the last week.") });

/** What is done comes from the stored answer, so that it is just what the person was shown. */
async function confirm(call: Call<"{id}", Destination>): Promise<Confirmed> {
  const { db, user } = call;
  const [{ proposal }, subscriber] = [(await ownEpisode(call)).delivered, await subscriberOf(call)];
  switch (proposal?.kind) {
    case "brief":
      return { brief: await scheduleBrief(db, subscriber, proposal) };
    case "watch":
      return { watch: await addWatch(db, subscriber, proposal.query) };
    case "correction": {
      const { id: episodeId } = await loadEpisode(db, proposal.answerId, user.id);
      await castVote(db, { episodeId, userId: user.id }, { vote: "down", correction: proposal.correction });
      return {};
    }
    default:
      throw new PostbagError("conflict", "That answer proposes no brief, watch or correction.");
  }
}

export const ASSISTANT_ROUTES = [
  route("POST /v1/me/watches", "user", {
    summary: "Be told in chat when new mail matches a query",
    input: Destination.extend({ query: WatchQuery }),
    output: Watch,
    handle: async (call) => addWatch(call.db, await subscriberOf(call), call.input.query),
  }),
  route("GET /v1/me/watches", "user", {
    summary: "Your watches",
    output: z.object({ watches: z.array(Watch) }),
    handle: async ({ db, user }) => ({ watches: await listWatches(db, user.id) }),
  }),
  route("GET /v1/me/watches/matches", "user", {
    summary: "The mail that has matched your watches in the last 30 days",
    output: Matches,
    async handle({ db, user, asker, auditRead }) {
      const { scope } = await asker();
      const matches = await matchesOf(db, user.id, scope, { limit: MAX_LISTED_MATCHES });
      if (matches.total) await auditRead("read matches", scope.mailboxIds);
      return matches;
    },
  }),
  route("DELETE /v1/me/watches/{id}", "user", {
    summary: "Stop a watch",
    handle: ({ db, user, params }) => stopWatch(db, user.id, params.id),
  }),
  route("POST /v1/answers/{id}/confirmation", "user", {
    summary: "Set up the brief or the watch that an answer proposes, or cast its correction",
    input: Destination,
    output: Confirmed,
    handle: confirm,
  }),
  downloadRoute("POST /v1/messages/{id}/draft", "user", {
    summary: "Download a text as an unsent reply to a mail, in an .eml file",
    input: Draft,
    async handle({ db, settings, capacity, user, asker, params, input, auditCopy }) {
      const writer = await asker();
      const message = await findMessage(db, writer.scope, params.id);
      const stores = { db, originals: originalsOf(settings) };
      const { subject, bytes } = await capacity.admit(user.id, () => draftReply(stores, writer, message, input));
      await auditCopy(["draft reply", { id: message.id }], [message.mailboxId]);
      return { name: `${subject.replace("Re:", "Re")}.eml`, type: "message/rfc822", body: bytes };
    },
  }),
  route("GET /v1/files", "user", {
    summary: "Find attached files in your mailboxes, the best first",
    input: z.object({ q: Question.describe("A query, as for a search.") }),
    output: z.object({ files: z.array(FoundFile) }),
    async handle({ archive, capacity, user, asker, input, signal, auditRead }) {
      const searcher = await asker();
      await auditRead("search", searcher.scope.mailboxIds);
      return { files: await capacity.admit(user.id, () => findFiles(archive, searcher, input.q, signal)) };
    },
  }),
  route("GET /v1/me/examples", "user", {
    summary: "Questions to try, from your own mail",
    output: z.object({ questions: z.array(z.string()) }),
    async handle({ db, capacity, user, asker, auditRead }) {
      const reader = await asker();
      await auditRead("read examples", reader.scope.mailboxIds);
      return { questions: await capacity.admit(user.id, () => exampleQuestions(db, reader)) };
    },
  }),
  route("POST /v1/me/mailbox-request", "user", {
    summary: "Ask the admins for a mailbox",
    output: Requested,
    handle: async ({ db, user }) => ({ isNew: await requestMailbox(db, { recipient: user.email }) }),
  }),
  route("POST /v1/bot/mailbox-requests", "service", {
    summary: "Ask the admins for a mailbox for a member of the chat, who may have no account yet",
    input: z.object({ platform: PlatformName, recipient: z.string().max(254), name: z.string().max(100).optional() }),
    output: Requested,
    handle: async ({ db, input }) => ({ isNew: await requestMailbox(db, input) }),
  }),
];
