import { DateTime } from "luxon";
import { beforeAll, expect, test } from "vitest";
import { eventLinesOf, formatWhen } from "../../indexer/calendar/describe.ts";
import { eventsBetween } from "../../indexer/calendar/events.ts";
import { archiveWith } from "../support/archive.ts";

const CHICAGO = "America/Chicago";
const EASTERN = "TZID=Eastern Standard Time";
const OWN_ZONE = `BEGIN:VTIMEZONE
TZID:Customized Time Zone
BEGIN:STANDARD
DTSTART:16010101T030000
TZOFFSETFROM:+0200
TZOFFSETTO:+0100
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:+0100
TZOFFSETTO:+0200
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3
END:DAYLIGHT
END:VTIMEZONE
`;

/** A mail whose subject is `name`, about the event that the name's first word stands for. */
function invitation(name, day, lines, method = "REQUEST") {
  const [uid] = name.split(" ");
  const event = ["BEGIN:VEVENT", `UID:${uid}`, ...(method === "REQUEST" ? [`SUMMARY:${uid}`] : []), ...lines];
  const ics = `BEGIN:VCALENDAR\nMETHOD:${method}\n${OWN_ZONE}${event.join("\n")}\nEND:VEVENT\nEND:VCALENDAR`;
  return {
    subject: name,
    date: `${day}T12:00:00Z`,
    "content-type": 'multipart/mixed; boundary="b"',
    text: `--b\nContent-Type: text/plain\n\nSee you.\n--b\nContent-Type: text/calendar\n\n${ics}\n--b--`,
  };
}

const review = ["DTSTART:20270106T160000Z", "DTEND:20270106T170000Z", "LOCATION:Room 1"];
const status = [`DTSTART;${EASTERN}:20261006T100000`, "DURATION:PT30M", "RRULE:FREQ=WEEKLY;BYDAY=TU"];
const MAILS = [
  invitation("review first", "2026-12-01", review),
  invitation("review moved", "2026-12-11", [
    "SEQUENCE:1",
    "DTSTART:20270112T200000Z",
    "DTEND:20270112T210000Z",
    "LOCATION:Room 2",
    "ORGANIZER;CN=Ann Lee:mailto:ann@corp.example",
  ]),
  invitation("review forwarded", "2026-12-12", review),
  invitation("review countered", "2026-12-13", ["SEQUENCE:1", "DTSTART:20270113T200000Z"], "COUNTER"),
  invitation("tour first", "2026-12-02", ["DTSTART;TZID=America/Chicago:20261221T090000"]),
  invitation("tour off", "2026-12-10", ["SEQUENCE:1"], "CANCEL"),
  invitation("status first", "2026-10-02", status),
  invitation("status moved", "2026-11-13", [
    "SEQUENCE:1",
    `DTSTART;${EASTERN}:20261118T110000`,
    "DURATION:PT30M",
    "RRULE:FREQ=WEEKLY;UNTIL=20270113T160000Z;BYDAY=WE",
    "EXDATE:20261230T160000Z",
  ]),
  invitation("status skipped", "2026-12-14", ["SEQUENCE:2", `RECURRENCE-ID;${EASTERN}:20261223T110000`], "CANCEL"),
  invitation("status once", "2026-12-15", [
    "SEQUENCE:2",
    "RECURRENCE-ID:20270106T160000Z",
    `DTSTART;${EASTERN}:20270107T150000`,
  ]),
  invitation("fair days", "2026-12-01", ["DTSTART;VALUE=DATE:20270203", "DTEND;VALUE=DATE:20270205"]),
  invitation("class first", "2027-03-01", [
    "DTSTART;TZID=Customized Time Zone:20270322T090000",
    "RRULE:FREQ=WEEKLY;COUNT=4",
  ]),
  invitation("class off", "2027-04-01", ["SEQUENCE:1"], "CANCEL"),
  invitation("drill first", "2027-05-01", ["DTSTART:20270503T090000Z", "RRULE:FREQ=DAILY;COUNT=4"]),
  invitation("drill later", "2027-05-02", [
    "RECURRENCE-ID;RANGE=THISANDFUTURE:20270505T090000Z",
    "DTSTART:20270505T110000Z",
  ]),
  invitation("lunch yes", "2027-06-01", ["ATTENDEE;PARTSTAT=ACCEPTED:mailto:o@x", "DTSTART:20270607T120000"], "REPLY"),
  invitation("party no", "2027-06-01", ["ATTENDEE;PARTSTAT=DECLINED:mailto:o@x", "DTSTART:20270608T120000Z"], "REPLY"),
  invitation("never ever", "2027-07-01", ["DTSTART:20270705T090000Z", "RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"]),
  invitation("always on", "2027-07-01", ["DTSTART:20270706T090000Z", "RRULE:FREQ=SECONDLY"]),
  invitation("damaged one", "2027-07-01", ["DTSTART:soon"]),
];

