import { DateTime } from "luxon";
import type { ConstantNode, MathNode, OperatorNode } from "mathjs";
import * as z from "zod";
import { PostbagError } from "../../core/errors.ts";
import { DAY_MS } from "../../core/time.ts";
import { shownTextOf } from "../retrieved-context.ts";
import { figuresIn } from "../verify/figures.ts";
import { ShownValues } from "../verify/values.ts";
import type { Tool } from "./tool.ts";

const MAX_CONSTANT = 100;
const LARGER_CONSTANTS = [360, 365, 366, 1000, 1_000_000];
const HALF_A_CENT = 0.005;
/** Among more figures than this, some pair gives nearly any value by chance. */
const MAX_PAIRED_FIGURES = 200;
const OPERATORS = ["+", "-", "*", "/", "^"];
const ISO_DATE = /\b\d{4}-\d\d-\d\d\b/g;
const USAGE = "Use only numbers, dates as YYYY-MM-DD, brackets and + - * / ^.";

const Arguments = z.object({ expression: z.string().max(500) });

const isConstant = (value: number): boolean =>
  (Number.isInteger(value) && value <= MAX_CONSTANT) || LARGER_CONSTANTS.includes(value);

/** Parses arithmetic, and nothing else that the library knows. A date becomes a symbol for its number of days. */
async function parseArithmetic(expression: string): Promise<{ tree: MathNode; days: Map<string, number> }> {
  // Loaded only now, because it takes longer than a search.
  const { parse } = await import("mathjs/number");
  const days = new Map<string, number>();
  const plain = expression
    .replace(/\p{Sc}|(?<=\d),(?=\d{3})/gu, "")
    .replaceAll("×", "*")
    .replace(ISO_DATE, (date) => {
      days.set(`day${days.size}`, Date.parse(date) / DAY_MS);
      return `day${days.size - 1}`;
    });
  const isAllowed = (node: MathNode): boolean =>
    node.type === "ParenthesisNode" ||
    (node.type === "ConstantNode" && typeof (node as ConstantNode).value === "number") ||
    (node.type === "OperatorNode" && OPERATORS.includes((node as OperatorNode).op)) ||
    (node.type === "SymbolNode" && days.has(`${node}`));
  try {
    const tree = parse(plain);
    if (!tree.filter((node) => !isAllowed(node)).length) return { tree, days };
  } catch {
    // A syntax error gets the same advice as a function or a unit.
  }
  throw new PostbagError("invalid", USAGE);
}

export const calculateTool: Tool<z.output<typeof Arguments>> = {
  name: "calculate",
  description:
    "Arithmetic on figures from the mail, such as (1200 + 340.50) * 12, or on days: 2024-03-01 + 30, 2024-05-01 - 2024-03-01.",
  schema: Arguments,
  async run({ expression }, { retrievedContext }) {
    const { tree, days } = await parseArithmetic(expression);
    const operands = tree.filter(({ type }) => type === "ConstantNode").map((node) => (node as ConstantNode).value);
    // The result counts as shown, so an invented operand would carry an invented amount past the verification.
    const shown = new ShownValues(retrievedContext.texts);
    // A mail's 21% may be written as 0.21, 1.21 or 0.79.
    const readingsOf = (value: number): number[] => [
      value,
      ...(value % 1 && value < 2 ? [value, Math.abs(value - 1)] : []).map((share) => 100 * share),
    ];
    const unshown = operands.filter((value) => !readingsOf(value).some((reading) => shown.hasFigure(reading)));
    const invented =
      unshown.length === operands.length && !days.size ? unshown : unshown.filter((each) => !isConstant(each));
    if (invented.length) {
      const advice = `Use figures that you were shown, and whole numbers up to ${MAX_CONSTANT}: 20% more than x is x * (1 + 20/100).`;
      throw new PostbagError("invalid", `No mail has ${invented.join(", ")}. ${advice}`);
    }
    const value: unknown = tree.evaluate(days);
    if (typeof value !== "number" || !Number.isFinite(value)) throw new PostbagError("invalid", "That has no result.");
    const result =
      days.size % 2
        ? DateTime.fromMillis(value * DAY_MS, { zone: "UTC", locale: "en-US" }).toFormat("cccc d LLLL yyyy")
        : value.toLocaleString("en-US", { maximumSignificantDigits: 14 });
    retrievedContext.facts.push(result);
    return result;
  },
  /** Two figures of the sources, joined so that they give the answer's first figure. A small one may come out by chance. */
  propose({ answer, missing }, { retrievedContext }) {
    const wanted = figuresIn(answer)[0]?.bare;
    if (wanted === undefined || isConstant(wanted)) return [];
    const sources = missing.flatMap(({ id }) => retrievedContext.byId(id) ?? []);
    const figures = [...new Set(figuresIn(sources.map(shownTextOf).join("\n")).map(({ bare }) => bare))];
    if (figures.includes(wanted) || figures.length > MAX_PAIRED_FIGURES) return [];
    return figures.flatMap((a) =>
      figures.flatMap((b) =>
        Object.entries({ "+": a + b, "-": a - b, "*": a * b })
          .filter(([, value]) => Math.abs(value - wanted) < HALF_A_CENT)
          .map(([operator]) => ({ expression: `${a} ${operator} ${b}` })),
      ),
    );
  },
};
