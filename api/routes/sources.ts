// Mail comes in by these routes. Unlike an admin at the terminal, the caller names no path on the server, and no
// address that the server would send a request or credentials to, but for an IMAP server's.
import * as z from "zod";
import type { Actor } from "../../accounts/audit.ts";
import { grantOwner } from "../../accounts/grants.ts";
import { Email } from "../../accounts/users.ts";
import type { Database } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { vaultOf } from "../../core/secrets.ts";
import type { Settings } from "../../core/settings.ts";
import { ImportOptions } from "../../indexer/ingest/imports/options.ts";
import {
  addImapSource,
  addTenantSource,
  EverySeconds,
  TENANT_EVERY_SECONDS,
  usualSeconds,
} from "../../indexer/ingest/imports/sources.ts";
import { importUpload, UPLOAD_FORMATS } from "../../indexer/ingest/imports/uploads.ts";
import { ImportView, viewImport } from "../../indexer/ingest/imports/view.ts";
import { GoogleApp, MicrosoftApp, originOf } from "../../indexer/ingest/tenants/vendors.ts";
import { MailboxName } from "../../indexer/mailboxes.ts";
import { UPLOAD_PATH, uploading } from "../limits.ts";
import { route, uploadRoute } from "../route.ts";

const Target = z.object({
  mailbox: MailboxName.optional().describe(
    "By default it is named after the file, or the IMAP user, with a number if that name is someone else's.",
  ),
  owner: Email.optional(),
  grantOwner: z
    .union([z.boolean(), z.stringbool()])
    .optional()
    .describe("Whether `owner` may read the mailbox. The default is POSTBAG_GRANT_OWNERS."),
});
type Target = z.output<typeof Target>;

const Imap = Target.extend({
  kind: z.literal("imap"),
  url: z
    .url({ protocol: /^imaps?$/, abort: true, error: "must be such as imaps://USER@HOST" })
    .refine((url) => !new URL(url).password, "must not hold the password"),
  password: z.string().min(1),
});
const { group, excludeFolder, excludeSender } = ImportOptions.shape;

const NewSource = z.object({
  source: z.discriminatedUnion("kind", [MicrosoftApp.extend({ group }), GoogleApp.extend({ group }), Imap], {
    error: "must have the kind microsoft, google or imap. A folder is added at the terminal",
  }),
  everySeconds: EverySeconds.optional(),
  excludeFolder,
  excludeSender,
});

export const Intake = z.object({
  maxUploadMb: z.number(),
  formats: z.string(),
  grantsOwners: z.boolean().describe("The default of `grantOwner`."),
});
export type Intake = z.output<typeof Intake>;

/** On port 993 nothing is sent before a certificate has been checked, so other services of the network are out of reach. */
function requireAllowedServer(url: string, { POSTBAG_IMAP_SERVERS }: Settings): void {
  const serverOf = ({ protocol, host }: URL): string => `${protocol}//${host}`.toLowerCase();
  const address = new URL(url);
  if (address.protocol === "imaps:" && ["", "993"].includes(address.port)) return;
  if (POSTBAG_IMAP_SERVERS.some((allowed) => serverOf(new URL(allowed)) === serverOf(address))) return;
  throw new PostbagError(
    "invalid",
    "Only imaps:// on port 993 can be added here, or a server in POSTBAG_IMAP_SERVERS.",
  );
}

/** The owner who is to be granted the mailbox, if any. */
function ownerToGrant({ owner, grantOwner }: Target, settings: Settings): string | undefined {
  if (grantOwner && !owner)
    throw new PostbagError("invalid", "owner: is missing, and an inferred one is never granted");
  return (grantOwner ?? settings.POSTBAG_GRANT_OWNERS === "on") ? owner : undefined;
}

async function started(db: Database, id: number, reader: string | undefined, by: Actor): Promise<ImportView> {
  const view = await viewImport(db, id);
  if (reader && view.mailbox) await grantOwner(db, reader, view.mailbox, by);
  return view;
}

/** A source makes users, so those that add one are `guarded` against a session that began in chat. */
export const SOURCE_ROUTES = [
  route(`GET ${UPLOAD_PATH}`, "admin", {
    summary: "What may be uploaded",
    output: Intake,
    handle: async ({ settings }) => ({
      maxUploadMb: settings.POSTBAG_MAX_UPLOAD_MB,
      formats: UPLOAD_FORMATS,
      grantsOwners: settings.POSTBAG_GRANT_OWNERS === "on",
    }),
  }),
  uploadRoute(`POST ${UPLOAD_PATH}`, "guarded", {
    summary: "Upload a mail file, and import it",
    input: Target.extend({ file: MailboxName.describe("The file's name.") }),
    auditedAs: (input) => input,
    output: ImportView,
    async handle({ db, settings, actor, input, upload }) {
      const reader = ownerToGrant(input, settings);
      uploading.add(upload.body);
      return started(db, await importUpload(db, settings, { ...input, ...upload }), reader, actor);
    },
  }),
  route("POST /v1/admin/sources", "guarded", {
    summary: "Add a tenant or an IMAP account as a source",
    input: NewSource,
    auditedAs: ({ source }) =>
      source.kind === "imap"
        ? { origin: source.url, ...Target.parse(source) }
        : { origin: originOf(source), group: source.group },
    output: ImportView,
    async handle({ db, settings, actor, input: { source, everySeconds, ...exclusions } }) {
      const vault = vaultOf(settings);
      if (source.kind !== "imap") {
        const { group, ...app } = source;
        const request = { ...exclusions, app, group, everySeconds: everySeconds ?? TENANT_EVERY_SECONDS };
        return viewImport(db, await addTenantSource(db, vault, settings, request));
      }
      const { url, password, mailbox, owner } = source;
      requireAllowedServer(url, settings);
      const reader = ownerToGrant(source, settings);
      const request = { ...exclusions, url, mailbox, owner, everySeconds: everySeconds ?? usualSeconds(url) };
      return started(db, await addImapSource(db, vault, { ...request, credentials: { password } }), reader, actor);
    },
  }),
];
