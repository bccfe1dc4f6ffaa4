// The check before a run: what it has, what it lacks and about how long it will take. It changes nothing.
import type { Database } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { type NextRun, VOTE_USES, type VoteUse } from "../../core/next-run.ts";
import type { Settings } from "../../core/settings.ts";
import type { RunRequest } from "../../core/training-schemas.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { BASE, servableAdapter } from "../../models/registry.ts";
import type { Models } from "../../models/serving.ts";
import { configOf, type TrainingConfig } from "../config.ts";
import { NONE_OPTED_IN, untaughtMail } from "../evaluation/golden/generate.ts";
import type { Teacher } from "../evaluation/golden/teacher.ts";
import { isCalibrated, requireCalibrated } from "../evaluation/judge/calibration.ts";
import type { JudgeModel } from "../evaluation/judge/models.ts";
import { findChatJudge, requireTeacher } from "../evaluation/roles.ts";
import type { TrainingExample } from "../example.ts";
import { HELD_OUT_SHARE } from "../splits.ts";
import { examplesOf, type Questions, usesOfVotes } from "../training-set.ts";
import { isValidated, scheduleFor } from "./schedule.ts";
import type { Plan } from "./store.ts";

/** Not every mail gives a question that passes the filters. */
const MAILS_PER_QUESTION = 2;
/** Chance decides how many of the teacher's questions are held out, so it writes more than would do on average. */
const HELD_OUT_MARGIN = 2;
const TRAIN_SHARE = 1 - 2 * HELD_OUT_SHARE;

/** Rough times on two cores, or for `qwen-14b` on one H100. A rollout has its share of the gradient. */
const ON_CPU = { answer: 1.4, sftExample: 1.7, rollout: 2, writtenQuestion: 30 };
const SECONDS = {
  smoke: ON_CPU,
  cpu: ON_CPU,
  "qwen-14b": { answer: 0.1, sftExample: 0.7, rollout: 0.4, writtenQuestion: 2 },
};

export const NO_GPU =
  "This preset needs a GPU, and the trainer has none. Use the cpu preset, or set TRAIN_PYTHON to a Python whose PyTorch sees one.";

interface Install {
  db: Database;
  settings: Settings;
  models: Models;
}

interface Means extends Install {
  judge: Pick<JudgeModel, "name" | "chat">;
  /** Left out once no more questions are to be written. */
  connectTeacher?: () => Promise<Teacher>;
}

type Counts = Record<keyof Questions, number>;

export interface RunCheck extends Pick<NextRun, "mailboxes" | "toWrite" | "seconds" | "lacks"> {
  questions: Questions;
  needsJudge: boolean;
}

const ranks = ({ chat }: Pick<JudgeModel, "chat">, { steps }: TrainingConfig): boolean => !!chat && steps !== 0;

async function questionsFor({ db, settings, judge }: Means, config: TrainingConfig): Promise<Questions> {
  const share = settings.POSTBAG_MAX_PERSON_SHARE;
  return {
    train: await examplesOf(db, "train", share, ranks(judge, config)),
    validation: (await examplesOf(db, "validation", share, false)).slice(0, config.validationQuestions),
    test: (await examplesOf(db, "test", share, false)).slice(0, config.gateQuestions),
  };
}

/** With fewer test questions, the gate's sign test fails even if the new model wins them all. A run may ask for fewer. */
const fewestFor = ({ gatePValue, gateQuestions }: TrainingConfig): Counts => ({
  train: 1,
  validation: 1,
  test: Math.max(1, Math.min(gateQuestions, Math.ceil(-Math.log2(gatePValue)))),
});

/** How many questions the teacher would have to write, if there were mail enough. */
function questionsWanted({ train, validation, test }: Questions, config: TrainingConfig): number {
  if (!config.minQuestions) return 0;
  const fewest = fewestFor(config);
  const heldOut = Math.max(fewest.validation - validation.length, fewest.test - test.length);
  const forTraining = (config.minQuestions - train.length) / TRAIN_SHARE;
  return Math.ceil(Math.max(0, forTraining, (HELD_OUT_MARGIN * heldOut) / HELD_OUT_SHARE));
}

