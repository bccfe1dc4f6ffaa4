import { DateTime } from "luxon";
import * as z from "zod";
import { PostbagError } from "../../core/errors.ts";
import { formatWhen } from "../../indexer/calendar/describe.ts";
import { eventsBetween } from "../../indexer/calendar/events.ts";
import type { Occurrence } from "../../indexer/calendar/occurrences.ts";
import { loadMessages } from "../../indexer/message.ts";
import { field } from "../evidence/layout.ts";
import type { Tool, ToolContext } from "./tool.ts";

const TOKENS_PER_EVENT = 50;
const MAX_DAYS = 366;

const day = z.iso.date().describe("YYYY-MM-DD");
const Arguments = z.object({ from: day, to: day });

/** One line for each event, under the handle of the mail that has the last word on it. */
export async function showEvents(context: ToolContext, all: Occurrence[]): Promise<string[]> {
  const { archive, asker, retrievedContext, limits } = context;
  const zone = asker.now.zone.name;
  const events = all.slice(0, Math.ceil(limits.evidenceTokens / TOKENS_PER_EVENT));
  const messages = await loadMessages(archive.db, asker.scope, [...new Set(events.map(({ messageId }) => messageId))]);
  const lines = events.flatMap((event) => {
    const { title, location, organizer, cancelled, messageId } = event;
    const message = messages.find(({ id }) => id === messageId);
    if (!message) return [];
    const details = [location && `at ${field(location)}`, organizer && `from ${field(organizer)}`].filter(Boolean);
    const text = `${formatWhen(event, zone)}: ${cancelled ? "CANCELLED: " : ""}${[field(title), ...details].join(", ")}`;
    return [`[${retrievedContext.add({ message, text }).handle}] ${text}`];
  });
  return all.length > events.length ? [...lines, `${all.length - events.length} later events are not shown.`] : lines;
}

export const calendarTool: Tool<z.output<typeof Arguments>> = {
  name: "calendar",
  description: "Lists the meetings that invitations have set, from one day to another, both included.",
  schema: Arguments,
  async run({ from, to }, context) {
    const { archive, asker } = context;
    const zone = asker.now.zone.name;
    const [start, end] = [DateTime.fromISO(from, { zone }), DateTime.fromISO(to, { zone }).plus({ days: 1 })];
    const { days } = end.diff(start, "days");
    if (days < 1 || days > MAX_DAYS)
      throw new PostbagError("invalid", `Ask for 1 to ${MAX_DAYS} days, the earlier first.`);
    const events = await eventsBetween(archive.db, asker.scope, { start: +start, end: +end }, zone);
    const lines = await showEvents(context, events);
    return lines.join("\n") || "No invitation is for those days. A meeting may also have been agreed in a plain mail.";
  },
};
