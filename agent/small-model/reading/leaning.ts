// Whether mail says yes or no to a question.
import type { Encoders } from "../../../indexer/retrieval/encoders.ts";
import { type Claim, claimsIn } from "./claims.ts";
import { type Evidence, premiseFor } from "./evidence.ts";
import { compareNegation, denies } from "./negation.ts";

/** From 1, where the mail bears the statement out, to -1, where it says the opposite. `topic` helps to find the passage. */
export async function leaningOf(
  { encoders, evidence, topic }: { encoders: Encoders; evidence: Evidence[]; topic: Claim[] },
  statement: string,
): Promise<number> {
  const premise = premiseFor(evidence, claimsIn(statement), topic);
  const { dropsNegation } = compareNegation(statement, premise.matches);
  const { entailed, contradicted } = (await encoders.entailment?.(premise.text, statement)) ?? {
    // By words alone, a passage that denies nothing is half a yes.
    entailed: premise.matches.some(denies) ? 0 : 0.5,
    contradicted: 0,
  };
  return dropsNegation > 0 ? entailed / 2 - Math.max(dropsNegation, contradicted) : entailed - contradicted;
}
