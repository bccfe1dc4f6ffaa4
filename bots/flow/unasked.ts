// Direct messages that nobody has just asked for. Each is sent once, also if a bot dies while it posts.
import type { JobOf, Work } from "./jobs.ts";

export async function sendUnasked({ key, platform, signal, save }: Work, job: JobOf<"alert">): Promise<void> {
  const sender = await platform.find(job.recipient, signal);
  if (!sender || (job.isPosting && (await platform.hasShown?.(sender.account, key)))) return;
  await save({ ...job, isPosting: true });
  signal.throwIfAborted();
  await platform.show({ account: sender.account }, { text: job.text }, { key });
}
