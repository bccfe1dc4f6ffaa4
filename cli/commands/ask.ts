import type { Command } from "@commander-js/extra-typings";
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
import { AS_OF } from "../options.ts";
import { answerText, resultText } from "../output.ts";

export async function answer(context: Context, text: string, options: MailboxOptions & { follows?: string }) {
  const { db, settings } = context;
  const question = parse(Question, text, "The question");
  const asker = await askerFor(context, options);
  const previous = await loadPrevious(db, options.follows, null);
  const archive = await openArchive(context, { searchesNow: true });
  const episode = await orClosestMails(archive, { question, asker }, async () => {
    const model = await openModel(context);
    return runEpisode({ model, archive, limits: limitsOf(settings) }, { question, asker, previous });
  }).catch((error) => {
    if (error instanceof NoAnswer && error.sources.length)
      context.progress.note(`These mails match best:\n${error.sources.map(resultText).join("\n\n")}\n`);
    throw error;
  });
  await saveEpisode(db, episode, null);
  const value = answerOf(episode);
  return { value, text: answerText(value) };
}

export const ask = (command: Command): void =>
  command
    .argument("<text>")
    .requiredOption("--mailbox <name>", "the mailbox to look in")
    .addOption(AS_OF)
    .option("--follows <id>", "continue from an earlier answer, by its id in --json")
    .run(answer);
