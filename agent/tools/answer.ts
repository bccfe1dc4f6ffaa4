import { z } from "zod";
import type { Tool } from "./tool.ts";

export const UNKNOWN = "I don't know";

const MAX_ANSWER_CHARACTERS = 200;
const MAX_SOURCES = 3;
const DECLINES =
  /^\W*(i (do not|don['’]?t) know|i (can(no|['’])?t|could(n['’]t| not)) (find|tell)|unknown\W*$|not (mentioned|specified|stated|provided|given)|no (information|mention)|the (e-?)?mails? do(es)?( not|n['’]t))/i;

export const answerTool: Tool<{ answer: string; sources: number[] }> = {
  name: "answer",
  usage: `{"answer":"the fact, in a few words","sources":[1]} or, if no mail says it, {"answer":"${UNKNOWN}","sources":[]}`,
  schema: (handle) =>
    z.object({ answer: z.string().max(MAX_ANSWER_CHARACTERS), sources: z.array(handle).max(MAX_SOURCES) }),
  run: async ({ answer, sources }) => ({
    text: DECLINES.test(answer) ? null : answer.trim(),
    handles: [...new Set(sources)],
  }),
};
