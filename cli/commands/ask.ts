import { answerOf } from "../../agent/episode.ts";
import { loadPrevious, saveEpisode } from "../../agent/episodes.ts";
import { orClosestMails } from "../../agent/fallback.ts";
import { limitsOf } from "../../agent/limits.ts";
import { runEpisode } from "../../agent/loop.ts";
import { NoAnswer } from "../../core/errors.ts";
import { parse } from "../../core/parse.ts";
import { Question } from "../../core/schemas.ts";
import { openArchive } from "../archive.ts";
import { askerFor, type MailboxOptions } from "../asker.ts";
import { type Context, openModel } from "../context.ts";
import { answerText, print, resultText } from "../output.ts";

export async function ask(
  context: Context,
  text: string,
  options: MailboxOptions & { follows?: string },
): Promise<void> {
  const { db, settings } = context;
  const question = parse(Question, text, "The question");
  const asker = await askerFor(context, options);
  const previous = await loadPrevious(db, options.follows, null);
  const archive = await openArchive(context);
  const episode = await orClosestMails(archive, { question, asker }, async () => {
    const model = await openModel(context);
    return runEpisode({ model, archive, limits: limitsOf(settings) }, { question, asker, previous });
  }).catch((error) => {
    if (error instanceof NoAnswer && error.sources.length)
      context.progress.note(`These mails match best:\n${error.sources.map(resultText).join("\n\n")}\n`);
    throw error;
  });
  await saveEpisode(db, episode, null);
  print(options, answerOf(episode), answerText);
}
