// An untrained model of under 2.5 billion parameters cannot use tools, and seldom finds a fact by itself. This puts
// hints, worked examples, a grammar and reading rules around it, and gives the agent a model like any other.
import { z } from "zod";
import { readReply } from "../../core/parse.ts";
import type { Settings } from "../../core/settings.ts";
import type { Excerpt } from "../../indexer/retrieval/reading/pages.ts";
import type { Found } from "../../indexer/retrieval/search/search.ts";
import { formatQuery } from "../../indexer/retrieval/search/syntax.ts";
import { type ChatModel, type Completion, type CompletionRequest, isSmall, ModelDown } from "../../models/client.ts";
import { showTotal } from "../evidence/layout.ts";
import { partsOfQuestion } from "../evidence/question-parts.ts";
import { CONFIRMED, glossesOf } from "../prompt.ts";
import { formatMarks, marksIn, renumberMarks, UNKNOWN, withoutMarks } from "../reply.ts";
import type { Situation } from "../request.ts";
import { RetrievedContext } from "../retrieved-context.ts";
import { confidenceOf, isFittedOn } from "./confidence.ts";
import { asAnswer, type Hint, hintFor, narrowedBy } from "./hints.ts";
import { showAllBriefly } from "./layout.ts";
import { DECLINES, openingMessage, PREFIX } from "./prompt.ts";
import { courtesyReply, leansOnContext } from "./question.ts";
import { checkAnswer } from "./reading/check.ts";
import { supportingExcerpt } from "./reading/correction.ts";

/** Such a model loses track of more mail than fits these windows. */
const WINDOW = { tinyBelowParameters: 2.5e8, tiny: 3200, small: 6000 };
const MAX_SOURCES = 8;

const Reply = z.object({ answer: z.string(), sources: z.array(z.number()) });

const withoutModel = (text: string): Completion => ({ text, promptTokens: 0, cachedTokens: 0, completionTokens: 0 });

/** The model could not tell which of the two searches counts, so the question's wording decides. */
function readingOf({ request, history, search }: Situation): { found: Found; excerpts: Excerpt[]; continues: boolean } {
  const { alone, inContext, parts } = search.found;
  const continues = history.exchanges.length > 0 && leansOnContext(request.question);
  const found = (continues && inContext) || alone;
  if (!inContext) return { found, excerpts: search.excerpts, continues };
  const ids = [
    ...(continues ? history.sourceIds : []),
    ...[found, ...parts].flatMap(({ hits }) => hits.map(({ message }) => message.id)),
  ];
  const excerpts = search.excerpts.map((excerpt) => ({ ...excerpt, rank: ids.indexOf(excerpt.message.id) }));
  return { found, excerpts: excerpts.filter(({ rank }) => rank >= 0), continues };
}

async function hintIn(
  { request, context, search }: Situation,
  found: Found,
  excerpts: Excerpt[],
): Promise<Hint | undefined> {
  // The hint would only bring back an answer that the asker has rejected.
  if (request.pastVotes?.rejected.length) return undefined;
  const parts = partsOfQuestion(request.question);
  const searched = parts.filter(({ standsAlone }) => standsAlone);
  const clauses = parts.map((part) => ({
    text: part.text,
    found: search.found.parts[searched.indexOf(part)] ?? found,
  }));
  return hintFor(context, clauses, excerpts);
}

/** The reply to a claim, or to a question that the asker has corrected before, where rules find a mail for it. */
async function confirmation(situation: Situation, searched: string): Promise<string | undefined> {
  const { claim, pastVotes } = situation.request;
  const { retrievedContext } = situation.context;
  const { text = claim, votedAt = Infinity } = pastVotes?.correction ?? {};
  // A mail that has come since the vote may have overtaken the correction.
  const isCurrent = !retrievedContext.mails.some(({ message }) => (message.date ?? 0) > votedAt);
  const excerpt = text && isCurrent && (await supportingExcerpt(situation, searched, text));
  if (!excerpt) return claim && UNKNOWN;
  return (claim ? CONFIRMED : withoutMarks(text)) + formatMarks(retrievedContext.handlesOf([excerpt.message.id]));
}

