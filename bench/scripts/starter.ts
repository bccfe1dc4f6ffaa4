// Trains the starter adapter with `postbag train`, and writes it to starter/. It takes about an hour and a half of one core. The
// work is kept in FOLDER, so the same command goes on after an interruption. Give the new weights a new NAME.
// Usage: npm run bench -- starter MAILDIR FOLDER NAME
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { loadCalibration } from "../../agent/confidence.ts";
import { openDatabase } from "../../core/database.ts";
import { packagePath } from "../../core/package.ts";
import { loadPrompt } from "../../models/prompts.ts";
import { STARTER, STARTER_FOLDER } from "../../models/starter.ts";
import { readLines } from "./grading.ts";
import { inHome, MODERN_OWNERS } from "./home.ts";

const VALUES = { sftMaxSteps: 146, validationQuestions: 100, gateQuestions: 24 };
const TRAIN = ["train", "--preset", "cpu", "--from", "base", "--seed", "1", "--steps", "0"];
/** Embedding the Enron mailboxes would take another hour. */
const SETTINGS = { POSTBAG_MODEL: STARTER.baseModel, POSTBAG_EMBEDDER: "off", POSTBAG_DEADLINE_SECONDS: "1200" };

const [maildir, folder, name] = process.argv.slice(2);
if (!name) throw new Error("Name the Enron corpus's maildir, a folder to work in, and the adapter, such as starter-2.");

/** The modern mailboxes are opted in first, so that their threads are split and neither is held out whole. */
async function importAll(postbag) {
  const modern = ["agency", "warehouse"];
  for (const mailbox of modern) {
    const path = packagePath(`bench/modern/${mailbox}.mbox`);
    await postbag("import", path, "--mailbox", mailbox, "--owner", MODERN_OWNERS[mailbox]);
    await postbag("mailboxes", "opt-in", mailbox);
  }
  for (const mailbox of modern) await postbag("golden", "import", packagePath(`bench/modern/${mailbox}.jsonl`));
  const files = ["train", "train-2", "work-train"].map((set) => packagePath(`bench/enron/${set}.jsonl`));
  for (const mailbox of new Set(files.flatMap(readLines).map((question) => question.mailbox))) {
    await postbag("import", resolve(maildir, mailbox), "--mailbox", mailbox);
    await postbag("mailboxes", "opt-in", mailbox);
  }
  for (const file of files) await postbag("golden", "import", file);
}

async function writeStarter(home, { adapter, provenance: { baseModel, promptVersion } }) {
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

async function train(home, postbag) {
  const firstRun = () => postbag("runs", "show", "1", "--json").then(JSON.parse, () => undefined);
  const earlier = await firstRun();
  if (!earlier) {
    await importAll(postbag);
    await postbag(...TRAIN, ...Object.entries(VALUES).flatMap((value) => ["--set", value.join("=")]));
  } else if (earlier.state !== "done") await postbag("runs", "resume");
  const run = await firstRun();
  console.log(run.outcome);
  await writeStarter(home, run);
}

mkdirSync(folder, { recursive: true });
await inHome(train, { settings: SETTINGS, kept: resolve(folder) });
