import { z } from "zod";
import { UPLOAD_PATH } from "../limits.ts";
import { rowsOf } from "../review/access.ts";
import { GoldenRow, GoldenSearch, listGoldenRows } from "../review/golden.ts";
import * as edits from "../review/golden-edits.ts";
import { GoldenUpload, importUpload, UploadOptions } from "../review/golden-upload.ts";
import { route, uploadRoute } from "../route.ts";

const access = "admin";

export const GOLDEN_ROUTES = [
  route({
    method: "get",
    path: "/v1/admin/golden",
    summary: "List or search golden questions",
    access,
    input: GoldenSearch,
    output: rowsOf(GoldenRow),
    handle: async ({ archive: { db }, input, withReviewAccess }) => ({
      rows: await withReviewAccess("golden questions", (viewer) => listGoldenRows(db, viewer, input)),
    }),
  }),
  route({
    method: "post",
    path: "/v1/admin/golden",
    summary: "Add a golden question, from mail that you have been granted",
    access,
    holdsMail: true,
    input: edits.NewGolden,
    output: z.object({ id: z.string() }),
    handle: async ({ archive: { db }, input, asker }) => ({
      id: await edits.writeGolden(db, (await asker(input)).scope, input),
    }),
  }),
  route({
    method: "post",
    path: "/v1/admin/golden/check",
    summary: "Check a new golden answer against its mail, without saving it",
    access,
    holdsMail: true,
    input: edits.NewGolden,
    output: edits.Support,
    async handle({ archive, input, asker, auditRead }) {
      const { scope } = await asker(input);
      await auditRead(["review", { what: "the mail of a new golden question" }], scope.mailboxIds);
      return edits.checkNewGolden(archive, scope, input);
    },
  }),
  route({
    method: "post",
    path: "/v1/admin/golden/{id}/check",
    summary: "Check a reworded golden answer against its mail, without saving it",
    access,
    holdsMail: true,
    input: edits.GoldenEdit,
    output: edits.Support,
    handle: ({ archive, params: { id }, input, withReviewAccess }) =>
      withReviewAccess("golden questions", (viewer) => edits.checkGoldenEdit(archive, viewer, id, input)),
  }),
  route({
    method: "put",
    path: "/v1/admin/golden/{id}",
    summary: "Reword a golden question or its answer",
    access,
    holdsMail: true,
    input: edits.GoldenEdit,
    handle: ({ archive: { db }, params: { id }, input, withReviewAccess }) =>
      withReviewAccess(id, (viewer) => edits.editGolden(db, viewer, id, input)),
  }),
  route({
    method: "delete",
    path: "/v1/admin/golden/{id}",
    summary: "Reject a golden question",
    access,
    handle: ({ archive: { db }, params: { id }, withReviewAccess }) =>
      withReviewAccess(id, (viewer) => edits.setGoldenRejected(db, viewer, id, true)),
  }),
  route({
    method: "delete",
    path: "/v1/admin/golden/{id}/rejection",
    summary: "Restore a rejected golden question",
    access,
    handle: ({ archive: { db }, params: { id }, withReviewAccess }) =>
      withReviewAccess(id, (viewer) => edits.setGoldenRejected(db, viewer, id, false)),
  }),
  uploadRoute({
    method: "post",
    path: `${UPLOAD_PATH}/golden`,
    summary: "Upload a file of golden questions",
    access,
    input: UploadOptions,
    auditedAs: (input) => input,
    output: GoldenUpload,
    handle: ({ archive: { db }, input, upload, withReviewAccess }) =>
      withReviewAccess("golden questions", (viewer) => importUpload(db, viewer, upload, input)),
  }),
];
