import * as z from "zod";
import { UPLOAD_PATH } from "../limits.ts";
import { rowsOf } from "../review/access.ts";
import { GoldenRow, GoldenSearch, listGoldenRows } from "../review/golden.ts";
import * as edits from "../review/golden-edits.ts";
import { GoldenUpload, importUpload, UploadOptions } from "../review/golden-upload.ts";
import { route, uploadRoute } from "../route.ts";

export const GOLDEN_ROUTES = [
  route("GET /v1/admin/golden", "admin", {
    summary: "List or search golden questions",
    input: GoldenSearch,
    output: rowsOf(GoldenRow),
    handle: async ({ db, input, withReviewAccess }) => ({
      rows: await withReviewAccess("golden questions", (viewer) => listGoldenRows(db, viewer, input)),
    }),
  }),
  route("POST /v1/admin/golden", "admin", {
    summary: "Add a golden question, from mail that you have been granted",
    holdsMail: true,
    input: edits.NewGolden,
    output: z.object({ id: z.string() }),
    handle: async ({ db, input, asker }) => ({ id: await edits.writeGolden(db, (await asker(input)).scope, input) }),
  }),
  route("POST /v1/admin/golden/check", "admin", {
    summary: "Check a new golden answer against its mail, without saving it",
    holdsMail: true,
    input: edits.NewGolden,
    output: edits.Support,
    async handle({ archive, input, asker, auditRead }) {
      const { scope } = await asker(input);
      await auditRead(["review", { what: "the mail of a new golden question" }], scope.mailboxIds);
      return edits.checkNewGolden(archive, scope, input);
    },
  }),
  route("POST /v1/admin/golden/{id}/check", "admin", {
    summary: "Check a reworded golden answer against its mail, without saving it",
    holdsMail: true,
    input: edits.GoldenEdit,
    output: edits.Support,
    handle: ({ archive, params: { id }, input, withReviewAccess }) =>
      withReviewAccess("golden questions", (viewer) => edits.checkGoldenEdit(archive, viewer, id, input)),
  }),
  route("PUT /v1/admin/golden/{id}", "admin", {
    summary: "Reword a golden question or its answer",
    holdsMail: true,
    input: edits.GoldenEdit,
    handle: ({ db, params: { id }, input, withReviewAccess }) =>
      withReviewAccess(id, (viewer) => edits.editGolden(db, viewer, id, input)),
  }),
  route("DELETE /v1/admin/golden/{id}", "admin", {
    summary: "Reject a golden question",
    handle: ({ db, params: { id }, withReviewAccess }) =>
      withReviewAccess(id, (viewer) => edits.setGoldenRejected(db, viewer, id, true)),
  }),
  route("DELETE /v1/admin/golden/{id}/rejection", "admin", {
    summary: "Restore a rejected golden question",
    handle: ({ db, params: { id }, withReviewAccess }) =>
      withReviewAccess(id, (viewer) => edits.setGoldenRejected(db, viewer, id, false)),
  }),
  uploadRoute(`POST ${UPLOAD_PATH}/golden`, "admin", {
    summary: "Upload a file of golden questions",
    input: UploadOptions,
    auditedAs: (input) => input,
    output: GoldenUpload,
    handle: ({ db, input, upload, withReviewAccess }) =>
      withReviewAccess("golden questions", (viewer) => importUpload(db, viewer, upload, input)),
  }),
];
