// Past its capacity the API says so at once, which keeps it quick for the requests that it has taken on.
import pLimit, { type LimitFunction } from "p-limit";
import { Busy } from "../core/errors.ts";
import type { Presence } from "../core/presence.ts";
import type { Step } from "../core/schemas.ts";
import type { Settings } from "../core/settings.ts";

const RETRY_SECONDS = 2;
/** llama.cpp answers one question at a time, so with more waiting the last would only run out of time. */
const LOCAL_MODEL_SLOTS = 16;
const DEFAULT_SLOTS = 64;
/** Ranking keeps the processor busy, so a user's further requests wait behind their own and not before other users'. */
const SEARCHING_PER_USER = 2;

/** A question reports its steps, so that it stops counting as a search once it waits for the model. */
export type Work<Result> = (onStep: (step: Step) => void) => Promise<Result>;

/**
 * Slots for one kind of request. A user may hold only as many as are still free (the dynamic threshold of Choudhury
 * and Hahne), so one user gets at most half, the next at most half of the rest, and a newcomer finds room.
 */
class Slots {
  taken = 0;
  private readonly users = new Map<number, { taken: number; searching: LimitFunction }>();

  constructor(
    private readonly size: number,
    private readonly kind: string,
  ) {}

  async run<Result>(userId: number, work: Work<Result>): Promise<Result> {
    const user = this.users.get(userId) ?? { taken: 0, searching: pLimit(SEARCHING_PER_USER) };
    if (user.taken >= this.size - this.taken) {
      const cause =
        user.taken > 1 ? `You have ${user.taken} ${this.kind} under way` : `Postbag is busy with other ${this.kind}`;
      throw new Busy("unavailable", `${cause}. Try again in a moment.`, RETRY_SECONDS);
    }
    this.users.set(userId, user);
    this.taken++;
    user.taken++;
    const endTurn = await new Promise<() => void>((begin) => user.searching(() => new Promise<void>(begin)));
    try {
      return await work(({ doing }) => doing === "thinking" && endTurn());
    } finally {
      endTurn();
      this.taken--;
      if (!--user.taken) this.users.delete(userId);
    }
  }
}

/** Questions wait for the model and searches do not, so each kind has slots of its own. */
export class Capacity {
  private readonly questions: Slots;
  private readonly searches: Slots;
  private readonly perMinute: number | undefined;

  constructor(
    settings: Settings,
    private readonly presence: Presence | undefined,
  ) {
    const { POSTBAG_MAX_AT_ONCE: given, MODEL_PRESETS: isLocalModel } = settings;
    this.questions = new Slots(given ?? (isLocalModel ? LOCAL_MODEL_SLOTS : DEFAULT_SLOTS), "questions");
    this.searches = new Slots(given ?? DEFAULT_SLOTS, "searches");
    this.perMinute = settings.POSTBAG_REQUESTS_PER_MINUTE;
  }

  get underWay(): number {
    return this.questions.taken + this.searches.taken;
  }

  /** The slots are this process's own. The limit a minute is shared through Redis. */
  admit<Result>(userId: number, work: Work<Result>, kind: "questions" | "searches" = "searches"): Promise<Result> {
    return this[kind].run(userId, async (onStep) => {
      const wait = this.perMinute && (await this.presence?.waitFor(`${userId}`, this.perMinute));
      if (wait)
        throw new Busy("rate_limited", `That is over ${this.perMinute} requests a minute. Wait ${wait} s.`, wait);
      return work(onStep);
    });
  }
}
