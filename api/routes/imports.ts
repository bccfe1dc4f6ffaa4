import * as z from "zod";
import { PostbagError } from "../../core/errors.ts";
import {
  failuresOf,
  ImportView,
  listImports,
  makeDue,
  removeImport,
  retryImport,
  setPaused,
  viewImport,
} from "../../indexer/ingest/imports/store.ts";
import { Failure } from "../../indexer/ingest/imports/tally.ts";
import { route } from "../route.ts";

export const IMPORT_ROUTES = [
  route("GET /v1/admin/imports", "admin", {
    summary: "List sources, and the latest imports",
    output: z.object({ imports: z.array(ImportView) }),
    handle: async ({ db }) => ({ imports: await listImports(db) }),
  }),
  route("GET /v1/admin/imports/{id}/failures", "admin", {
    summary: "What an import could not read, and why",
    output: z.object({ failures: z.array(Failure) }),
    handle: async ({ db, params }) => ({ failures: await failuresOf(db, (await viewImport(db, params.id)).id) }),
  }),
  route("POST /v1/admin/imports/{id}/retry", "admin", {
    summary: "Read what failed again",
    handle: async ({ db, params }) => retryImport(db, (await viewImport(db, params.id)).id),
  }),
  route("POST /v1/admin/imports/{id}/sync", "admin", {
    summary: "Have a source look for new mail now",
    async handle({ db, params }) {
      const { id, everySeconds } = await viewImport(db, params.id);
      if (!everySeconds) throw new PostbagError("invalid", "That is an import of files, not a source.");
      await makeDue(db, id);
    },
  }),
  route("DELETE /v1/admin/imports/{id}", "admin", {
    summary: "Remove an import, or a source with its credentials, and keep its mail",
    handle: ({ db, params }) => removeImport(db, params.id),
  }),
  route("PUT /v1/admin/imports/{id}/paused", "admin", {
    summary: "Pause an import or a source, or resume it",
    input: z.object({ paused: z.boolean() }),
    handle: async ({ db, params, input }) => setPaused(db, (await viewImport(db, params.id)).id, input.paused),
  }),
];
