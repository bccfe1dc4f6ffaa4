import * as z from "zod";
import { PostbagError } from "../../core/errors.ts";
import { MessageView, SearchPage, ThreadView } from "../../core/mail-schemas.ts";
import { AskRequest, MAX_QUESTION_CHARACTERS } from "../../core/schemas.ts";
import { readAttachment, readOriginal } from "../../indexer/ingest/originals/read.ts";
import { originalsOf } from "../../indexer/ingest/originals/store.ts";
import { pacer } from "../../indexer/retrieval/pacing.ts";
import { threadOf } from "../../indexer/retrieval/reading/threads.ts";
import { findMessage, noOriginal, viewOf, viewPart } from "../../indexer/retrieval/reading/view.ts";
import { SearchOptions, searchPage } from "../../indexer/retrieval/search/page.ts";
import { type Call, downloadRoute, route } from "../route.ts";

export const SearchText = z
  .string("must be text")
  .trim()
  .max(MAX_QUESTION_CHARACTERS, `is longer than ${MAX_QUESTION_CHARACTERS} characters; shorten it`)
  .default("")
  .describe(
    'Words, "phrases", -word, from:, to:, subject:, has:attachment, filename:, after:, before: and in:MAILBOX.',
  );

export const SearchInput = SearchOptions.extend(AskRequest.pick({ mailbox: true, asOf: true, timeZone: true }).shape);

export async function searchFor(call: Call, text: string, input: z.output<typeof SearchInput>) {
  const { archive, asker, auditRead, signal } = call;
  const searcher = await asker(input);
  await auditRead("search", searcher.scope.mailboxIds);
  return searchPage(archive, searcher, text, { ...input, signal });
}

/** The mail that a route's path names, in the caller's scope. */
async function mailOf({ db, settings, asker, params }: Call<"{id}">) {
  const { scope } = await asker();
  const message = await findMessage(db, scope, params.id);
  return { db, scope, message, stores: { db, originals: originalsOf(settings) } };
}

export const MAIL_ROUTES = [
  route("GET /v1/search", "user", {
    summary: "Search your mailboxes",
    input: SearchInput.extend({ q: SearchText }),
    output: SearchPage,
    handle: (call) => call.capacity.admit(call.user.id, () => searchFor(call, call.input.q, call.input)),
  }),
  route("GET /v1/messages/{id}", "user", {
    summary: "Read a whole mail",
    input: z.object({
      part: z.coerce
        .number("must be a number")
        .int()
        .min(1)
        .max(1e6)
        .default(1)
        .describe("For a mail that has `parts`."),
    }),
    output: MessageView,
    async handle(call) {
      const { db, message } = await mailOf(call);
      await call.auditRead(["read mail", { id: message.id }], [message.mailboxId]);
      return viewPart(db, message, call.input.part);
    },
  }),
  route("GET /v1/messages/{id}/thread", "user", {
    summary: "Read the mails of a mail's thread",
    output: ThreadView,
    async handle(call) {
      const { db, scope, message } = await mailOf(call);
      await call.auditRead(["read thread", { id: message.id }], [message.mailboxId]);
      const messages: MessageView[] = [];
      const pause = pacer(call.signal);
      for (const member of await threadOf(db, scope, message)) {
        messages.push(await viewOf(db, member));
        await pause();
      }
      return { messages };
    },
  }),
  downloadRoute("GET /v1/messages/{id}/original", "user", {
    summary: "Download a mail as it was imported, as an .eml file",
    async handle(call) {
      const { scope, message, stores } = await mailOf(call);
      const body = await call.capacity.admit(call.user.id, () => readOriginal(stores, scope, message.id));
      if (!body) throw noOriginal();
      await call.auditCopy(["download mail", { id: message.id }], [message.mailboxId]);
      return { name: `${message.subject.trim() || message.id}.eml`, type: "message/rfc822", body };
    },
  }),
  downloadRoute("GET /v1/messages/{id}/attachments/{position}", "user", {
    summary: "Download an attachment, by its position in the mail's `attachments`, from 0",
    async handle(call) {
      const { scope, message, stores } = await mailOf(call);
      const position = /^\d+$/.test(call.params.position) ? Number(call.params.position) : -1;
      const attachment = message.attachments[position];
      if (!attachment) throw new PostbagError("not_found", "The mail has no attachment at this position.");
      const file = await call.capacity.admit(call.user.id, () => readAttachment(stores, scope, message.id, position));
      if (!file) throw noOriginal();
      await call.auditCopy(["download attachment", { id: message.id, position }], [message.mailboxId]);
      return { name: attachment.name || `attachment-${position}`, body: file.bytes };
    },
  }),
];
