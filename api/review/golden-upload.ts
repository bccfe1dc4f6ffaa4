// Importing an uploaded file of golden questions.
import * as z from "zod";
import type { Database } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { mailboxIdOf } from "../../indexer/mailboxes.ts";
import { importQuestionFile } from "../../trainer/evaluation/golden/import.ts";
import { parseQuestionFile } from "../../trainer/evaluation/questions.ts";
import type { Upload } from "../route.ts";
import { bytesOf } from "../upload.ts";
import type { ReviewAccess } from "./access.ts";

export const UploadOptions = z.object({
  file: z.string().max(255).default("The file").describe("The file's name, for errors."),
  dryRun: z.stringbool().optional().describe("Report what the import would do, and change nothing."),
  overwrite: z.stringbool().optional().describe("Also replace the wording of questions that a reviewer has edited."),
});

export const GoldenUpload = z.object({
  imported: z.number(),
  updated: z.number(),
  kept: z.array(z.string()).optional().describe("The rows that keep a reviewer's wording or rejection."),
  unsupported: z.array(z.string()).describe("The rows whose mail does not seem to support their answer."),
});
export type GoldenUpload = z.output<typeof GoldenUpload>;

export async function importUpload(
  db: Database,
  viewer: ReviewAccess,
  upload: Upload,
  { file: name, ...options }: z.output<typeof UploadOptions>,
): Promise<GoldenUpload> {
  const file = await parseQuestionFile(name, await bytesOf(upload));
  for (const mailbox of new Set(file.rows.map(({ value }) => value.mailbox))) {
    // The import lists an unknown mailbox with the file's other faults.
    const id = await mailboxIdOf(db, mailbox).catch((error) =>
      error.code === "not_found" ? undefined : Promise.reject(error),
    );
    // To review is not enough: a question may cite any mail, whose passage is then shown.
    if (id !== undefined && !viewer.mayRead({ mailboxIds: [id], isTraining: false }))
      throw new PostbagError("forbidden", `You need a grant on ${mailbox} to upload questions about it.`);
  }
  return importQuestionFile(db, file, options);
}