let box;
beforeAll(async () => {
  box = await archiveWith({ owen: MAILS, other: [invitation("review off", "2026-12-20", ["SEQUENCE:9"], "CANCEL")] });
});

async function agenda(from, to, { zone = "UTC", asOf } = {}) {
  const [start, end] = [from, to].map((day) => DateTime.fromISO(day, { zone }).toMillis());
  const events = await eventsBetween(box.db, box.asker({ mailbox: "owen", asOf }).scope, { start, end }, zone);
  const timeOf = ({ start }) => DateTime.fromMillis(start, { zone }).toFormat("MM-dd HH:mm");
  return events.map((event) => `${timeOf(event)} ${event.title}${event.cancelled ? " cancelled" : ""}`.trim());
}

async function lines(subject, asOf, zone = CHICAGO, mailbox = "owen") {
  const row = await box.db.selectFrom("messages").selectAll().where("subject", "=", subject).executeTakeFirstOrThrow();
  return eventLinesOf(box.db, box.asker({ mailbox, asOf, zone }), { id: row.id, mailboxId: row.mailbox_id });
}

test("the calendar has the latest version of each event and each occurrence of a series", async () => {
  expect(await agenda("2026-12-21", "2027-02-01", { zone: CHICAGO })).toEqual([
    "12-21 09:00 tour cancelled",
    "12-23 10:00 status cancelled",
    "01-07 14:00 status",
    "01-12 14:00 review",
    "01-13 10:00 status",
  ]);
});

test("later mail, and mail outside the scope, changes nothing", async () => {
  expect(await agenda("2027-01-06", "2027-01-07", { asOf: "2026-12-05" })).toEqual([
    "01-06 16:00 review",
    "01-06 16:00 status",
  ]);
  expect(await lines("review moved", "2026-12-25", CHICAGO, "other")).toEqual([]);
});

test("a series keeps the organiser's time when the clocks change, and its past when it is moved or cancelled", async () => {
  expect(await agenda("2026-10-20", "2026-11-19", { zone: "Europe/London" })).toEqual([
    "10-20 15:00 status",
    "10-27 14:00 status",
    "11-03 15:00 status",
    "11-10 15:00 status",
    "11-18 16:00 status",
  ]);
  expect(await agenda("2027-03-01", "2027-05-01")).toEqual([
    "03-22 08:00 class",
    "03-29 07:00 class",
    "04-05 07:00 class cancelled",
    "04-12 07:00 class cancelled",
  ]);
});

test("a change to one occurrence and all later ones moves them all", async () => {
  expect(await agenda("2027-05-04", "2027-06-01")).toEqual([
    "05-04 09:00 drill",
    "05-05 11:00 drill",
    "05-06 11:00 drill",
  ]);
});

test("whole days and times without a zone are the asker's, and an acceptance stands in for its invitation", async () => {
  const [start, end] = ["2027-02-04", "2027-02-05"].map((day) => Date.parse(day));
  const [fair] = await eventsBetween(box.db, box.asker({ mailbox: "owen" }).scope, { start, end }, CHICAGO);
  expect(formatWhen(fair, CHICAGO)).toBe("Wednesday 3 February 2027 to Thursday 4 February 2027, all day");
  expect(await agenda("2027-06-01", "2027-07-01", { zone: "Asia/Tokyo" })).toEqual(["06-07 12:00"]);
});

test("a rule that never ends or never matches gives its first occurrence, and a damaged event none", async () => {
  expect(await agenda("2027-07-01", "2127-01-01")).toEqual(["07-05 09:00 never", "07-06 09:00 always"]);
  expect(await lines("damaged one", "2027-08-01")).toEqual([]);
});

test("a mail's event is told as it stands, in the asker's zone", async () => {
  expect(await lines("review first", "2026-12-18")).toEqual([
    "Event: review",
    "Status: changed since this mail by a mail of Friday 11 December 2026; what follows is current",
    "When: Tuesday 12 January 2027, 14:00 (2 PM) to 15:00 in America/Chicago",
    "Where: Room 2",
    "Organiser: Ann Lee <ann@corp.example>",
  ]);
  expect(await lines("tour first", "2026-12-18")).toContain("Status: cancelled by a mail of Thursday 10 December 2026");
});

test("a series is told by its next occurrence that takes place", async () => {
  expect(await lines("status moved", "2026-12-18", "Europe/London")).toEqual([
    "Event: status",
    "Next: Thursday 7 January 2027, 20:00 (8 PM) in Europe/London; Thursday 15:00 in America/New_York",
    "Cancelled dates: Wednesday 23 December 2026",
    "Repeats: every week on Wednesday, from Wednesday 18 November 2026, until Wednesday 13 January 2027",
  ]);
});
