// Does one job, whatever the platform, and tells the person if it fails.
import { NoAnswer, PostbagError } from "../../core/errors.ts";
import { ApiDown } from "../api/connection.ts";
import { PersonApi } from "../api/person.ts";
import { type Platform, Unreachable } from "../platform.ts";
import { watchRun } from "./admin-commands.ts";
import { react, takeForm } from "./answers.ts";
import { quotesOf } from "./cards.ts";
import type { JobContext } from "./context.ts";
import { hear, press } from "./dispatch.ts";
import type { Job, PersonJob, Work } from "./jobs.ts";
import { sendUnasked } from "./unasked.ts";
import { welcomeOnce } from "./welcome.ts";

/** Nothing goes to a channel that outsiders can read, not even a reply that only the asker would see. */
export async function privateOrigin(platform: Platform, { origin }: PersonJob): Promise<PersonJob["origin"]> {
  const { account, channel, direct, token, source } = origin;
  if (!channel || direct || (await platform.isInternal(channel))) return origin;
  return { account, ...(token && platform.needsTokenReply && { token, source }) };
}

async function act(context: JobContext, job: PersonJob): Promise<unknown> {
  switch (job.kind) {
    case "message":
      return hear(context, job.text);
    case "welcome":
      return welcomeOnce(context);
    case "hint":
      return context.show({ text: job.text });
    case "press":
      return press(context, job.action);
    case "reaction":
      return react(context, job);
    case "form":
      return takeForm(context, job);
    case "watch":
      return watchRun(context, job.run);
  }
}

async function serve(work: Work, job: PersonJob): Promise<void> {
  const { key, platform, address, log, save } = work;
  const origin = await privateOrigin(platform, job);
  let { posted } = job;
  const show: JobContext["show"] = async (card) => {
    const before = JSON.stringify(posted);
    posted = await platform.show(origin, card, { key, posted });
    // Whoever takes the job over edits this reply, so that the person still gets only one.
    if (JSON.stringify(posted) !== before) await save({ ...job, posted }).catch(() => undefined);
    return posted;
  };
  const replace: JobContext["replace"] = async (card) => (await platform.replace(origin, card)) || show(card);
  try {
    const sender = await platform.identify(origin.account);
    await act({ ...work, origin, sender, show, replace, api: new PersonApi(address, platform.name, sender) }, job);
  } catch (error) {
    const willPass = error instanceof ApiDown || !(error instanceof PostbagError);
    if (error instanceof Unreachable || work.signal.aborted || (willPass && job.kind === "watch")) throw error;
    // The platform may only have been busy, so the person is told only if the retry fails too.
    if (!(error instanceof PostbagError) && !work.isRetry) throw error;
    // A reaction may be on someone else's answer, from someone who has never spoken to the bot.
    if (job.kind === "reaction" && error instanceof PostbagError && ["forbidden", "not_found"].includes(error.code))
      return;
    if (!(error instanceof PostbagError)) log.error({ cause: (error as Error).message }, "job failed");
    const text =
      error instanceof PostbagError
        ? error.message
        : "Something went wrong. An admin can find the cause in the bot's log.";
    const closest = error instanceof NoAnswer ? error.sources : [];
    await show({ text: closest.length ? `${text} Closest to your question:` : text, quotes: quotesOf(closest) });
    if (error instanceof ApiDown) throw error;
  }
}

/** Does a job, and throws only if it is worth trying again. */
export async function carryOut(work: Work, job: Job): Promise<void> {
  try {
    await ("origin" in job ? serve(work, job) : sendUnasked(work, job));
  } catch (error) {
    const isFinal = error instanceof Unreachable || (error instanceof PostbagError && error.code === "forbidden");
    if (!isFinal) throw error;
    work.log.warn({ cause: error.message }, "person not reached");
  }
}
