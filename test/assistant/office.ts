import { tendAssistant } from "../../assistant/chores.ts";
import { SERVICE_TOKEN, startApi } from "../support/api.ts";
import { eml, folderWith } from "../support/files.ts";

export const HOUR_MS = 3_600_000;
export const hoursAgo = (hours) => new Date(Date.now() - hours * HOUR_MS).toISOString();
export const GREG = "Greg Wu <greg@acme.example>";
export const OWEN = "Owen Hart <owen@corp.example>";

export const withFiles = (text, files) => ({
  "content-type": 'multipart/mixed; boundary="b"',
  text: [
    `--b\nContent-Type: text/plain\n\n${text}`,
    ...Object.entries(files).map(
      ([name, content]) =>
        `--b\nContent-Type: text/plain\nContent-Disposition: attachment; filename="${name}"\n\n${content}`,
    ),
    "--b--",
  ].join("\n"),
});

/** The API of `startApi`, with mail that arrives, a worker and a bot. */
export async function startOffice() {
  const api = await startApi();
  const { db } = api;
  const asBot = (who, method, path, body = undefined) =>
    api.call(SERVICE_TOKEN, method, path, body, { "postbag-acting-for": who });

  async function arrive(mails, mailbox = "owen") {
    const files = mails.map((mail, at) => [`${at}.eml`, eml({ date: hoursAgo(0), from: GREG, ...mail })]);
    await api.store(folderWith(Object.fromEntries(files)), mailbox);
  }
  /** Runs the worker as if it were `now`, and takes the jobs that it has queued. */
  async function jobsAt(now = Date.now() + 60_000, platform = "slack") {
    while (await tendAssistant(db, now));
    const { jobs } = (await asBot("", "POST", "/v1/bot/jobs/take", { platform, working: [] })).body;
    for (const { key } of jobs) await asBot("", "DELETE", `/v1/bot/jobs/${key}`);
    return jobs.map(({ payload }) => payload);
  }
  const fetchDelivery = ({ id, recipient }) => asBot(recipient, "GET", `/v1/me/deliveries/${id}?summary=false`);
  /** What the bot would send, as each recipient with what they get. */
  async function delivered(now = undefined) {
    const sent = [];
    for (const job of (await jobsAt(now)).filter(({ kind }) => kind === "delivery")) {
      const { status, body } = await fetchDelivery(job);
      if (status === 200) sent.push({ to: job.recipient, ...body });
    }
    return sent;
  }
  return { ...api, asBot, arrive, jobsAt, fetchDelivery, delivered };
}

export const subjectsOf = ({ mails }) => mails.map(({ subject }) => subject);
