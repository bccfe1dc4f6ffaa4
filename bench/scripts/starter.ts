// Trains the starter adapter with two runs of `postbag train`, and writes it to starter/ after each. That takes about two and a half hours
// of one core. The work is kept in FOLDER, so the same command goes on after an interruption. Give the new weights a new NAME.
// Usage: npm run bench -- starter MAILDIR FOLDER NAME
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { loadCalibration } from "../../agent/confidence.ts";
import { terminalProgress } from "../../cli/output.ts";
import { openDatabase } from "../../core/database.ts";
import { packagePath } from "../../core/package.ts";
import { readSettings } from "../../core/settings.ts";
import { ensureEnvironment, TRAINING } from "../../deploy/local/programs.ts";
import { loadPrompt } from "../../models/prompts.ts";
import { STARTER, STARTER_FOLDER } from "../../models/starter.ts";
import { readLines } from "./grading.ts";
import { inHome, MODERN_OWNERS, modernMail, run } from "./home.ts";

const questionsOf = (...sets) => sets.flatMap((set) => readLines(packagePath(`bench/${set}.jsonl`)));
const FACTS = questionsOf("enron/train", "enron/train-2");
const OTHERS = questionsOf("enron/work-train", "modern/agency", "modern/warehouse");
const MORE_MODERN = questionsOf("modern/agency-2", "modern/warehouse-2");
/** The first run holds these mailboxes out, so their questions are new to the second. */
const FIRST_SPLITS = { "allen-p": "test", "beck-s": "test", "whalley-g": "validation", "fossum-d": "validation" };
/** From mailboxes that neither run trains on. On mail that it has seen, an adapter is right more often than it will be in use. */
const CALIBRATION = [
  ...FACTS.filter(({ mailbox }) => mailbox === "fossum-d").slice(0, 80),
  ...questionsOf("modern/clinic"),
];

const RUNS = [
  {
    questions: [...FACTS, ...OTHERS],
    splits: FIRST_SPLITS,
    options: ["--from", "base"],
    values: { sftMaxSteps: 146, validationQuestions: 100 },
  },
  {
    questions: [...FACTS.filter(({ mailbox }) => mailbox in FIRST_SPLITS), ...OTHERS, ...MORE_MODERN],
    splits: { "fossum-d": "validation" },
    options: [],
    values: { sftMaxSteps: 145, sftLearningRate: 6e-4, validationQuestions: 120 },
  },
];
/** Embedding the Enron mailboxes would take another hour. */
const SETTINGS = { POSTBAG_MODEL: STARTER.baseModel, POSTBAG_EMBEDDER: "off", POSTBAG_DEADLINE_SECONDS: "1200" };

const [maildir, folder, name] = process.argv.slice(2);
if (!name) throw new Error("Name the Enron corpus's maildir, a folder to work in, and the adapter, such as starter-3.");

const writeQuestions = (home, file, questions) =>
  writeFileSync(join(home, file), questions.map((question) => JSON.stringify(question)).join("\n"));

function importMail(postbag, mailbox) {
  const mail = MODERN_OWNERS[mailbox] ? modernMail(mailbox) : [resolve(maildir, mailbox)];
  return postbag("import", ...mail, "--mailbox", mailbox);
}

async function importAll(home, postbag, { questions, splits }) {
  for (const mailbox of new Set(questions.map(({ mailbox }) => mailbox))) {
    await importMail(postbag, mailbox);
    await postbag("mailboxes", "opt-in", mailbox);
  }
  const db = await openDatabase(home);
  for (const { id, name } of await db.selectFrom("mailboxes").select(["id", "name"]).execute()) {
    const split = MODERN_OWNERS[name] ? "threads" : (splits[name] ?? "train");
    await db.updateTable("training_mailboxes").set({ split }).where("mailbox_id", "=", id).execute();
  }
  await db.destroy();
  writeQuestions(home, "golden.jsonl", questions);
  await postbag("golden", "import", "golden.jsonl");
}

async function writeStarter(home, { adapter, provenance: { baseModel, promptVersion } }, name) {
  const db = await openDatabase(home);
  const prompt = await loadPrompt(db, promptVersion);
  const calibration = await loadCalibration(db, { model: adapter, promptVersion });
  await db.destroy();
  const [from, to] = [(file) => join(home, "adapters", adapter, file), (file) => join(STARTER_FOLDER, file)];
  const writeJson = (file, value) => writeFileSync(to(file), `${JSON.stringify(value, null, 2)}\n`);
  for (const file of ["adapter.gguf", "adapter_model.safetensors"]) copyFileSync(from(file), to(file));
  // PEFT records the folder that the base model was read from.
  const config = JSON.parse(readFileSync(from("adapter_config.json"), "utf8"));
  writeJson("adapter_config.json", { ...config, base_model_name_or_path: baseModel });
  writeJson("starter.json", { name, baseModel, createdAt: new Date().toISOString(), prompt, calibration });
}

/** The second run alone was no better on validation than the first, and the mean of the two was. Returns that adapter's name. */
async function averageWithStart(home, postbag, { adapter, provenance }) {
  const mean = "run-1-sft";
  const bin = await ensureEnvironment(readSettings(process.env, home).POSTBAG_CACHE, TRAINING, terminalProgress);
  const folders = [provenance.from, adapter, mean].map((name) => join(home, "adapters", name));
  await run(join(bin, "python"), [packagePath("bench/scripts/average_adapters.py"), ...folders]);

  await importMail(postbag, "clinic");
  writeQuestions(home, "calibration.jsonl", CALIBRATION);
  await postbag("eval", "calibration.jsonl", "--model", mean, "--calibrate", "--out", "mean.jsonl");
  return mean;
}

async function train(home, postbag, plan) {
  const shown = () => postbag("runs", "show", "1", "--json").then(JSON.parse, () => undefined);
  const earlier = await shown();
  if (!earlier) {
    await importAll(home, postbag, plan);
    const values = Object.entries({ ...plan.values, gateQuestions: 16 }).flatMap((value) => ["--set", value.join("=")]);
    await postbag("train", "--preset", "cpu", "--seed", "1", "--steps", "0", ...plan.options, ...values);
  } else if (earlier.state !== "done") await postbag("runs", "resume");
  const done = await shown();
  console.log(done.outcome);
  if (plan === RUNS[0]) return writeStarter(home, done, `${name}-first-run`);
  return writeStarter(home, { ...done, adapter: await averageWithStart(home, postbag, done) }, name);
}

// Each run has a home of its own, and the second goes on from what the first has written to starter/.
const homeOf = (place) => resolve(folder, `run-${place + 1}`);
for (const [place, plan] of RUNS.entries()) {
  if (existsSync(homeOf(place + 1))) continue;
  mkdirSync(homeOf(place), { recursive: true });
  await inHome((home, postbag) => train(home, postbag, plan), { settings: SETTINGS, kept: homeOf(place) });
}
