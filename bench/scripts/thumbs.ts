// Fills POSTBAG_HOME with simulated votes, so that a run can learn from thumbs alone. The live model answers questions
// from the training mailboxes, and a script votes by `must`. The other mailboxes' questions become golden questions,
// for validation and the gate only. Running it again goes on where it stopped.
// Usage: npm run bench -- thumbs QUESTIONS [VOTES]
import { addUser, userByEmail } from "../../accounts/users.ts";
import { saveEpisode } from "../../agent/episodes.ts";
import { limitsOf } from "../../agent/limits.ts";
import { runEpisode } from "../../agent/loop.ts";
import { openArchive } from "../../cli/archive.ts";
import { openContext, openModel } from "../../cli/context.ts";
import { terminalProgress } from "../../cli/output.ts";
import { transact } from "../../core/database.ts";
import { readSettings } from "../../core/settings.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { setConsent } from "../../trainer/consent.ts";
import { pose } from "../../trainer/evaluation/evaluate.ts";
import { importGolden, listGolden } from "../../trainer/evaluation/golden/store.ts";
import { grade } from "../../trainer/evaluation/metrics.ts";
import { readQuestions } from "../../trainer/evaluation/questions.ts";
import { checkCorrections, deriveTask } from "../../trainer/feedback/tasks.ts";
import { castVote } from "../../trainer/feedback/votes.ts";
import { assignSplits } from "../../trainer/splits.ts";
import { hashToUnit } from "../../trainer/statistics.ts";

const [WRONG_VOTES, CORRECTED] = [1 / 10, 1 / 3];
/** Enough people that nobody's votes are cut down by POSTBAG_MAX_PERSON_SHARE. */
const VOTERS = 20;
const [path, wanted = "600"] = process.argv.slice(2);

function voteOn(question, delivered) {
  const isMistaken = hashToUnit(`mistaken ${question.id}`) < WRONG_VOTES;
  if ((grade(question, delivered) === "right") !== isMistaken) return { vote: "up" };
  const correction = isMistaken ? question.wrong : question.answer;
  return { vote: "down", correction: (hashToUnit(`corrected ${question.id}`) < CORRECTED && correction) || undefined };
}

async function voter(db, place) {
  const email = `voter-${place % VOTERS}@thumbs.example`;
  if (!(await userByEmail(db, email))) await addUser(db, { email });
  return (await userByEmail(db, email)).id;
}

const context = await openContext(readSettings(process.env, process.cwd()), terminalProgress);
const { db, settings } = context;
if ((await listGolden(db, { split: "train" })).length)
  throw new Error("This home has golden questions to train on, so a run would not learn from votes alone.");

const questions = readQuestions(path);
for (const mailbox of new Set(questions.map(({ mailbox }) => mailbox))) await setConsent(db, mailbox, true);
await assignSplits(db, []);
const splits = new Map((await listMailboxes(db)).map(({ name, split }) => [name, split]));
const inSplits = (...names) => questions.filter(({ mailbox }) => names.includes(splits.get(mailbox)));
if (!inSplits("test").length) throw new Error("The questions must come from five mailboxes or more.");
await importGolden(db, inSplits("validation", "test"));

// A vote's task finds the turns before a follow-up by their stored episodes, which these questions do not have.
const gradable = inSplits("train").filter(({ must, answer, history }) => (must || answer === null) && !history);
const asked = await pose(
  db,
  gradable.sort((a, b) => hashToUnit(`${a.id}`) - hashToUnit(`${b.id}`)).slice(0, Number(wanted)),
);
const agent = { archive: await openArchive(context), model: await openModel(context), limits: limitsOf(settings) };
const earlier = (await db.selectFrom("votes").select("episode_id").execute()).length;
const bar = terminalProgress.start("Votes", asked.length);
for (const [place, question] of [...asked.entries()].slice(earlier)) {
  const episode = await runEpisode(agent, { question: question.question, asker: question.asker });
  const userId = await voter(db, place);
  await saveEpisode(db, episode, userId);
  await castVote(db, { episodeId: episode.id, userId }, voteOn(question, episode.delivered));
  // The trainer may be deriving the same task from the stream.
  await transact(db, (db) => deriveTask(db, episode.id));
  bar.update(place + 1);
}
bar.stop();
await checkCorrections(agent);

const count = db.fn.countAll().as("count");
console.table(await db.selectFrom("votes").select(["vote", count]).groupBy("vote").execute());
console.table(await db.selectFrom("tasks").select(["kind", "state", count]).groupBy(["kind", "state"]).execute());
console.log("Now run: postbag train --set minQuestions=0");
process.exit();
