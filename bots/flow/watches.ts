// Watches: their commands, their buttons, and the message about a match.

import * as z from "zod";
import { type Matches, Watch, WatchQuery } from "../../core/assistant-schemas.ts";
import { counted } from "../../core/counted.ts";
import { path } from "../api/connection.ts";
import { type Button, type Card, clip, MAX_LIST_LINES } from "../card.ts";
import { answerCard } from "./cards.ts";
import { type Command, checked, type JobContext, type Presses } from "./context.ts";

const MAX_SHOWN_MATCHES = 5;
const MAX_NAMED_WATCHES = 3;
const MAX_QUERY_CHARACTERS = 100;

const named = ({ query }: Watch): string => `“${clip(query, MAX_QUERY_CHARACTERS)}”`;

const stopButton = ({ id }: Watch, label = "Stop this watch"): Button => ({ label, action: `unwatch:${id}` });

const ALL_WATCHES: Button = { label: "My watches", action: "watches" };

export const watchingCard = (watch: Watch): Card => ({
  text: `I will tell you when new mail matches ${named(watch)}.`,
  buttons: [stopButton(watch)],
});

export function matchesCard({ mails, total }: Matches, timeZone: string | undefined): Card {
  const watches = [...new Map(mails.flatMap(({ watches }) => watches).map((watch) => [watch.id, watch])).values()];
  const [first] = watches;
  const which = watches.length > MAX_NAMED_WATCHES ? "your watches" : watches.map(named).join(" or ");
  const lead = total === 1 ? `A new mail matches ${which}` : `${counted(total, "new mail")} match ${which}`;
  const answer = total > MAX_SHOWN_MATCHES ? `${lead}. These are the newest ${MAX_SHOWN_MATCHES}:` : `${lead}:`;
  const card = answerCard({ answer, sources: mails.slice(0, MAX_SHOWN_MATCHES) }, { timeZone });
  return { ...card, buttons: [first && watches.length === 1 ? stopButton(first) : ALL_WATCHES] };
}

const watchesOf = async ({ api }: JobContext): Promise<Watch[]> =>
  (await api.read(z.object({ watches: z.array(Watch) }), "GET /v1/me/watches")).watches;

/** Shows the watches from `start` on. */
async function listCard(context: JobContext, start = 0): Promise<Card> {
  const all = await watchesOf(context);
  if (!all.length) return { text: "You have no watches. Set one up like this: watch from:greg" };
  const end = start + MAX_LIST_LINES;
  const lines = all.slice(start, end).map((watch) => ({ text: watch.query, buttons: [stopButton(watch, "Stop")] }));
  return {
    text: `You have ${counted(all.length, "watch", "watches")}.`,
    lists: lines.length ? [{ heading: "I tell you of new mail that matches", lines }] : [],
    buttons: end < all.length ? [{ label: "The others", action: `watches:${end}` }] : [],
  };
}

async function watch({ api }: JobContext, typed = ""): Promise<Card> {
  const query = checked(WatchQuery, typed, "Your watch");
  return watchingCard(await api.read(Watch, "POST /v1/me/watches", { query, ...(await api.destination()) }));
}

export const WATCH_COMMANDS: Command[] = [
  {
    usage: "watch from:greg – be told when new mail matches a search",
    pattern: /^watch\s+(.+)$/is,
    takes: "query",
    run: watch,
  },
  { usage: "watches – list yours, and stop them", pattern: /^watch(?:es)?$/i, run: (context) => listCard(context) },
];

export const WATCH_PRESSES: Presses = {
  watches: async (context, start = "0") => context.show(await listCard(context, Number(start))),
  async unwatch(context, id = "") {
    const stopped = (await watchesOf(context)).find((each) => `${each.id}` === id);
    if (stopped) await context.api.send(path`DELETE /v1/me/watches/${id}`);
    await context.show({
      text: stopped ? `I have stopped watching for ${named(stopped)}.` : "That watch has already ended.",
    });
  },
};
