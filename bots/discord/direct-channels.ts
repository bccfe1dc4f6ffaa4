// Discord blocks a bot that opens many direct messages quickly. So each channel is opened once, and stored by the API.
import { setTimeout as sleep } from "node:timers/promises";
import { type APIChannel, type REST, RESTJSONErrorCodes, Routes } from "discord.js";
import pLimit from "p-limit";
import { LinkedAccounts } from "../../core/chat-schemas.ts";
import { type Connection, path } from "../api/connection.ts";

/** Discord does not publish its limit. */
const OPENING_MS = 5000;
const BLOCKED_MS = 60_000;

export const isOpeningTooFast = (error: unknown): boolean =>
  (error as { code?: unknown }).code === RESTJSONErrorCodes.OpeningDirectMessagesTooFast;

export class DirectChannels {
  private readonly known = new Map<string, string>();
  private readonly inTurn = pLimit(1);
  private reading: Promise<unknown> | undefined;
  private nextOpeningAt = 0;

  constructor(
    private readonly rest: REST,
    private readonly api: Connection,
  ) {}

  /** The stored channels of linked accounts. */
  async stored(): Promise<string[]> {
    const { channels } = await this.api.read(LinkedAccounts, "GET /v1/bot/discord-accounts");
    for (const [account, channel] of Object.entries(channels)) this.known.set(account, channel);
    return Object.values(channels);
  }

  /** A failure is ignored, since the account's next message stores the channel again. */
  async store(account: string, channel: string): Promise<void> {
    this.known.set(account, channel);
    await this.api.send(path`PUT /v1/bot/discord-accounts/${account}`, { channel }).catch(() => undefined);
  }

  private async lookUp(account: string): Promise<string | undefined> {
    if (this.known.has(account)) return this.known.get(account);
    // A person must still be told that the API is down.
    this.reading ??= this.stored().catch(() => undefined);
    await this.reading;
    this.reading = undefined;
    return this.known.get(account);
  }

  private async open(account: string): Promise<string> {
    this.nextOpeningAt = Math.max(this.nextOpeningAt, Date.now() + OPENING_MS);
    const { id } = (await this.rest.post(Routes.userChannels(), { body: { recipient_id: account } }).catch((error) => {
      if (isOpeningTooFast(error)) this.nextOpeningAt = Date.now() + BLOCKED_MS;
      throw error;
    })) as APIChannel;
    await this.store(account, id);
    return id;
  }

  /** For someone who is waiting for a reply. */
  async of(account: string): Promise<string> {
    return (await this.lookUp(account)) ?? this.open(account);
  }

  /** For messages that were not asked for, of which many may be due at once. Those wait for as long as it takes. */
  async openInTurn(account: string, signal: AbortSignal): Promise<void> {
    if (await this.lookUp(account)) return;
    await this.inTurn(async () => {
      while (!this.known.has(account)) {
        await sleep(Math.max(0, this.nextOpeningAt - Date.now()), undefined, { signal });
        if (Date.now() >= this.nextOpeningAt)
          await this.open(account).catch((error) => isOpeningTooFast(error) || Promise.reject(error));
      }
    });
  }
}
