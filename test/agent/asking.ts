import { runEpisode } from "../../agent/loop.ts";
import { connectModel } from "../../models/client.ts";

export const UNKNOWN = { answer: "I don't know", sources: [] };
export const subjectsOf = ({ delivered }) => delivered.sources.map(({ subject }) => subject);

/** Puts a question to the agent on 13 March 2024, with a scripted model server that gives these replies. */
export async function askWith(box, server, question, replies, { limits, model, ...request } = {}) {
  server.script(...replies);
  const connected = { ...(await connectModel({ url: server.url })), ...model };
  const agent = {
    archive: box.archive,
    model: connected,
    limits: { maxTurns: 4, deadlineSeconds: 30, ...limits },
  };
  return runEpisode(agent, { question, asker: box.asker({ asOf: "2024-03-13" }), ...request });
}
