// SCIM 2.0, by which a directory adds and removes users and groups. It has its own token, errors and body limit.
import express, { type ErrorRequestHandler, type Response, Router } from "express";
import * as z from "zod";
import { record } from "../../accounts/audit.ts";
import { SCIM_GROUPS } from "../../accounts/scim/groups.ts";
import { SCIM, type Stored } from "../../accounts/scim/resource.ts";
import { SCIM_USERS } from "../../accounts/scim/users.ts";
import { publicUrlOf } from "../../accounts/sessions.ts";
import { keepingAnAdmin, LastAdmin } from "../../accounts/users.ts";
import type { Database } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { parse } from "../../core/parse.ts";
import { bearerOf, isSameToken } from "../identity.ts";
import { logOf } from "../observe.ts";
import type { ApiParts } from "../parts.ts";
import { problemOf } from "../problems.ts";
import { MAX_RESULTS, resourceTypeOf, SERVICE_PROVIDER_CONFIG, schemaOf, urnOf } from "./discovery.ts";
import { matches, normalised, Patch, parseFilter, patched, type Resource, ScimError } from "./paths.ts";

export const SCIM_PATH = "/scim/v2";
/** Okta sends a group with all its members, at about 90 bytes each. */
const MAX_BODY = "5mb";
const MESSAGES = "urn:ietf:params:scim:api:messages:2.0";

const KINDS: Record<string, Stored> = { User: SCIM_USERS, Group: SCIM_GROUPS };

const clamped = (min: number, max: number) =>
  z.coerce
    .number()
    .int()
    .transform((given) => Math.min(max, Math.max(min, given)));
const Query = z.object({
  filter: z.string().default(""),
  startIndex: clamped(1, Infinity).default(1),
  count: clamped(0, MAX_RESULTS).default(MAX_RESULTS),
  excludedAttributes: z.string().default(""),
});

const listOf = (Resources: object[], totalResults = Resources.length, startIndex = 1) => ({
  schemas: [`${MESSAGES}:ListResponse`],
  totalResults,
  startIndex,
  itemsPerPage: Resources.length,
  Resources,
});

function resourceRouter({ archive: { db }, settings }: ApiParts, kind: string, stored: Stored): Router {
  const locationOf = (id: string): string => `${publicUrlOf(settings)}${SCIM_PATH}/${kind}s/${id}`;
  const attributesIn = (body: unknown): object => parse(stored.schema, normalised(body));

  /** A directory would take a 409 for a duplicate, and a 403 for a wrong token. */
  const write = <Result>(work: (db: Database) => Promise<Result>): Promise<Result> =>
    keepingAnAdmin(db, work).catch(async (error) => {
      if (!(error instanceof LastAdmin)) throw error;
      await record(db, SCIM, "deactivate", { email: error.email }, "refused");
      throw new ScimError("mutability", error.message);
    });

  function shown({ id, ...attributes }: { id: string }, excluded: string): object {
    const names = excluded.toLowerCase().split(",");
    const wanted = Object.entries(attributes).filter(([name]) => !names.includes(name.toLowerCase()));
    return {
      schemas: [urnOf(kind)],
      id,
      ...Object.fromEntries(wanted),
      meta: { resourceType: kind, location: locationOf(id) },
    };
  }

  async function send(response: Response, id: string): Promise<void> {
    const [resource] = await stored.list(db, { id });
    if (!resource) throw new PostbagError("not_found", `There is no ${kind.toLowerCase()} with the id ${id}.`);
    response.json(shown(resource, parse(Query, response.req.query).excludedAttributes));
  }

  async function update(response: Response, id: string, change: (before: Resource) => Resource): Promise<void> {
    await write(async (db) => {
      const before = (await stored.attributesOf(db, id)) as Resource;
      const after = change(before);
      // Leaving `active` out must not bring a leaver back.
      await stored.replace(db, id, attributesIn({ ...after, active: after.active ?? before.active }));
    });
    await send(response, id);
  }

  return Router()
    .get("/", async (request, response) => {
      const { startIndex, count, excludedAttributes, ...query } = parse(Query, request.query);
      const filter = parseFilter(query.filter);
      const hints = Object.fromEntries(filter.map(({ attribute, equals }) => [attribute, equals]));
      const found = (await stored.list(db, hints)).filter((resource) => matches(resource, filter));
      const page = found.slice(startIndex - 1, startIndex - 1 + count).map((each) => shown(each, excludedAttributes));
      response.json(listOf(page, found.length, startIndex));
    })
    .post("/", async ({ body }, response) => {
      const id = await write((db) => stored.create(db, attributesIn(body)));
      await send(response.status(201).location(locationOf(id)), id);
    })
    .get("/:id", ({ params: { id } }, response) => send(response, id))
    .put("/:id", ({ params: { id }, body }, response) => update(response, id, () => normalised(body ?? {}) as Resource))
    .patch("/:id", ({ params: { id }, body }, response) => {
      const { operations } = parse(Patch, normalised(body));
      const kept = Object.keys(stored.schema.shape);
      return update(response, id, (before) => operations.reduce((all, each) => patched(all, each, kept), before));
    })
    .delete("/:id", async ({ params: { id } }, response) => {
      await write((db) => stored.remove(db, id));
      response.sendStatus(204);
    });
}

const reportError: ErrorRequestHandler = (error, _request, response, _next) => {
  const { status, detail } = problemOf(error, logOf(response));
  const scimType = error instanceof ScimError ? error.scimType : { 400: "invalidValue", 409: "uniqueness" }[status];
  if (status === 401) response.set("www-authenticate", "Bearer");
  response.status(status).json({ schemas: [`${MESSAGES}:Error`], status: `${status}`, scimType, detail });
};

export function scimRouter(parts: ApiParts): Router {
  const router = Router().use(
    (request, response, next) => {
      response.type("application/scim+json");
      const token = parts.settings.POSTBAG_SCIM_TOKEN;
      if (!token || !isSameToken(bearerOf(request), token))
        throw new PostbagError("unauthorized", "Send the value of the setting POSTBAG_SCIM_TOKEN as the bearer token.");
      next();
    },
    express.json({ limit: MAX_BODY, type: () => true }),
  );

  for (const [kind, stored] of Object.entries(KINDS)) router.use(`/${kind}s`, resourceRouter(parts, kind, stored));
  const catalogues = {
    ResourceTypes: Object.keys(KINDS).map(resourceTypeOf),
    Schemas: Object.entries(KINDS).map(([kind, stored]) => schemaOf(kind, stored)),
  };
  for (const [name, entries] of Object.entries(catalogues))
    router.get(`/${name}{/:id}`, ({ params: { id } }, response, next) => {
      const found = id === undefined ? listOf(entries) : entries.find((entry) => entry.id === id);
      return found ? response.json(found) : next();
    });
  return router
    .get("/ServiceProviderConfig", (_request, response) => response.json(SERVICE_PROVIDER_CONFIG))
    .use(() => {
      throw new PostbagError("not_found", "There is no such SCIM endpoint. Postbag has /Users and /Groups.");
    })
    .use(reportError);
}
