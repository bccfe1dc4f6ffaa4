// Turns a query into a test of one mail, and into what the index can narrow by beforehand.
import type { Database } from "../../../core/database.ts";
import type { Asker, Scope } from "../../../core/scope.ts";
import type { Period } from "../../../core/time.ts";
import type { Message } from "../../message.ts";
import { type Candidate, candidateOf, type Matching, mailboxNamed, type Test, testsOf } from "./conditions.ts";
import type { Restriction } from "./engine.ts";
import { type Condition, momentNamed, type ParsedQuery } from "./operators.ts";
import { MAX_FILTER_ADDRESSES } from "./person.ts";

export interface Filter {
  /** For ranked search. Its addresses come from the contacts, and may miss a mail that names someone unusually. */
  restriction: Restriction;
  /** For exact search. Every mail that passes lies within one of these. */
  covering: Restriction[];
  /** Where the database has named the mails that may pass: their ids, newest first. */
  ids: string[] | undefined;
  accepts(message: Message): boolean;
  /** The same for a mail that comes in pieces, each with all its headers and some of its text. */
  acceptsPieces(pieces: AsyncIterable<Message>): Promise<boolean>;
  /** Whether some text could make a mail with these headers pass. */
  acceptsHeaders(message: Message): boolean;
  /** False if `accepts` looks at headers only. */
  readsText: boolean;
}

/** The values that every passing mail meets, or for `in`, meets one of. */
const valuesOf = (conditions: Condition[], field: Condition["field"]): string[] =>
  conditions.filter((condition) => condition.field === field && !condition.negated).map(({ value }) => value);

function periodOf({ now }: Asker, typed: Condition[]): Partial<Period> | undefined {
  const conditions = typed.flatMap((condition) => {
    const [sole, other] = condition.negated ? [] : (condition.alternatives ?? []);
    return sole && !other ? sole.conditions : [condition];
  });
  const moments = (field: "after" | "before") => valuesOf(conditions, field).map((value) => momentNamed(value, now));
  const [starts, ends] = [moments("after"), moments("before")];
  if (!starts.length && !ends.length) return undefined;
  return { ...(starts.length && { start: Math.max(...starts) }), ...(ends.length && { end: Math.min(...ends) }) };
}

/** `in:` can only narrow the asker's scope. */
async function scopeOf(db: Database, asker: Asker, conditions: Condition[]): Promise<Scope> {
  const named = await Promise.all(valuesOf(conditions, "in").map((name) => mailboxNamed(db, asker, name)));
  return named.length ? { ...asker.scope, mailboxIds: [...new Set(named)] } : asker.scope;
}

function addressesOf(tests: Test[]): string[] | undefined {
  const addresses = tests.flatMap(({ addresses = [] }) => addresses);
  return addresses.length && addresses.length <= MAX_FILTER_ADDRESSES ? addresses : undefined;
}

/** A person is on a mail either at a known address, or under the name that was typed. */
function coveringOf(base: Restriction, field: "from" | "to", person: Test | undefined): Restriction[] {
  const { addresses, termsElsewhere } = person ?? {};
  if (!addresses || addresses.length > MAX_FILTER_ADDRESSES || termsElsewhere?.length === 0) return [base];
  const elsewhere = termsElsewhere ? [{ ...base, required: [...termsElsewhere, ...(base.required ?? [])] }] : [];
  return [{ ...base, [field]: addresses }, ...elsewhere];
}

export async function filterOf(
  db: Database,
  asker: Asker,
  query: ParsedQuery,
  matching: Matching = "literal",
): Promise<Filter> {
  const [scope, period] = [await scopeOf(db, asker, query.conditions), periodOf(asker, query.conditions)];
  const textTests: Test[] = [];
  const { all, on } = await testsOf({ db, asker, matching, period, textTests }, query);
  const [senders, recipients, state] = [on("from"), on("to", "cc", "bcc"), on("is", "has").find(({ ids }) => ids)];
  const termLists = all.terms ?? [[]];
  const required = (termLists[0] ?? []).filter((term) => termLists.every((terms) => terms.includes(term)));
  const [field, person] = senders.length === 1 ? (["from", senders[0]] as const) : (["to", recipients[0]] as const);
  return {
    restriction: { scope, period, required, from: addressesOf(senders), to: addressesOf(recipients) },
    covering: termLists.flatMap((required) => coveringOf({ scope, period, required }, field, person)),
    ids: state?.ids && [...state.ids],
    accepts: (message) => all.passes(candidateOf(message)),
    async acceptsPieces(pieces) {
      const passed = new Set<Test>();
      let last: Candidate | undefined;
      for await (const piece of pieces) {
        if (last && !all.passes(last, true)) return false;
        for (const test of textTests) if (last && test.passes(last)) passed.add(test);
        last = candidateOf(piece, passed);
      }
      return last !== undefined && all.passes(last);
    },
    acceptsHeaders: (message) => all.passes(candidateOf(message), true),
    readsText: textTests.length > 0,
  };
}
