import { padCells } from "../../core/columns.ts";
import type { Score } from "./metrics.ts";

const MISSING = "–";

const fixed = (value: number | null, digits: number, unit = ""): string =>
  value === null ? MISSING : value.toFixed(digits) + unit;
const share = (value: number | null): string => fixed(value, 2);
const seconds = (ms: number | null): string => fixed(ms === null ? null : ms / 1000, 2, " s");

const MEASURES: [string, (score: Score) => string][] = [
  [
    "Questions",
    ({ questions, graded }) => (graded && graded < questions ? `${questions} (${graded} graded)` : `${questions}`),
  ],
  [
    "Accuracy (95% interval)",
    ({ accuracy, accuracy95 }) => share(accuracy) + (accuracy95 ? ` (${accuracy95.map(share).join("–")})` : ""),
  ],
  ["Wrong", ({ wrong }) => share(wrong)],
  ["Unknown", ({ unknown }) => share(unknown)],
  ["Right, as said", ({ saidRight }) => share(saidRight)],
  ["Wrong, as said", ({ saidWrong }) => share(saidWrong)],
  ["Sources in the top 5", ({ recallAt5 }) => share(recallAt5)],
  ["Sources cited", ({ sourceCited }) => share(sourceCited)],
  ["Evidence shown", ({ evidenceShown }) => share(evidenceShown)],
  ["Right answers passed", ({ rightPassed }) => share(rightPassed)],
  ["Wrong answers passed", ({ wrongPassed }) => share(wrongPassed)],
  ["Fabricated source, as said", ({ fabricatedSaid }) => share(fabricatedSaid)],
  ["Fabricated source, delivered", ({ fabricatedDelivered }) => fixed(fabricatedDelivered, 3)],
  ["Coherent", ({ coherent }) => share(coherent)],
  ["Turns", ({ turns }) => fixed(turns, 2)],
  ["Tokens", ({ tokens }) => fixed(tokens, 0)],
  ["Median time", ({ medianMs }) => seconds(medianMs)],
  ["p95 time", ({ p95Ms }) => seconds(p95Ms)],
  ["Cost per 1,000", ({ costPer1000 }) => (costPer1000 === null ? MISSING : `$${costPer1000.toFixed(2)}`)],
];

/** A Markdown table, aligned for the terminal, with a column for each score and a row for each figure that any has. */
export function scoreTable(scores: (Score & { name: string })[]): string {
  const header = ["", ...scores.map(({ name }) => name)];
  const rows = MEASURES.map(([label, cell]) => [label, ...scores.map(cell)]).filter(([, ...cells]) =>
    cells.some((cell) => cell !== MISSING),
  );
  const [heading = [], ...body] = padCells([header, ...rows]);
  const rule = heading.map(({ length }) => "-".repeat(length));
  return [heading, rule, ...body].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
