import * as z from "zod";
import { installName } from "../core/database.ts";
import type { Member } from "../core/presence.ts";
import { byPlatform } from "../core/settings/chat.ts";
import type { ApiParts } from "./parts.ts";

export const PartHealth = z.object({
  part: z.string(),
  state: z.enum(["up", "down", "absent", "unknown"]).describe("A bot that is not running is absent."),
});
export type PartHealth = z.output<typeof PartHealth>;
type State = PartHealth["state"];

const answers = (check: Promise<unknown>): Promise<State> =>
  check.then(
    (result) => (result === false ? "down" : "up"),
    () => "down",
  );

/** Checks the parts that the API needs to answer a question. */
export const ownChecks = ({ archive, models }: ApiParts): Record<string, Promise<State>> => ({
  database: answers(installName(archive.db)),
  "search engine": answers(archive.engine.exists()),
  "model server": answers(models.open()),
});

export const settled = (checks: Record<string, Promise<State>>): Promise<PartHealth[]> =>
  Promise.all(Object.entries(checks).map(async ([part, state]) => ({ part, state: await state })));

/** The state of the other services comes from their heartbeats in Redis. */
export function healthOf(parts: ApiParts): Promise<PartHealth[]> {
  const { presence } = parts;
  async function stateOf(member: Member, without: State): Promise<State> {
    const count = await presence?.count(member);
    return count === undefined ? "unknown" : count ? "up" : without;
  }
  return settled({
    ...ownChecks(parts),
    "job queue": stateOf("question", "up").then((state) => (presence && state === "unknown" ? "down" : state)),
    worker: stateOf("worker", "down"),
    trainer: stateOf("trainer", "down"),
    ...byPlatform((name) => stateOf(name, "absent")),
  });
}