function shortages(questions: Questions, toWrite: number, config: TrainingConfig): string[] {
  const fewest = fewestFor(config);
  const splits = ["train", "validation", "test"] as const;
  const expected = (split: keyof Counts): number =>
    questions[split].length + toWrite * (split === "train" ? TRAIN_SHARE : HELD_OUT_SHARE);
  if (splits.every((split) => expected(split) >= fewest[split])) return [];
  const listed = (count: (split: keyof Counts) => number) =>
    new Intl.ListFormat("en-GB").format(splits.map((split) => `${count(split)}`));
  const [has, needs] = [listed((split) => questions[split].length), listed((split) => fewest[split])];
  return [
    `There are too few questions: the train, validation and test splits have ${has}, and a run needs at least ${needs}. ` +
      `About ${100 * HELD_OUT_SHARE}% of golden questions go to the test.`,
  ];
}

/** SFT is counted wherever it may run, since only the model's accuracy decides that. */
function secondsFor({ preset, config }: Pick<Plan, "preset" | "config">, questions: Questions, toWrite: number) {
  const pace = SECONDS[preset];
  const unwritten = Array.from(
    { length: TRAIN_SHARE * toWrite },
    (_, at) => ({ id: `${at}`, expected: {} }) as TrainingExample,
  );
  const schedule = scheduleFor(config, [...questions.train, ...unwritten], { name: BASE, accuracy: 0 });
  const { sft = 0, grpo = 0 } = schedule.stepsByMethod;
  const steps = Array.from({ length: schedule.steps }, (_, at) => at + 1);
  const validations = 1 + steps.filter((step) => isValidated(step, schedule, config)).length;
  const heldOut = HELD_OUT_SHARE * toWrite;
  // At the gate, two models answer every test question.
  const answers = validations * (questions.validation.length + heldOut) + 2 * (questions.test.length + heldOut);
  return Math.round(
    toWrite * pace.writtenQuestion +
      sft * config.sftBatch * pace.sftExample +
      grpo * config.groups * config.groupSize * pace.rollout +
      answers * pace.answer,
  );
}

/** The error that `work` is refused with, if it is. */
const refusalOf = (work: Promise<unknown> | undefined): Promise<PostbagError | undefined> =>
  Promise.resolve(work).then(
    () => undefined,
    (error) => (error instanceof PostbagError ? error : Promise.reject(error)),
  );

/** A judge that has not been calibrated yet lacks nothing, since the run does that. */
async function judgeLacks({ db, settings, judge }: Means): Promise<string[]> {
  const refusal =
    (await isCalibrated(db, judge.name)) && (await refusalOf(requireCalibrated({ db, reader: judge }, settings)));
  return refusal ? [refusal.message] : [];
}

