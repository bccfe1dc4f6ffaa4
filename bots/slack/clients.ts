import { webApi } from "@slack/bolt";
import { clientOptions, type SlackAccount } from "./account.ts";

/** A client's timeout covers the request's body. This is enough for 50 MB at about 100 kB a second. */
const UPLOAD_MS = 10 * 60_000;

/** A post that timed out may have arrived. Its job is tried again instead, and looks for it first. */
const onlyWhenToldToWait = {
  retries: 5,
  onFailedAttempt(error: Error): void {
    if ("code" in error) throw error;
  },
};

const OWN_OPTIONS: Record<string, webApi.WebClientOptions> = {
  "files.upload": { timeout: UPLOAD_MS },
  "direct message": { retryConfig: onlyWhenToldToWait },
};

export type ClientFor = (method: string) => webApi.WebClient;

/** Slack rations each method apart, but a client that is told to wait holds back all of its calls. So each method has its own. */
export function slackClients(account: SlackAccount): ClientFor {
  const clients = new Map<string, webApi.WebClient>();
  return (method) => {
    const options = { ...clientOptions(account), ...OWN_OPTIONS[method] };
    const client = clients.get(method) ?? new webApi.WebClient(account.botToken, options);
    clients.set(method, client);
    return client;
  };
}

/** Slack's error code, or undefined if the call did not reach Slack. */
export const refusalIn = (error: unknown): string | undefined => (error as { data?: { error?: string } }).data?.error;

/** Makes a refusal into undefined. A failure on the way is worth another try, and so is thrown. */
export const orUndefined = (error: unknown): undefined => {
  if (!refusalIn(error)) throw error;
  return undefined;
};
