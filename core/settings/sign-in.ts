import * as z from "zod";
import { httpUrl, list, longSecret } from "./values.ts";

const issuer = httpUrl.refine(
  (url) => /^(https:|http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(\/|$))/.test(url),
  "must start with https://",
);

export const SIGN_IN_SETTINGS = {
  POSTBAG_OIDC_ISSUER: issuer.optional(),
  POSTBAG_OIDC_CLIENT_ID: z.string().optional(),
  POSTBAG_OIDC_CLIENT_SECRET: z.string().optional(),
  POSTBAG_OIDC_SCOPES: z.string().default("openid email profile"),
  POSTBAG_OIDC_EMAIL_CLAIM: z.string().default("email"),
  POSTBAG_OIDC_GROUPS_CLAIM: z.string().default("groups"),
  POSTBAG_OIDC_ADMIN_GROUP: z.string().optional(),
  POSTBAG_OIDC_DOMAINS: list.transform((domains) => domains.map((domain) => domain.toLowerCase().replace(/^@/, ""))),
  POSTBAG_OIDC_MCP_AUDIENCE: z.string().optional(),
  POSTBAG_OIDC_MCP_SCOPE: z.string().regex(/^\S+$/, "must be one scope").optional(),
  POSTBAG_SCIM_TOKEN: longSecret.optional(),
};
