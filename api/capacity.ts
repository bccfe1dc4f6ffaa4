// Past its capacity the API says so at once, which keeps it quick for the requests that it has taken on.
import { Busy } from "../core/errors.ts";
import type { Presence } from "../core/presence.ts";
import type { Settings } from "../core/settings.ts";

const RETRY_SECONDS = 2;
/** llama.cpp answers one at a time, so with more the last would only run out of time. */
const AT_ONCE = { local: 16, other: 64 };

export class Capacity {
  underWay = 0;
  private readonly atOnce: number;
  private readonly perMinute: number | undefined;
  private readonly presence: Presence | undefined;

  constructor(settings: Settings, presence: Presence | undefined) {
    this.atOnce = settings.POSTBAG_MAX_AT_ONCE ?? (settings.MODEL_PRESETS ? AT_ONCE.local : AT_ONCE.other);
    this.perMinute = settings.POSTBAG_REQUESTS_PER_MINUTE;
    this.presence = presence;
  }

  /** For questions and searches. The first limit is this process's own, and the second is shared through Redis. */
  async admit<Result>(userId: number, work: () => Promise<Result>): Promise<Result> {
    if (this.underWay >= this.atOnce)
      throw new Busy("unavailable", "Postbag is busy with other questions. Try again in a moment.", RETRY_SECONDS);
    this.underWay++;
    try {
      const wait = this.perMinute && (await this.presence?.waitFor(`${userId}`, this.perMinute));
      if (wait)
        throw new Busy("rate_limited", `That is over ${this.perMinute} requests a minute. Wait ${wait} s.`, wait);
      return await work();
    } finally {
      this.underWay--;
    }
  }
}
