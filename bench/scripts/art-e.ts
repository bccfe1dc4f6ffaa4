// An agent in the manner of OpenPipe's ART-E: no first search, all keywords required, newest first, ten hits with
// 15-token snippets, ten turns, and no check of the answer. It gets short handles and marks, as ours does.
import { formatDay, oneLine } from "../../agent/evidence/layout.ts";
import { rawAnswerOf, UNKNOWN, withoutMarks } from "../../agent/reply.ts";
import { RetrievedContext } from "../../agent/retrieved-context.ts";
import { ownersOf } from "../../indexer/directory/people.ts";
import { outcomeOf } from "../../trainer/evaluation/predictions.ts";
import { wordsOf } from "./fts5.ts";

const MAX_TURNS = 10;
/** Keeps ten turns within the local model's context. */
const MAX_READ_CHARACTERS = 2000;
const SYSTEM = `You answer a person's questions by searching their mail. Answer briefly, with the mail's number as in [1], or say "${UNKNOWN}".`;

const oneArgument = (name, type) => ({ type: "object", properties: { [name]: { type } }, required: [name] });
const TOOLS = [
  {
    name: "search",
    description: "Lists the newest mails that hold every keyword.",
    parameters: oneArgument("keywords", "string"),
  },
  { name: "read", description: "Opens a whole mail.", parameters: oneArgument("mail", "integer") },
];

function showBriefly(shown, excerpt) {
  const { handle, message } = shown.add(excerpt);
  return `[${handle}] ${message.from.address}, ${shown.dayOf(message)?.toISODate()}: ${oneLine(`${message.subject} | ${excerpt.text}`)}`;
}

async function resultOf(call, { index, scope, retrievedContext }) {
  const { keywords = "", mail } = JSON.parse(call.arguments);
  if (call.name === "search") {
    const hits = await index.allKeywordsNewestFirst(scope, wordsOf(keywords));
    return hits.map((hit) => showBriefly(retrievedContext, hit)).join("\n") || "No mail found. Try fewer keywords.";
  }
  const message = retrievedContext.byHandle(mail)?.message;
  const text = message?.text.slice(0, MAX_READ_CHARACTERS).toWellFormed();
  return message ? showBriefly(retrievedContext, { message, text }) : "There is no such mail.";
}

export const artEPredictor = ({ db, index, model }) => ({
  run: `ART-E's way with ${model.name}`,
  async predict(question, { scope, now }) {
    const start = performance.now();
    const retrievedContext = new RetrievedContext("UTC", await ownersOf(db, scope));
    const messages = [
      { role: "system", content: SYSTEM },
      { role: "user", content: `Today is ${formatDay(now)}.\n${question}` },
    ];
    const turns = [];
    let said = null;
    let firstHits;
    while (!said && turns.length < MAX_TURNS) {
      const completion = await model.complete({
        messages,
        tools: TOOLS,
        maxTokens: 200,
        signal: new AbortController().signal,
      });
      const [call] = completion.calls ?? [];
      turns.push({ ...completion, tool: call?.name ?? "answer" });
      if (!call?.id) said = rawAnswerOf(completion.text || UNKNOWN);
      else
        messages.push(
          { role: "assistant", content: "", tool_calls: [{ id: call.id, type: "function", function: call }] },
          { role: "tool", tool_call_id: call.id, content: await resultOf(call, { index, scope, retrievedContext }) },
        );
      firstHits ??= retrievedContext.mails.length;
    }

    const shown = retrievedContext.mails.map(({ message }) => ({ id: message.id, messageId: message.headerId }));
    const sources = said?.handles.flatMap((handle) => shown[handle - 1] ?? []);
    const delivered = said?.text
      ? { status: "answered", answer: withoutMarks(said.text), sources }
      : { status: "unknown", answer: "", sources: [] };
    const ms = Math.round(performance.now() - start);
    const episode = {
      question,
      scope,
      timeZone: "UTC",
      shown,
      retrieved: shown.slice(0, firstHits),
      turns,
      said,
      delivered,
      flaw: null,
      ms,
    };
    const outcome = await outcomeOf(db, episode);
    return { ...outcome, fabricated: { ...outcome.fabricated, said: outcome.fabricated.delivered } };
  },
});
