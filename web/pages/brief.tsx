import { AlarmClock, Check, Sparkles, Sun, Undo2 } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import type { Brief, BriefMail, BriefSchedule } from "../../core/assistant-schemas.ts";
import { path, send, timeZone } from "../client.ts";
import { Action, Choice, Form } from "../parts/actions.tsx";
import { Load } from "../parts/data.tsx";
import { Empty } from "../parts/empty.tsx";
import { moment } from "../parts/format.tsx";
import { MailRow, subjectOf } from "../parts/mail-row.tsx";
import { atEmployeesPace, WithMailboxes } from "../parts/own-mailboxes.tsx";

/** Each list's heading, and the search that has the mails for which it has no room. */
const LISTS = {
  snoozed: ["Back from snooze", ""],
  unanswered: ["Awaiting your reply", "is:unanswered newer_than:2w"],
  awaiting: ["You are waiting for", "is:awaiting newer_than:2w"],
  recent: ["New from people", "-is:bulk -from:me newer_than:3d"],
} as const;
const SCHEDULE = "/v1/me/brief/schedule";

const timeOf = (iso: string): string => new Date(iso).toLocaleTimeString("en-GB", { timeStyle: "short" });

/** A dismissed line stays on the page, so that a slip of the finger can be undone. */
function Line({ mail, person }: { mail: BriefMail; person: string | undefined }) {
  const [hidden, setHidden] = useState<string>();
  const route = path`/v1/me/brief/hidden/${mail.id}`;
  const hide = (how: string, body: object) => () => send(`PUT ${route}`, body).then(() => setHidden(how));
  return hidden ? (
    <li class="mail-row entry">
      <div class="muted text">
        {hidden}: {subjectOf(mail)}
      </div>
      <Action label="Undo" icon={Undo2} run={() => send(`DELETE ${route}`).then(() => setHidden(undefined))} />
    </li>
  ) : (
    <MailRow mail={mail} person={person}>
      <Action label="Dismiss" icon={Check} run={hide("Dismissed", {})} />
      <Action
        label="Tomorrow"
        name="Snooze until tomorrow"
        icon={AlarmClock}
        run={hide("Snoozed until tomorrow", { days: 1 })}
      />
    </MailRow>
  );
}

const Meetings = ({ meetings }: Pick<Brief, "meetings">) => (
  <>
    <h2>Meetings</h2>
    <ul class="mails">
      {meetings.map(({ id, title, start, end, allDay, location }) => (
        <li key={id + start} class="mail-row entry">
          <span class="badge good">{allDay ? "All day" : `${timeOf(start)}–${timeOf(end)}`}</span>
          <div>
            <a class="subject" href={path`#/mail/${id}`}>
              {title || "(no title)"}
            </a>
            {location && <p class="excerpt">{location}</p>}
          </div>
        </li>
      ))}
    </ul>
  </>
);

/** The latest brief that the model has summed up, so that Back from a mail does not ask it again. */
let summed: { brief: string; summary: Promise<string | null> } | undefined;

/** The model may take a while, or be down, so the lists do not wait for its line. */
function Summary({ brief }: { brief: Brief }) {
  const [summary, setSummary] = useState<string | null>(null);
  useEffect(() => {
    if (summed?.brief !== JSON.stringify(brief)) {
      const reply = send<Brief>(path`GET /v1/me/brief?timeZone=${timeZone}`);
      summed = { brief: JSON.stringify(brief), summary: reply.then(({ summary }) => summary).catch(() => null) };
    }
    void summed.summary.then(setSummary);
  }, [brief]);
  return summary ? (
    <p class="callout good">
      <Sparkles /> {summary}
    </p>
  ) : null;
}

function Day({ brief }: { brief: Brief }) {
  const names = (Object.keys(LISTS) as (keyof typeof LISTS)[]).filter((name) => brief[name].mails.length);
  if (!names.length && !brief.meetings.length)
    return (
      <Empty icon={Sun} title="Nothing needs you today">
        <p>No mail awaits a reply, and there is no meeting.</p>
      </Empty>
    );
  return (
    <>
      <Summary brief={brief} />
      {brief.meetings.length > 0 && <Meetings meetings={brief.meetings} />}
      {names.map((name) => {
        const { mails, total } = brief[name];
        const [heading, q] = LISTS[name];
        return (
          <section key={name}>
            <h2>
              {heading} <span class="badge">{total > mails.length ? `${mails.length} of ${total}` : total}</span>
            </h2>
            <ul class="mails">
              {mails.map((mail) => (
                <Line key={mail.id} mail={mail} person={name === "awaiting" ? mail.to[0] : undefined} />
              ))}
            </ul>
            {q && total > mails.length && (
              <a class="button outline" href={`#/search/${new URLSearchParams({ q })}`}>
                See the rest
              </a>
            )}
          </section>
        );
      })}
    </>
  );
}

const Schedule = ({ schedule }: { schedule: BriefSchedule | null }) => (
  <article class="schedule">
    <h2>Get this in chat</h2>
    <p class="muted" role="status">
      {schedule ? (
        <>The next one comes on {moment(schedule.nextAt)}.</>
      ) : (
        "Postbag can send you this brief every morning."
      )}
    </p>
    <Form<"time" | "days">
      submit={schedule ? "Save" : "Send it to me"}
      keeps
      run={({ time, days }) => send(`PUT ${SCHEDULE}`, { time, weekends: days === "all", timeZone })}
    >
      <label>
        <span>At</span>
        <input type="time" name="time" defaultValue={schedule?.time ?? "08:00"} required />
      </label>
      <Choice
        label="On"
        name="days"
        value={schedule?.weekends ? "all" : "work"}
        options={{ work: "Monday to Friday", all: "Every day" }}
      />
    </Form>
    {schedule && <Action label="Stop sending it" run={() => send(`DELETE ${SCHEDULE}`)} />}
  </article>
);

export const DailyBrief = () => (
  <WithMailboxes>
    {() => (
      <>
        <p class="muted">{new Date().toLocaleDateString("en-GB", { dateStyle: "full" })}</p>
        <Load<Brief> from={path`/v1/me/brief?summary=false&timeZone=${timeZone}`} once>
          {(brief) => <Day brief={brief} />}
        </Load>
        <Load<{ schedule: BriefSchedule | null }> from={SCHEDULE} againMs={atEmployeesPace}>
          {({ schedule }) => <Schedule schedule={schedule} />}
        </Load>
      </>
    )}
  </WithMailboxes>
);
