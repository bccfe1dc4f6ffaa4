import { answerOf } from "../../agent/episode.ts";
import { loadEpisode, saveEpisode } from "../../agent/episodes.ts";
import { orClosestMails } from "../../agent/fallback.ts";
import { limitsOf, runEpisode } from "../../agent/loop.ts";
import { NoAnswer } from "../../core/errors.ts";
import { parse } from "../../core/parse.ts";
import { mailAsText, Question } from "../../core/schemas.ts";
import { type Asker, askerOf } from "../../core/scope.ts";
import { IsoDate } from "../../core/time.ts";
import { mailboxIdOf } from "../../indexer/mailboxes.ts";
import { viewMessage } from "../../indexer/reading/view.ts";
import { SearchOptions, searchPage } from "../../indexer/search/page.ts";
import { openArchive } from "../archive.ts";
import { type Context, openModel } from "../context.ts";
import { answerText, print, resultText } from "../output.ts";

interface Options {
  mailbox: string;
  asOf?: string;
  json?: boolean;
}

async function askerFor({ db, settings }: Context, { mailbox, asOf }: Options): Promise<Asker> {
  return askerOf(
    [await mailboxIdOf(db, mailbox)],
    settings.POSTBAG_TIME_ZONE,
    parse(IsoDate.optional(), asOf, "--as-of"),
  );
}

export async function search(context: Context, text: string, options: Options): Promise<void> {
  const [words, filters] = [parse(Question, text, "The search"), parse(SearchOptions, options)];
  const asker = await askerFor(context, options);
  const page = await searchPage(await openArchive(context), asker, words, filters);
  print(options, page, ({ results }) => results.map(resultText).join("\n\n") || "No mail found.");
}

export async function show(context: Context, id: string, options: Options): Promise<void> {
  const message = await viewMessage(context.db, (await askerFor(context, options)).scope, id);
  print(options, message, mailAsText);
}

export async function ask(context: Context, text: string, options: Options & { follows?: string }): Promise<void> {
  const { db, settings } = context;
  const question = parse(Question, text, "The question");
  const asker = await askerFor(context, options);
  const previous = options.follows ? await loadEpisode(db, options.follows, null) : undefined;
  const archive = await openArchive(context);
  const episode = await orClosestMails(archive, { question, asker }, async () =>
    runEpisode({ model: await openModel(context), archive, limits: limitsOf(settings) }, { question, asker, previous }),
  ).catch((error) => {
    if (error instanceof NoAnswer && error.sources.length)
      context.progress.note(`These mails match best:\n${error.sources.map(resultText).join("\n\n")}\n`);
    throw error;
  });
  await saveEpisode(db, episode, null);
  print(options, answerOf(episode), answerText);
}
