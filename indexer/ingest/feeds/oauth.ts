import * as z from "zod";
import { PostbagError, rootCause } from "../../../core/errors.ts";
import { readReply } from "../../../core/parse.ts";
import { secureUrl } from "../../../core/settings/storage.ts";

const TIMEOUT_MS = 20_000;

/** With a refresh token, one person's consent. Without, an application that an admin has given access. */
export const OAuth = z.strictObject({
  tokenUrl: secureUrl,
  clientId: z.string().min(1),
  clientSecret: z.string().optional(),
  refreshToken: z.string().optional(),
  scope: z.string().optional(),
});
export type OAuth = z.output<typeof OAuth>;

const Reply = z.object({
  access_token: z.string().optional(),
  refresh_token: z.string().optional(),
  error: z.string().optional(),
});

/** A server may answer with a new refresh token, and let the old one lapse. */
export async function fetchAccessToken(oauth: OAuth) {
  const { tokenUrl, clientId: client_id, clientSecret: client_secret, refreshToken: refresh_token, scope } = oauth;
  const grant_type = refresh_token ? "refresh_token" : "client_credentials";
  const fields = { grant_type, client_id, client_secret, refresh_token, scope };
  const body = new URLSearchParams(Object.entries(fields).filter((field): field is [string, string] => !!field[1]));
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(tokenUrl, { method: "POST", body, redirect: "error", signal });
    const reply = readReply(Reply, await response.text());
    if (!reply?.access_token) throw new Error(reply?.error ?? `status ${response.status}`);
    return { accessToken: reply.access_token, refreshToken: reply.refresh_token ?? refresh_token };
  } catch (error) {
    const cure = "Check the OAuth file, and add the source again.";
    throw new PostbagError(
      "unavailable",
      `${new URL(tokenUrl).host} gave no access token (${rootCause(error)}). ${cure}`,
    );
  }
}
