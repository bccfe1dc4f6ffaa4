import { readdir, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import type { Database } from "../core/database.ts";
import { PostbagError, rootCause } from "../core/errors.ts";
import type { Progress } from "../core/log.ts";
import { ensureMailbox } from "./mailboxes.ts";
import { type ParsedMessage, parseMail } from "./parsing/parse.ts";
import { isHousekeeping, listFiles, readMailFile } from "./sources/files.ts";
import type { Failure } from "./sources/source.ts";
import { storeMessages } from "./store.ts";

const BATCH_MAILS = 1000;
const BATCH_CHARACTERS = 8_000_000;

export interface ImportTarget {
  path: string;
  mailbox: string;
  owner?: string | undefined;
}

export interface ImportReport {
  imported: number;
  duplicates: number;
  failed: number;
  failures: Failure[];
  /** The mailboxes that mail was found for. */
  mailboxes: string[];
}

export interface ImportOptions {
  mailbox?: string | undefined;
  owner?: string | undefined;
  eachFolder?: boolean | undefined;
}

const mailboxNameOf = (path: string): string => basename(resolve(path)).replace(/(?<=.)\.(mbox|eml)$/i, "");

/** Decides which mail goes to which mailbox, and refuses a wrong path before anything is started or stored. */
export async function planImport(path: string, { mailbox, owner, eachFolder }: ImportOptions): Promise<ImportTarget[]> {
  const status = await stat(path).catch((error) => {
    const cause = error.code === "ENOENT" ? "there is no such file or folder" : rootCause(error);
    throw new PostbagError(
      "not_found",
      `Cannot import ${path}: ${cause}. Give a mail folder, an .eml or an mbox file.`,
    );
  });
  if (!eachFolder) return [{ path, mailbox: mailbox ?? mailboxNameOf(path), owner }];
  if (mailbox || owner) {
    throw new PostbagError("invalid", "--each-folder makes several mailboxes, so leave out --mailbox and --owner.");
  }
  if (!status.isDirectory()) throw new PostbagError("invalid", `--each-folder needs a folder, and ${path} is a file.`);
  const names = (await readdir(path)).filter((name) => !isHousekeeping(name)).sort();
  return names.map((name) => ({ path: join(path, name), mailbox: mailboxNameOf(name) }));
}

async function* parseAll(path: string): AsyncGenerator<ParsedMessage | Failure> {
  for await (const file of listFiles(path)) {
    for await (const mail of typeof file === "string" ? readMailFile(file) : [file]) {
      if ("cause" in mail) yield mail;
      else yield await parseMail(mail.bytes).catch((error) => ({ name: mail.name, cause: rootCause(error) }));
    }
  }
}

/** Parses and stores mail. `onStored` is told after each batch, so that indexing can run alongside. */
export async function importMail(
  db: Database,
  targets: ImportTarget[],
  { progress, onStored }: { progress: Progress; onStored(mailboxId: number): Promise<void> },
): Promise<ImportReport> {
  const report: ImportReport = { imported: 0, duplicates: 0, failed: 0, failures: [], mailboxes: [] };
  const bar = progress.start("Reading mail");
  let read = 0;
  try {
    for (const { path, mailbox, owner } of targets) {
      let batch: ParsedMessage[] = [];
      let characters = 0;
      const flush = async (): Promise<void> => {
        if (!batch.length) return;
        const mailboxId = await ensureMailbox(db, mailbox, owner);
        const added = await storeMessages(db, mailboxId, batch);
        report.imported += added;
        report.duplicates += batch.length - added;
        if (!report.mailboxes.includes(mailbox)) report.mailboxes.push(mailbox);
        [batch, characters] = [[], 0];
        await onStored(mailboxId);
      };
      for await (const mail of parseAll(path)) {
        bar.update(++read);
        if ("cause" in mail) {
          report.failed = report.failures.push(mail);
          continue;
        }
        characters += mail.text.length;
        if (batch.push(mail) >= BATCH_MAILS || characters >= BATCH_CHARACTERS) await flush();
      }
      await flush();
    }
  } finally {
    bar.stop();
  }
  return report;
}
