import { randomUUID } from "node:crypto";

/** A finished episode without a run of the loop. `mails` are the shown ones, as `{id}`. */
export function episodeWith({
  question = "How much is the oven deposit?",
  text = "$4,200",
  handles = [1],
  mails = [],
  mailboxIds = [],
  ...rest
}) {
  const shown = mails.map(({ id }) => ({ id, messageId: `<${id}>` }));
  const turn = {
    text: text ?? "I don't know.",
    tool: "answer",
    promptTokens: 500,
    cachedTokens: 0,
    completionTokens: 10,
    ms: 1,
  };
  return {
    id: randomUUID(),
    question,
    follows: null,
    scope: { mailboxIds },
    askedAt: "2024-06-01T12:00:00.000Z",
    timeZone: "UTC",
    model: "scripted",
    transcript: [],
    turns: [turn],
    retrieved: shown,
    shown,
    said: { text, handles },
    timedOut: false,
    flaw: null,
    delivered: {
      status: text === null ? "unknown" : "answered",
      answer: text ?? "I don't know.",
      sources: shown.slice(0, 1),
    },
    ...rest,
  };
}
