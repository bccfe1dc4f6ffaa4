// The vendors whose tenants can be sources.
import { createPrivateKey } from "node:crypto";
import * as z from "zod";
import type { Settings } from "../../../core/settings.ts";

const Text = z.string().trim().min(1);

export const MicrosoftApp = z.object({
  kind: z.literal("microsoft"),
  tenant: Text.toLowerCase().regex(
    /^[a-z\d]+([.-][a-z\d]+)+$/,
    "must be the directory's id, or a domain such as example.onmicrosoft.com",
  ),
  clientId: Text.pipe(z.guid("must be the application's client id")),
  clientSecret: Text,
});
export type MicrosoftApp = z.output<typeof MicrosoftApp>;

function isPrivateKey(pem: string): boolean {
  try {
    return createPrivateKey(pem).asymmetricKeyType === "rsa";
  } catch {
    return false;
  }
}

/** The file's other fields are dropped, so that its `token_uri` cannot send a request elsewhere. */
export const ServiceAccountKey = z.object({
  client_email: Text,
  private_key: Text.refine(isPrivateKey, "must be a private key"),
});

export const GoogleApp = z.object({
  kind: z.literal("google"),
  admin: Text.toLowerCase()
    .pipe(z.email("must be an e-mail address"))
    .describe("An admin in whose name the directory is read."),
  key: ServiceAccountKey.describe("The service account's JSON key."),
});
export type GoogleApp = z.output<typeof GoogleApp>;

/** What a tenant is reached with. It is stored encrypted. */
export type TenantApp = MicrosoftApp | GoogleApp;
export type Vendor = TenantApp["kind"];

export type Gateways = Partial<Pick<Settings, "MICROSOFT_API_URL" | "GOOGLE_API_URL">>;

export const originOf = (app: TenantApp): string =>
  app.kind === "microsoft" ? `Microsoft 365: ${app.tenant}` : `Google Workspace: ${app.admin.split("@")[1]}`;
