import { GROUP_PREFIX } from "../../core/chat-schemas.ts";

/** What an entry says of its action: names, ids and counts, and never text from a mail. An attempt may lack any of them. */
export type Values = Record<string, unknown>;

export interface ActionKind {
  /** Starts with a verb's base form, and has no other verb that would need a tense. A text takes values by `{name}`. */
  says: string | ((values: Values) => string);
  /** The routes and commands whose every call is recorded as this action, with its parameters and input as the values. */
  calls?: string[];
  /** As `calls`, for those that record what they change themselves. Only their refusals and failures are added. */
  attempts?: string[];
}

export const ADMIN = "/v1/admin";

export const listed = (value: unknown): string => [value ?? "…"].flat().join(", ");

export const grantee = (who: unknown): string => listed(who).replace(new RegExp(`^${GROUP_PREFIX}`, "i"), "the group ");

export const either = (flag: unknown, yes: string, no: string, unknown: string): string =>
  flag === true ? yes : flag === false ? no : unknown;

export const upload =
  (what: string) =>
  ({ file = "a file", dryRun }: Values): string =>
    `${dryRun ? "check" : "import"} the ${what} in ${file}`;
