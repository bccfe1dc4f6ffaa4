import type { Command } from "@commander-js/extra-typings";
import { PostbagError } from "../../core/errors.ts";
import { parse, parseJson } from "../../core/parse.ts";
import { vaultOf } from "../../core/secrets.ts";
import { readTextFile } from "../../core/text-file.ts";
import type { Credentials } from "../../indexer/ingest/feeds/imap.ts";
import { OAuth } from "../../indexer/ingest/feeds/oauth.ts";
import {
  addFolderSource,
  addImapSource,
  addTenantSource,
  EverySeconds,
  isImapUrl,
  TENANT_EVERY_SECONDS,
  type TenantRequest,
  usualSeconds,
} from "../../indexer/ingest/imports/sources.ts";
import * as imports from "../../indexer/ingest/imports/store.ts";
import { GoogleApp, MicrosoftApp, ServiceAccountKey, type TenantApp } from "../../indexer/ingest/tenants/vendors.ts";
import type { Context } from "../context.ts";
import { follow, followChange, reportOutput } from "../follow-import.ts";
import type { Output } from "../output.ts";
import { excluding, grantIfAsked, importing, importsTable, pauseAndResume, remove, withOwner } from "./import.ts";

/** Secrets come from files, because any user of the machine can read a command line. */
const secretIn = (file: string): string => readTextFile(file).replace(/[\r\n]+$/, "");

function credentialsOf(passwordFile?: string, oauthFile?: string): Credentials {
  if (passwordFile && !oauthFile) return { password: secretIn(passwordFile) };
  if (oauthFile && !passwordFile) return { oauth: parseJson(OAuth, readTextFile(oauthFile), oauthFile) };
  throw new PostbagError("invalid", "An IMAP account needs either --password-file or --oauth-file.");
}

async function readFirstTime(context: Context, id: number): Promise<Output> {
  const { everySeconds } = await imports.viewImport(context.db, id);
  const preface = `Source ${id} is read every ${everySeconds} s while the stack is up.\n`;
  return reportOutput(context, await follow(context, async () => id), preface);
}

type TenantOptions = Omit<TenantRequest, "everySeconds"> & { every?: string };

async function addTenant(context: Context, app: TenantApp, options: TenantOptions): Promise<Output> {
  const { db, settings } = context;
  const everySeconds = parse(EverySeconds, options.every ?? TENANT_EVERY_SECONDS, "--every");
  const id = await addTenantSource(db, vaultOf(settings), settings, { ...options, app, everySeconds });
  return readFirstTime(context, id);
}

const ofTenant = (command: Command) =>
  excluding(command)
    .option("--group <group>", "read only the mailboxes of this group's members")
    .option("--every <seconds>", "how often to look for new mail, joiners and leavers (default: 300)");

export function sources(command: Command): void {
  importing(command.subcommand("add", "add imaps://USER@HOST or a folder, and read it for the first time"))
    .argument("<origin>")
    .option("--password-file <file>", "a file with the IMAP password")
    .option("--oauth-file <file>", "a JSON file with what OAuth2 needs")
    .option("--every <seconds>", "how often to look for new mail (default: 30, and 900 for Gmail)")
    .option("--daily-mb <megabytes>", "the most to fetch over IMAP in a day (default: 2000 for Gmail, else no limit)")
    .audited(async (context, origin, options) => {
      const { db, settings } = context;
      const everySeconds = parse(EverySeconds, options.every ?? usualSeconds(origin), "--every");
      const request = { ...withOwner(options), everySeconds };
      const credentials = isImapUrl(origin) && credentialsOf(options.passwordFile, options.oauthFile);
      const id = await (credentials
        ? addImapSource(db, vaultOf(settings), { ...request, url: origin, credentials })
        : addFolderSource(db, origin, request));
      await grantIfAsked(context, options, (await imports.viewImport(db, id)).mailbox);
      return readFirstTime(context, id);
    });
  ofTenant(command.subcommand("add-microsoft", "add every mailbox of a Microsoft 365 tenant, by its id or domain"))
    .argument("<tenant>")
    .requiredOption("--client-id <id>", "the app's client id")
    .requiredOption("--secret-file <file>", "a file with the value of its client secret")
    .audited(async (context, tenant, options) => {
      const app = { kind: "microsoft", tenant, clientId: options.clientId, clientSecret: secretIn(options.secretFile) };
      return addTenant(context, parse(MicrosoftApp, app), options);
    });
  ofTenant(command.subcommand("add-google", "add every mailbox of a Google Workspace tenant, by an admin's address"))
    .argument("<admin>")
    .requiredOption("--key-file <file>", "the service account's JSON key")
    .audited(async (context, admin, options) => {
      const key = parseJson(ServiceAccountKey, readTextFile(options.keyFile), options.keyFile);
      return addTenant(context, parse(GoogleApp, { kind: "google", admin, key }), options);
    });
  command.subcommand("list", "list the sources").run(async ({ db }) => {
    const sources = await imports.listImports(db, 0);
    return { value: { sources }, text: importsTable(sources) };
  });
  command.subcommand("sync <id>", "look for new mail now").audited(async (context, wanted) => {
    const { id, everySeconds } = await imports.viewImport(context.db, wanted);
    if (!everySeconds)
      throw new PostbagError("invalid", `${id} is an import of files. \`postbag sources list\` shows the sources.`);
    return followChange(context, id, () => imports.makeDue(context.db, id), "Since it was added:\n");
  });
  pauseAndResume(command);
  command.subcommand("remove <id>", "forget a source and its credentials, and keep its mail").audited(remove);
}
