// The daily brief: its message, its command and its buttons.
import * as z from "zod";
import { Brief, type BriefMail, BriefSchedule, type MailList } from "../../core/assistant-schemas.ts";
import { path } from "../api/connection.ts";
import { noLongerYours, type PersonApi } from "../api/person.ts";
import { type Button, type Card, clip, type List, MAX_LIST_LINES } from "../card.ts";
import { inZone, LOOKING, openButton, subjectOf } from "./cards.ts";
import type { Command, JobContext, Presses } from "./context.ts";

const SCHEDULE = "/v1/me/brief/schedule";
const MAX_NAME_CHARACTERS = 60;
const MAX_PASSAGE_CHARACTERS = 140;

const buttonsFor = (id: string): Button[] => [
  openButton(id, "Open"),
  { label: "Dismiss", action: `dismiss:${id}` },
  { label: "Snooze until tomorrow", action: `dismiss:${id}:1` },
  { label: "Snooze for a week", action: `dismiss:${id}:7` },
];

/** "Ann Lee <ann@example.com>" without the address. */
const nameIn = (person: string): string => person.replace(/ <[^<>]*>$/, "");

function listOf(heading: string, { mails, total }: MailList, zone: string, whom: "from" | "to"): List {
  function textOf({ from, to, subject, date, passage, cautions = [] }: BriefMail): string {
    // A name alone would hide what is wrong with a suspect sender.
    const people = whom === "to" ? to.map(nameIn).join(", ") : cautions.length ? from : nameIn(from);
    const envelope = [
      clip(people, MAX_NAME_CHARACTERS),
      subjectOf(subject),
      date && inZone(date, zone).toFormat("d LLL"),
    ];
    const below = cautions.length
      ? `⚠️ ${cautions.join(" ")}`
      : passage && `“${clip(passage.replace(/\s+/g, " "), MAX_PASSAGE_CHARACTERS)}”`;
    return `${envelope.filter(Boolean).join(" · ")}\n${below}`.trim();
  }
  return {
    heading: total > mails.length ? `${heading} (${mails.length} of ${total.toLocaleString("en")})` : heading,
    lines: mails.map((mail) => ({ text: textOf(mail), buttons: buttonsFor(mail.id) })),
  };
}

function meetingsOf({ meetings, timeZone }: Brief): List {
  const time = (moment: string): string => inZone(moment, timeZone).toFormat("HH:mm");
  const lines = meetings.map(({ id, title, start, end, allDay, location }) => {
    const facts = [
      allDay ? "All day" : `${time(start)}–${time(end)}`,
      subjectOf(title),
      clip(location, MAX_NAME_CHARACTERS),
    ];
    return { text: facts.filter(Boolean).join(" · "), buttons: buttonsFor(id) };
  });
  return { heading: "Today's meetings", lines };
}

export function briefCard(brief: Brief): Card {
  const { day, timeZone, summary, snoozed, unanswered, awaiting, recent } = brief;
  const lists = [
    meetingsOf(brief),
    listOf("Snoozed until today", snoozed, timeZone, "from"),
    listOf("Awaiting your reply", unanswered, timeZone, "from"),
    listOf("You are waiting for", awaiting, timeZone, "to"),
  ];
  const room = MAX_LIST_LINES - lists.flatMap(({ lines }) => lines).length;
  lists.push(listOf("New from people", { ...recent, mails: recent.mails.slice(0, room) }, timeZone, "from"));
  const filled = lists.filter(({ lines }) => lines.length);
  const lead = filled.length
    ? summary
    : "You have no meetings, no new mail from people, and nothing that awaits a reply.";
  const title = `Your brief for ${inZone(day, timeZone).toFormat("cccc, d LLLL")}`;
  return { text: lead ? `${title}\n${lead}` : title, lists: filled };
}

async function readBrief(api: PersonApi, { summary }: { summary: boolean }): Promise<Card> {
  const timeZone = await api.timeZone();
  const query = new URLSearchParams({ summary: `${summary}`, ...(timeZone && { timeZone }) });
  return briefCard(await api.readSlowly(Brief, `GET /v1/me/brief?${query}`));
}

export function scheduledCard({ time, weekends, timeZone, nextAt }: BriefSchedule): Card {
  const [days, next] = [weekends ? "day" : "weekday", inZone(nextAt, timeZone).toFormat("cccc, d LLLL")];
  const text = `Your brief comes every ${days} at ${time} (${timeZone}), starting ${next}.`;
  return { text: `${text}\nTo change that, send a time such as “brief 7:30”, or “brief off”.` };
}

async function schedule({ api }: JobContext, time?: string, weekends = false): Promise<Card> {
  return scheduledCard(
    await api.read(BriefSchedule, `PUT ${SCHEDULE}`, { time, weekends, ...(await api.destination()) }),
  );
}

async function scheduleAt(context: JobContext, hour = "", minute = "00", half?: string, weekends?: string) {
  if (Number(hour) > (half ? 12 : 23) || Number(minute) > 59)
    return { text: "That is no time of day. Send one like this: brief 8:30" };
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : hour;
  return schedule(context, `${hours}:${minute}`, Boolean(weekends));
}

async function briefNow({ api, show }: JobContext): Promise<Card> {
  await show(LOOKING);
  const card = await readBrief(api, { summary: true });
  const { schedule } = await api.read(z.object({ schedule: BriefSchedule.nullable() }), `GET ${SCHEDULE}`);
  return schedule ? card : { ...card, buttons: [{ label: "Send me this every weekday", action: "subscribe" }] };
}

async function stop({ api }: JobContext): Promise<Card> {
  await api.send(`DELETE ${SCHEDULE}`);
  return { text: "You get no daily brief now. To see one at any time, send: brief" };
}

export const BRIEF_COMMANDS: Command[] = [
  { usage: "brief – what awaits you today", pattern: /^brief$/i, run: briefNow },
  {
    usage: "brief 8:30 – get that every weekday. Also: brief 8:30 weekends, brief off",
    pattern: /^brief\s+(?:at\s+)?(\d\d?)(?:[:.](\d\d))?\s*([ap]m)?(\s+weekends)?$/i,
    run: scheduleAt,
  },
  { pattern: /^brief\s+on$/i, run: (context) => schedule(context) },
  { pattern: /^(?:brief\s+off|stop\s+brief)$/i, run: stop },
];

export const BRIEF_PRESSES: Presses = {
  brief: async (context) => context.show(await briefNow(context)),
  subscribe: async (context) => context.show(await schedule(context)),
  async dismiss({ api, replace }, id = "", days?: string) {
    await api
      .send(path`PUT /v1/me/brief/hidden/${id}`, days ? { days: Number(days) } : {})
      .catch(noLongerYours("mail"));
    const undo = { label: days ? "Undo the snooze" : "Undo the dismissal", action: `restore:${id}` };
    await replace({ ...(await readBrief(api, { summary: false })), buttons: [undo] });
  },
  async restore({ api, replace }, id = "") {
    await api.send(path`DELETE /v1/me/brief/hidden/${id}`);
    await replace(await readBrief(api, { summary: false }));
  },
};
