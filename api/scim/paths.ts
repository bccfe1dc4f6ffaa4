// SCIM's paths, filters and patches (RFC 7644, 3.4.2.2 and 3.5.2), as far as directories use them.
import * as z from "zod";
import { PostbagError } from "../../core/errors.ts";

export type Resource = Record<string, unknown>;

/** An error with one of SCIM's own names. */
export class ScimError extends PostbagError {
  constructor(
    readonly scimType: string,
    message: string,
  ) {
    super("invalid", message);
  }
}

/** Names are the same in any letter case. These are the kept ones that are not all lower case. */
const NAMES = ["userName", "externalId", "displayName", "givenName", "familyName"];
const nameOf = (given: string): string =>
  NAMES.find((name) => name.toLowerCase() === given.toLowerCase()) ?? given.toLowerCase();

const isResource = (value: unknown): value is Resource =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** With each name in its usual letter case, and without nulls, which stand for no value. */
export function normalised(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(normalised);
  if (!isResource(value)) return value ?? undefined;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [nameOf(name), normalised(each)]));
}

/** As in `emails[type eq "work"].value`. */
interface Path {
  attribute: string;
  where: { name: string; value: string } | undefined;
  sub: string | undefined;
}

const CORE_SCHEMA = /^urn:ietf:params:scim:schemas:core:2\.0:\w+:/i;
const VALUE = String.raw`"(?:[^"\\]|\\.)*"|true|false`;
const PATH = String.raw`(\w+)(?:\[(\w+) eq (${VALUE})\])?(?:\.(\w+))?`;

const unquoted = (literal: string): string => literal.replace(/^"|"$/g, "").replace(/\\(.)/g, "$1");
const isSame = (a: unknown, b: unknown): boolean => `${a}`.toLowerCase() === `${b}`.toLowerCase();

const pathOf = ([, attribute = "", name, value = "", sub]: RegExpMatchArray): Path => ({
  attribute: nameOf(attribute),
  where: name ? { name: nameOf(name), value: unquoted(value) } : undefined,
  sub: sub && nameOf(sub),
});

const itemsOf = (value: unknown): Resource[] => [value].flat().filter(isResource);
const isChosen = (item: Resource, { where }: Path): boolean => !where || isSame(item[where.name], where.value);

export type Filter = (Path & { equals: string | undefined })[];

/** Entra and Okta filter only with `eq` and `and`. */
export function parseFilter(text: string): Filter {
  const terms = [...text.trim().matchAll(new RegExp(`${PATH}(?: +eq +(${VALUE}))?(?: +and +(?=.)|$)`, "giy"))];
  if (terms.map(([whole]) => whole).join("") !== text.trim())
    throw new ScimError("invalidFilter", 'A filter may only use "eq" and "and".');
  return terms.map((term) => ({ ...pathOf(term), equals: term[5] && unquoted(term[5]) }));
}

export const matches = (resource: Resource, filter: Filter): boolean =>
  filter.every((term) =>
    [resource[term.attribute] ?? []].flat().some((each) => {
      if (isResource(each) && !isChosen(each, term)) return false;
      return term.equals === undefined || isSame(isResource(each) ? each[term.sub ?? "value"] : each, term.equals);
    }),
  );

export const Patch = z.object({
  operations: z.array(
    z.object({
      op: z
        .string()
        .toLowerCase()
        .pipe(z.enum(["add", "replace", "remove"])),
      path: z.string().optional(),
      value: z.unknown().optional(),
    }),
  ),
});
type Operation = z.output<typeof Patch>["operations"][number];

const LISTS = ["emails", "members"];

function patchedList(items: Resource[], path: Path, { op, value }: Operation): Resource[] {
  const { where, sub } = path;
  if (op === "remove" && !sub) {
    // Entra names the members to remove in `value`. By the standard, that request would remove them all.
    const named = value === undefined ? undefined : new Set(itemsOf(value).map((item) => item.value));
    return items.filter((item) => !isChosen(item, path) || (named && !named.has(item.value)));
  }
  if (!where && !sub) return [...(op === "add" ? items : []), ...itemsOf(value)];
  const change = sub ? { [sub]: op === "remove" ? undefined : value } : itemsOf(value)[0];
  // Entra sets the value of a work address whether or not there is one yet.
  const missing =
    where && op !== "remove" && !items.some((item) => isChosen(item, path)) ? [{ [where.name]: where.value }] : [];
  return [...items, ...missing].map((item) => (isChosen(item, path) ? { ...item, ...change } : item));
}

/** `kept` names the stored attributes. A change to any other is passed over, so that it cannot hold up a deactivation. */
export function patched(resource: Resource, operation: Operation, kept: string[]): Resource {
  const { op, path: text, value } = operation;
  if (!text) {
    if (op === "remove" || !isResource(value))
      throw new ScimError("noTarget", "An operation needs a path, or an object of values.");
    return Object.entries(value).reduce((all, [path, value]) => patched(all, { op, path, value }, kept), resource);
  }
  const bare = text.trim().replace(CORE_SCHEMA, "");
  if (!kept.includes(nameOf(bare.replace(/[[.].*/s, "")))) return resource;
  const match = bare.match(new RegExp(`^${PATH}$`, "i"));
  if (!match) throw new ScimError("invalidPath", `The path ${text} cannot be read.`);
  const path = pathOf(match);
  const { attribute, sub } = path;
  if (LISTS.includes(attribute))
    return { ...resource, [attribute]: patchedList(itemsOf(resource[attribute]), path, operation) };
  const given = op === "remove" ? undefined : value;
  const change = sub ? { [sub]: given } : given;
  return { ...resource, [attribute]: isResource(change) ? { ...itemsOf(resource[attribute])[0], ...change } : change };
}
