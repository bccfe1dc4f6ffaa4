// Every action that the audit log knows, and its sentence. Entries are stored by these names, so a name is never removed.

import { SOURCE_ACTIONS } from "./imports.ts";
import { ARCHIVE_ACTIONS } from "./keeping.ts";
import { PEOPLE_ACTIONS } from "./people.ts";
import { type ActionKind, listed, type Values } from "./phrase.ts";
import { READING_ACTIONS } from "./reading.ts";
import { TRAINING_ACTIONS } from "./training.ts";

const KINDS = {
  ...PEOPLE_ACTIONS,
  ...READING_ACTIONS,
  ...ARCHIVE_ACTIONS,
  ...SOURCE_ACTIONS,
  ...TRAINING_ACTIONS,
  /** A route that has no action of its own, such as one that only shows something. */
  request: {
    says: ({ route, summary, text }) =>
      summary ? `${String(route).startsWith("GET") ? "open" : "use"} “${summary}”` : `send the request ${text}`,
  },
  /** A command that has no action of its own. */
  command: { says: "run “postbag {text}”" },
  /** An entry that an earlier release stored in words. */
  note: { says: "{text}" },
} satisfies Record<string, ActionKind>;

export type Action = keyof typeof KINDS;
export const ACTIONS: Record<string, ActionKind> = KINDS;

/** The action of a route, as "METHOD /path", or of a command, as "users grant", and whether to record its success. */
export function actionOfCall(call: string): { action: Action; recordsItself: boolean } | undefined {
  for (const [action, { calls, attempts }] of Object.entries(ACTIONS)) {
    const recordsItself = attempts?.includes(call) ?? false;
    if (recordsItself || calls?.includes(call)) return { action: action as Action, recordsItself };
  }
  return undefined;
}

const IRREGULAR: Record<string, string> = {
  cancel: "cancelled",
  get: "got",
  give: "gave",
  have: "had",
  keep: "kept",
  let: "let",
  make: "made",
  prefer: "preferred",
  put: "put",
  read: "read",
  retry: "retried",
  run: "ran",
  send: "sent",
  set: "set",
  take: "took",
};
const pastOf = (verb: string): string => IRREGULAR[verb] ?? `${verb.replace(/e$/, "")}ed`;

const ENDINGS: Record<string, string> = { refused: "but was refused", failed: "but it failed" };

/** Says who did what, and whether it worked. */
export function sentenceOf(entry: { actor: string; action: string; values: Values; outcome: string }): string {
  const { action, values } = entry;
  const says = ACTIONS[action]?.says ?? action;
  const phrase = typeof says === "string" ? says.replace(/{(\w+)}/g, (_, name) => listed(values[name])) : says(values);
  const [actor, ending] = [entry.actor || "Someone", ENDINGS[entry.outcome]];
  return ending ? `${actor} tried to ${phrase}, ${ending}.` : `${actor} ${phrase.replace(/^[a-z]+/, pastOf)}.`;
}