async function answerWithHelp(model: ChatModel, call: CompletionRequest, situation: Situation): Promise<Completion> {
  const { request, context, history } = situation;
  const { question, asker } = request;
  const { archive, retrievedContext, limits } = context;
  // Asked again, it would say the same.
  if (call.messages.at(-1)?.role !== "tool") return withoutModel(UNKNOWN);
  const { found, excerpts, continues } = readingOf(situation);
  const ready = (await confirmation(situation, found.query.text)) ?? courtesyReply(question);
  if (ready) return withoutModel(ready);

  const hint = await hintIn(situation, found, excerpts);
  const shown = new RetrievedContext(asker.now.zone.name, retrievedContext.owner ? [retrievedContext.owner] : []);
  const mails = showAllBriefly(shown, narrowedBy(hint, excerpts));
  const inEpisode = (text: string): string =>
    renumberMarks(text, (handle) => retrievedContext.byId(shown.byHandle(handle)?.message.id ?? "")?.handle);
  const suggestion = hint && asAnswer(hint, shown, MAX_SOURCES);
  // It cannot summarise, and misquotes the extract when it copies it.
  if (suggestion?.text && hint?.pointsOf === "summary") return withoutModel(inEpisode(suggestion.text));

  const { listing, query, hits } = found;
  const previous = continues ? history.exchanges.at(-1) : undefined;
  const facts = [
    ...glossesOf(context, query),
    ...(listing ? [showTotal({ ...context, retrievedContext: shown }, listing)] : []),
  ];
  const opening = openingMessage({ question, mails, now: asker.now, facts, previous, suggestion });
  const sources = z.array(z.literal(shown.handles.length ? shown.handles : [0])).max(MAX_SOURCES);
  const { $schema: _, ...schema } = z.toJSONSchema(Reply.extend({ sources }));
  const { maxTokens, signal } = call;
  const messages = [...PREFIX, { role: "user" as const, content: opening }];
  const completion = await model.complete({ messages, schema, maxTokens, signal, logprobs: true });
  const unknown = { ...completion, text: UNKNOWN, cutOff: false };
  if (completion.cutOff) return unknown;
  const reply = readReply(Reply, completion.text);
  if (!reply)
    throw new ModelDown(
      "unavailable",
      "The model server's replies are not JSON. Check that it supports `response_format` with a JSON schema.",
    );
  if (DECLINES.test(reply.answer)) return unknown;

  const listed = listing?.messages.map(({ id }) => id) ?? [];
  const searches = listing
    ? [{ query: formatQuery(listing.query), total: listing.total, handles: shown.handlesOf(listed) }]
    : [];
  const checking = {
    archive,
    retrievedContext: shown,
    question,
    history: previous ? [previous] : [],
    now: asker.now,
    searches,
  };
  const check = await checkAnswer(checking, reply.answer.trim(), reply.sources);
  const signs = { answer: reply.answer, logprobs: completion.logprobs, hits, listed, hint, check };
  if (!check.passes || (isFittedOn(model) && confidenceOf(signs) < (limits.minConfidence ?? 0))) return unknown;
  const hasMarks = check.flaw === null && marksIn(reply.answer).length > 0;
  const cited = hasMarks
    ? reply.answer
    : withoutMarks(reply.answer).trim() + formatMarks(check.sources.map(({ handle }) => handle));
  return { ...completion, text: inEpisode(cited) };
}

/** The window that a model is held to if it gets the help. Undefined for one that does not. */
export function assistedWindow(
  { parameters = Infinity, contextTokens = Infinity }: Pick<ChatModel, "parameters" | "contextTokens">,
  { POSTBAG_HINTS }: Pick<Settings, "POSTBAG_HINTS">,
): number | undefined {
  if (!isSmall({ parameters }) || POSTBAG_HINTS === "off") return undefined;
  return Math.min(contextTokens, parameters < WINDOW.tinyBelowParameters ? WINDOW.tiny : WINDOW.small);
}

/** The model itself if it is large enough, or else the model with its help. Only the agent's calls get the help. */
export function assistIfSmall(model: ChatModel, settings: Pick<Settings, "POSTBAG_HINTS">): ChatModel {
  const contextTokens = assistedWindow(model, settings);
  if (!contextTokens) return model;
  return {
    ...model,
    contextTokens,
    isAssisted: true,
    complete: (call, situation?: Situation) =>
      situation ? answerWithHelp(model, call, situation) : model.complete(call),
  };
}
