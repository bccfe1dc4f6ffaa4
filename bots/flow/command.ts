import type { Card } from "../platform.ts";
import type { Turn } from "./turn.ts";

export interface Command {
  /** Its line in the help. */
  usage: string;
  /** Its groups are the arguments of `run`. */
  pattern: RegExp;
  /** Doing it twice would do harm, so it is not tried again after a restart. */
  isOnce?: boolean;
  run(turn: Turn, ...values: (string | undefined)[]): Promise<Card>;
}
