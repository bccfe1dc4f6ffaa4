import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { PostbagError, rootCause } from "../../../core/errors.ts";
import { parse } from "../../../core/parse.ts";
import { MailboxName } from "../../mailboxes.ts";
import type { Work } from "../feeds/feeds.ts";
import type { FilesWork } from "../feeds/files.ts";
import { fileEntry } from "../sources/entries.ts";
import { FORMATS, listFiles, mailboxLevelIn } from "../sources/files.ts";
import { ImportOptions, mailboxNameOf } from "./options.ts";

/** A part of an import is small enough for workers to share an import evenly. A file is never split. */
const PART_FILES = 2000;
const PART_BYTES = 100_000_000;
const FINGERPRINTED_HEADS = 100;

export interface ImportRequest {
  mailbox?: string | undefined;
  owner?: string | undefined;
  eachFolder?: boolean | undefined;
  /** With `eachFolder`: the admin vouches that a folder is the same person's as a mailbox of its name. */
  joinByName?: boolean | undefined;
  dailyMb?: number | string | undefined;
  group?: string | undefined;
  excludeFolder?: string[] | undefined;
  excludeSender?: string[] | undefined;
}

export interface ImportPlan {
  /** A path, a URL, a tenant's name or that of an uploaded file. */
  origin: string;
  options: ImportOptions;
  parts: Work[];
  /** It joins no other import of its origin. Two uploads of one name may be different files. */
  isNew?: boolean;
}

export function optionsOf({ eachFolder, joinByName, ...given }: ImportRequest, standardName: string): ImportOptions {
  if (eachFolder && (given.mailbox || given.owner))
    throw new PostbagError("invalid", "--each-folder makes several mailboxes, so leave out --mailbox and --owner.");
  if (joinByName && !eachFolder)
    throw new PostbagError("invalid", "--join-by-name needs --each-folder. Name a single mailbox with --mailbox.");
  const mailbox = eachFolder ? undefined : parse(MailboxName, given.mailbox ?? standardName, "The mailbox's name");
  return parse(ImportOptions, { ...given, mailbox, isNameGuessed: given.mailbox === undefined && !joinByName });
}

/** The fingerprint is a hash of every file's name and size, and of how the first files start. */
export async function listParts(root: string): Promise<{ parts: FilesWork[]; fingerprint: string }> {
  const [parts, hash] = [[] as FilesWork[], createHash("sha256")];
  let [files, bytes]: [string[], number] = [[], Number.POSITIVE_INFINITY];
  for await (const trail of listFiles(root)) {
    if (files.length >= PART_FILES || bytes >= PART_BYTES) {
      [files, bytes] = [[], 0];
      parts.push({ kind: "files", root, files });
    }
    files.push(trail.join("/"));
    try {
      const path = join(root, ...trail);
      const status = statSync(path);
      bytes += status.size;
      hash.update(JSON.stringify([trail, status.size]));
      if (status.isFile() && files.length <= FINGERPRINTED_HEADS) hash.update(fileEntry(path, trail).head);
    } catch {
      // The worker that reads it names the cause.
    }
  }
  return { parts, fingerprint: `sha256:${hash.digest("hex")}` };
}

/** Decides which mail goes to which mailbox, and refuses a wrong path before anything is started or stored. */
export async function planImport(path: string, request: ImportRequest): Promise<ImportPlan> {
  const origin = resolve(path);
  const status = await stat(origin).catch((error) => {
    const cause = error.code === "ENOENT" ? "there is no such file or folder" : rootCause(error);
    throw new PostbagError("not_found", `Cannot import ${path}: ${cause}. Postbag reads ${FORMATS}.`);
  });
  const options = optionsOf(request, mailboxNameOf(basename(origin)));
  if (request.eachFolder && !status.isDirectory()) {
    options.mailboxLevel = status.isFile() ? await mailboxLevelIn(origin) : undefined;
    if (!options.mailboxLevel)
      throw new PostbagError("invalid", `--each-folder needs a folder or an archive, and ${path} is neither.`);
  }
  const { parts, fingerprint } = await listParts(origin);
  return { origin, options: { ...options, fingerprint }, parts };
}
