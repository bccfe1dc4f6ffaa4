import type { Command } from "@commander-js/extra-typings";
import { packagePath } from "../../core/package.ts";
import { planImport } from "../../indexer/ingest/imports/plan.ts";
import { mailboxIdOf } from "../../indexer/mailboxes.ts";
import type { Context } from "../context.ts";
import { reportText } from "../follow-import.ts";
import { print, printable } from "../output.ts";
import { answer } from "./ask.ts";
import { noMailIn, runImport } from "./import.ts";
import { bringUp } from "./stack.ts";

const SAMPLE = {
  path: "bench/modern/warehouse.mbox",
  mailbox: "sample",
  question: "How much did LiftPro quote for the second reach truck?",
};

/** For someone's own mail there is no prepared question, so one is made from a recent subject. */
async function questionAbout({ db }: Context, mailbox: string): Promise<string> {
  const newest = await db
    .selectFrom("messages")
    .select("topic")
    .where("mailbox_id", "=", await mailboxIdOf(db, mailbox))
    .where("topic", "like", "% %")
    .orderBy("date", "desc")
    .executeTakeFirst();
  return newest ? `Who wrote about "${newest.topic.slice(0, 100)}"?` : "Who sent the latest mail?";
}

const shellWord = (text: string): string => (/^[\w.@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

const nextSteps = (mailbox: string): string => `
Next:
  npx postbag ask "your question" --mailbox ${shellWord(mailbox)}
  npx postbag import PATH --mailbox NAME    add mail: .pst, mbox, .eml, or a folder or .zip of them
  npx postbag status                        the API's address, and what is running
  npx postbag down                          stop everything
To ask from Slack, see ${packagePath("docs/slack.md")}`;

async function runDemo(
  context: Context,
  path: string | undefined,
  options: { question?: string; json?: boolean },
): Promise<undefined> {
  const plan = await (path ? planImport(path, {}) : planImport(packagePath(SAMPLE.path), { mailbox: SAMPLE.mailbox }));
  await bringUp(context);
  const report = await runImport(context, plan);
  const [mailbox] = report.mailboxes;
  if (!mailbox) throw noMailIn(path ?? SAMPLE.path);

  const question = options.question ?? (path ? await questionAbout(context, mailbox) : SAMPLE.question);
  const say = (text: string): void => (options.json ? context.progress.note(text) : console.log(printable(text)));
  say(`${reportText(report)}\n\n> ${question}\n`);
  print(options, await answer(context, question, { mailbox }));
  say(nextSteps(mailbox));
}

export const demo = (command: Command): void =>
  command.argument("[path]").option("--question <text>", "the question to ask").run(runDemo);
