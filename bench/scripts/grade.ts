// Grades the predictions of `postbag eval`, or of any program that writes its format, and compares them with a baseline's.
// Usage: npm run bench -- grade QUESTIONS PREDICTIONS [BASELINE]
import { readLines, report } from "./grading.ts";

const files = process.argv.slice(2).map(readLines);
if (files.length < 2) throw new Error("Name a file of questions and a file of predictions.");
console.log(JSON.stringify(report(...files), null, 2));