/** The part of the check that a run repeats when it begins, with its own judge and teacher. */
export async function checkRun(means: Means, plan: Pick<Plan, "preset" | "config">): Promise<RunCheck> {
  const { db, settings, connectTeacher } = means;
  const { config } = plan;
  const mailboxIds = (await listMailboxes(db)).flatMap(({ id, optedIn }) => (optedIn ? [id] : []));
  const questions = await questionsFor(means, config);
  const wanted = connectTeacher && mailboxIds.length ? questionsWanted(questions, config) : 0;
  const noTeacher = wanted ? await refusalOf(connectTeacher?.()) : undefined;
  const untaught = untaughtMail(db, mailboxIds).select("id");
  const mails = wanted && !noTeacher ? await untaught.limit(MAILS_PER_QUESTION * wanted).execute() : [];
  const toWrite = Math.floor(mails.length / MAILS_PER_QUESTION);
  const examples = Object.values(questions).flat();
  const needsJudge = toWrite > 0 || examples.some(({ must, expected }) => !must && expected?.answer !== null);

  const short = shortages(questions, toWrite, config);
  const cure = wanted
    ? "The opted-in mail is too little for the teacher to write the rest. Opt more mailboxes in, or write or import golden questions."
    : "Add golden questions: write or import them, or have the teacher generate them.";
  // A base model that is too small to teach is no obstacle where the questions at hand will do.
  const needsMore = short.length > 0 || (noTeacher && noTeacher.code !== "invalid");
  const lacks = [
    // The Python that Postbag installs by itself is for the CPU.
    ...(config.needsGpu && !settings.TRAIN_PYTHON ? [NO_GPU] : []),
    ...(mailboxIds.length ? [...short, ...(needsMore ? [noTeacher?.message ?? cure] : [])] : [NONE_OPTED_IN]),
    ...(needsJudge ? await judgeLacks(means) : []),
  ];
  const seconds = secondsFor(plan, questions, toWrite);
  return { mailboxes: mailboxIds.length, questions, toWrite, needsJudge, seconds, lacks };
}

export function refuseIfLacking({ lacks }: Pick<NextRun, "lacks">): void {
  if (lacks.length) throw new PostbagError("invalid", lacks.join(" "));
}

/** What a run with the standard preset does with each vote, by the id of its episode. While the judge is down, it is taken to rank. */
export async function voteUses({ db, settings, models }: Install): Promise<Map<string, VoteUse>> {
  const config = configOf(settings.TRAIN_PRESET, {});
  const canRank = await findChatJudge(settings, async () => models).then(
    (chat) => ranks({ chat }, config),
    () => true,
  );
  return usesOfVotes(db, settings.POSTBAG_MAX_PERSON_SHARE, canRank);
}

/** Throws unless the model server takes adapters and has the one that the run goes on from. */
export async function requireTrainable(models: Models, from: string | undefined): Promise<void> {
  await models.host.bytesPerWeight();
  if (from !== undefined && from !== BASE) servableAdapter(await models.registry(), from);
}

export async function nextRun(install: Install, request: RunRequest = {}): Promise<NextRun> {
  const { db, settings, models } = install;
  const preset = request.preset ?? settings.TRAIN_PRESET;
  const config = configOf(preset, request);
  const finding = findChatJudge(settings, async () => models);
  const down = (await refusalOf(finding)) ?? (await refusalOf(requireTrainable(models, request.from)));
  const chat = await finding.catch(() => undefined);
  const judge = { name: chat?.name ?? settings.JUDGE_ENTAILMENT_MODEL, chat };
  const connectTeacher = () => requireTeacher(settings, async () => models);
  const means = { ...install, judge, connectTeacher };
  const { questions, needsJudge, lacks, ...check } = await checkRun(means, { preset, config });

  const tasks = questions.train.filter(({ vote }) => vote).length;
  const uses = [...(await usesOfVotes(db, settings.POSTBAG_MAX_PERSON_SHARE, ranks(judge, config))).values()];
  const unusedVotes = Object.entries(VOTE_USES)
    .filter(([use]) => use !== "train" && use !== "validation")
    .map(([use, reason]) => ({ reason, votes: uses.filter((each) => each === use).length }))
    .filter(({ votes }) => votes);
  return {
    ...check,
    preset,
    golden: questions.train.length - tasks,
    tasks,
    validation: questions.validation.length,
    test: questions.test.length,
    judge: needsJudge ? judge.name : null,
    unusedVotes,
    lacks: [...new Set([...(down ? [down.message] : []), ...lacks])],
  };
}

/** The check, for a run that is about to be queued. Throws if it cannot succeed. */
export async function requireReady(install: Install, request: RunRequest): Promise<NextRun> {
  const next = await nextRun(install, request);
  refuseIfLacking(next);
  return next;
}
