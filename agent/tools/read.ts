import * as z from "zod";
import { PostbagError } from "../../core/errors.ts";
import { partsOf } from "../../indexer/message.ts";
import { pagesOf, pagesOfAttachment } from "../../indexer/retrieval/reading/pages.ts";
import { threadOf } from "../../indexer/retrieval/reading/threads.ts";
import { showExcerpts } from "../evidence/layout.ts";
import type { Tool } from "./tool.ts";

const WORDS_PER_TOKEN = 0.5;
const MIN_PAGE_WORDS = 150;

const Arguments = z.object({
  mail: z.coerce.number().int().describe("Its number"),
  attachment: z.string().max(200).optional().describe("A file's name"),
  page: z.coerce.number().int().min(1).optional(),
});

export const readTool: Tool<z.output<typeof Arguments>> = {
  name: "read",
  description: "Shows a whole mail with all its recipients, its thread and its attachments, or only one attachment.",
  schema: Arguments,
  async run({ mail, attachment, page = 1 }, context) {
    const { archive, asker, retrievedContext, limits, onStep } = context;
    const message = retrievedContext.byHandle(mail)?.message;
    if (!message) throw new PostbagError("not_found", `You have been shown no mail ${mail}.`);
    onStep({ doing: "reading", detail: message.subject });
    const part =
      attachment && partsOf(message).find(({ file }) => file?.toLowerCase().includes(attachment.toLowerCase()));
    if (attachment && !part) throw new PostbagError("not_found", `Mail ${mail} has no readable file of that name.`);
    const pageWords = Math.max(MIN_PAGE_WORDS, Math.round(WORDS_PER_TOKEN * limits.evidenceTokens));
    const pages = part
      ? pagesOfAttachment(message, part, pageWords)
      : pagesOf(await threadOf(archive.db, asker.scope, message), message, pageWords);
    const excerpts = pages[page - 1];
    if (!excerpts) throw new PostbagError("invalid", `The last page is ${pages.length}.`);
    const text = await showExcerpts(context, excerpts, page === 1 ? message.id : undefined);
    return pages.length > 1 ? `${text}\n\nPage ${page} of ${pages.length}.` : text;
  },
  propose: ({ missing }, { retrievedContext }) =>
    retrievedContext
      .handlesOf(missing.map(({ id }) => id))
      .slice(0, 2)
      .flatMap((mail) => [{ mail }, { mail, page: 2 }, { mail, page: 3 }]),
};
