// Direct messages that nobody has just asked for. Each is sent once, also if a bot dies while it posts.
import { Delivery } from "../../core/assistant-schemas.ts";
import { PostbagError } from "../../core/errors.ts";
import { path } from "../api/connection.ts";
import { PersonApi } from "../api/person.ts";
import type { Card } from "../card.ts";
import { briefCard } from "./briefs.ts";
import type { JobOf, Work } from "./jobs.ts";
import { matchesCard } from "./watches.ts";

/** Read as the person who gets it, with the rights that they have now. Undefined if it is out of date. */
async function deliveryCard(api: PersonApi, id: string): Promise<Card | undefined> {
  const delivery = await api.readSlowly(Delivery, path`GET /v1/me/deliveries/${id}`).catch((error) => {
    if (!(error instanceof PostbagError && error.code === "not_found")) throw error;
  });
  if (!delivery) return undefined;
  return delivery.kind === "brief" ? briefCard(delivery) : matchesCard(delivery, await api.timeZone());
}

export async function sendUnasked(work: Work, job: JobOf<"alert" | "delivery">): Promise<void> {
  const { key, platform, address, signal, save } = work;
  const sender = await platform.find(job.recipient, signal);
  if (!sender || (job.isPosting && (await platform.hasShown?.(sender.account, key)))) return;
  const api = new PersonApi(address, platform.name, sender);
  const card = job.kind === "alert" ? { text: job.text } : await deliveryCard(api, job.id);
  if (!card) return;
  await save({ ...job, isPosting: true });
  signal.throwIfAborted();
  await platform.show({ account: sender.account }, card, { key });
}
