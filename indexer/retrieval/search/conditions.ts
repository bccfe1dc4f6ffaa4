// Turns each condition of a query into a test of one mail.
import type { Database } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import type { Asker } from "../../../core/scope.ts";
import type { Period } from "../../../core/time.ts";
import { isMe, peopleNamed } from "../../directory/people.ts";
import { mailboxesWith } from "../../mailboxes.ts";
import { type Correspondent, formatCorrespondent, hasFile, type Message, partsOf } from "../../message.ts";
import { numberRunsIn } from "../../text/numbers.ts";
import { type FoldedText, foldText, phraseOf, typedWordsOf } from "../../text/phrases.ts";
import { mayHoldStem } from "../../text/stems.ts";
import { fold, spellingsOf, termsOf } from "../../text/terms.ts";
import { variantTermsOf } from "../../text/variants.ts";
import { recipientsOf } from "../reading/rows.ts";
import { HAS_ATTACHMENT, IS_BULK } from "./engine.ts";
import { type Condition, momentNamed, type ParsedQuery } from "./operators.ts";
import { asKnown, asWritten, type PersonMatcher } from "./person.ts";
import { idsInState, idsWithUnreadFiles, type State } from "./states.ts";

/**
 * How a query is read.
 * - `ranked`: free words only rank. A person is also found at their other addresses.
 * - `stemmed`: as `ranked`, but a mail needs every free word in some form ("invoices" for "invoice").
 * - `literal`: a mail needs every free word as it is written, and people as its headers name them.
 */
export type Matching = "ranked" | "stemmed" | "literal";

/** A mail under test, or the last piece of a very long one. Its folded text and its terms are made only if needed. */
export interface Candidate {
  message: Message;
  body(): FoldedText[];
  headers(): FoldedText[];
  terms(): Set<string>;
  /** The text tests that an earlier piece has passed. */
  passed: Set<Test>;
}

export interface Test extends Pick<PersonMatcher, "addresses" | "termsElsewhere"> {
  /** Where `ifText` is given, the text is not read, and a test of it has that result. */
  passes(candidate: Candidate, ifText?: boolean): boolean;
  /** Every passing mail is indexed by all the terms of one of these lists. */
  terms?: string[][] | undefined;
  /** Every passing mail is among these, which are newest first. */
  ids?: Set<string>;
}

export interface TestContext {
  db: Database;
  asker: Asker;
  matching: Matching;
  /** Mail outside it fails anyway. */
  period: Partial<Period> | undefined;
  /** Collects the tests that read a mail's text. */
  textTests: Test[];
}

export function candidateOf(message: Message, passed = new Set<Test>()): Candidate {
  const bodyTexts = (): string[] => [...partsOf(message).map(({ text }) => text), message.hiddenText];
  const headerTexts = (): string[] => [
    message.subject,
    ...message.attachments.map(({ name }) => name),
    [message.from, ...recipientsOf(message)].map(formatCorrespondent).join("\n"),
  ];
  const whole = (): string => [...bodyTexts(), ...headerTexts()].join(" ");
  let body: FoldedText[] | undefined;
  let headers: FoldedText[] | undefined;
  let terms: Set<string> | undefined;
  return {
    message,
    passed,
    body: () => (body ??= bodyTexts().map(foldText)),
    headers: () => (headers ??= headerTexts().map(foldText)),
    terms: () => (terms ??= new Set([termsOf, variantTermsOf].flatMap((cut) => cut(whole())))),
  };
}

/** Of several tests with alternative terms, only the first narrows by them, or the lists would multiply. */
export function every(tests: Test[]): Test {
  const certain = tests.flatMap(({ terms = [] }) => (terms.length === 1 ? terms.flat() : []));
  const choices = tests.find(({ terms = [] }) => terms.length > 1 && terms.every(({ length }) => length))?.terms;
  return {
    passes: (candidate, ifText) => tests.every(({ passes }) => passes(candidate, ifText)),
    terms: (choices ?? [[]]).map((choice) => [...new Set([...certain, ...choice])]),
  };
}

export const some = (tests: Test[]): Test => ({
  passes: (candidate, ifText) => tests.some(({ passes }) => passes(candidate, ifText)),
  terms: tests.flatMap(({ terms = [[]] }) => terms),
});

const among = (ids: Set<string>): Test => ({ ids, passes: ({ message }) => ids.has(message.id) });

function textTest({ textTests }: TestContext, typed: string, { anyForm = false, bodyOnly = false } = {}): Test {
  const { isIn, termLists: terms } = phraseOf(typed);
  const forms = anyForm ? spellingsOf(typed).map((spelling) => termsOf(fold(spelling))) : [];
  const hasForm = ({ body, headers, terms }: Candidate): boolean =>
    forms.some((stems) =>
      stems.every((stem) => mayHoldStem([...body(), ...headers()].flat(), stem) && terms().has(stem)),
    );
  const holds = (candidate: Candidate): boolean =>
    candidate.body().some(isIn) || (!bodyOnly && candidate.headers().some(isIn)) || hasForm(candidate);
  const test: Test = {
    terms,
    passes: (candidate, ifText) => ifText ?? (candidate.passed.has(test) || holds(candidate)),
  };
  textTests.push(test);
  return test;
}

function fieldTest(typed: string, fieldsOf: (message: Message) => string[]): Test {
  const { isIn, termLists: terms } = phraseOf(typed);
  return { terms, passes: ({ message }) => fieldsOf(message).some((field) => isIn(foldText(field))) };
}

async function personTest(
  { db, asker, matching }: TestContext,
  value: string,
  peopleOn: (message: Message) => Correspondent[],
): Promise<Test> {
  const { is, terms, ...narrowing } =
    matching === "literal" && !isMe(value) ? asWritten(value) : await asKnown(db, asker, value);
  return {
    ...narrowing,
    terms: terms && [terms],
    passes: ({ message }) => peopleOn(message).some((person) => is(person, message.bulk && person === message.from)),
  };
}

/** A mailbox outside the scope looks like one that does not exist. */
export async function mailboxNamed(db: Database, { scope }: Asker, typed: string): Promise<number> {
  const mailboxes = await mailboxesWith(db, scope.mailboxIds).execute();
  const name = typed.normalize();
  const mailbox =
    mailboxes.find((mailbox) => mailbox.name === name) ??
    mailboxes.find((mailbox) => mailbox.name.toLowerCase() === name.toLowerCase());
  if (mailbox) return mailbox.id;
  throw new PostbagError("not_found", `in: takes the name of a mailbox being searched, and none is named "${name}".`);
}

async function positiveTest(context: TestContext, condition: Condition): Promise<Test> {
  const { field, value, alternatives = [], isLoose } = condition;
  const { db, asker } = context;
  switch (field) {
    case "any":
      return some(await Promise.all(alternatives.map(async (query) => (await testsOf(context, query)).all)));
    case "text":
    case "body":
      return textTest(context, value, { bodyOnly: field === "body" });
    case "subject":
      return fieldTest(value, ({ subject }) => [subject]);
    case "filename":
      return fieldTest(value, ({ attachments }) => attachments.map(({ name }) => name));
    case "has":
      if (value === "unreadable") return among(await idsWithUnreadFiles(db, asker.scope.mailboxIds, context.period));
      return { terms: [[HAS_ATTACHMENT]], passes: ({ message }) => hasFile(message) };
    case "is":
      if (value === "bulk") return { terms: [[IS_BULK]], passes: ({ message }) => message.bulk };
      return among(await idsInState(db, asker, value as State, context.period));
    case "from": {
      const senderTest = (name: string) => personTest(context, name, ({ from }) => [from]);
      const isSeveral = isLoose && !(await peopleNamed(db, asker.scope, value)).length;
      return isSeveral ? some(await Promise.all(value.split(" ").map(senderTest))) : senderTest(value);
    }
    case "to":
      return personTest(context, value, recipientsOf);
    case "cc":
    case "bcc":
      return personTest(context, value, (message) => message[field]);
    case "after":
    case "before": {
      const moment = momentNamed(value, asker.now);
      return { passes: ({ message: { date } }) => date !== null && date < moment === (field === "before") };
    }
    case "in": {
      const id = await mailboxNamed(db, asker, value);
      return { passes: ({ message }) => message.mailboxId === id };
    }
  }
}

async function testOf(context: TestContext, condition: Condition): Promise<Test> {
  if (!condition.negated) return positiveTest(context, condition);
  // Excluded words bind in ranked search too.
  const matching = context.matching === "ranked" ? "stemmed" : context.matching;
  const { passes } = await positiveTest({ ...context, matching }, condition);
  return { passes: (candidate, ifText) => !passes(candidate, ifText === undefined ? undefined : !ifText) };
}

/** Groups of digits that follow each other may be one number, which a mail has written without spaces. */
function wordTests(context: TestContext, words: string): Test[] {
  if (context.matching === "ranked") return [];
  const typed = typedWordsOf(words);
  const meant = typed.filter((word, at) => !/^and$/i.test(word) || at === 0);
  return numberRunsIn(meant).map((run) => {
    const apart = every(run.map((word) => textTest(context, word, { anyForm: context.matching === "stemmed" })));
    return run.length > 1 ? some([apart, textTest(context, run.join(" "))]) : apart;
  });
}

/** The test of a whole query, and those of its conditions on some fields that are not negated. */
export async function testsOf(context: TestContext, { words, conditions }: ParsedQuery) {
  const tests = await Promise.all(conditions.map(async (each) => ({ ...each, test: await testOf(context, each) })));
  const on = (...fields: Condition["field"][]): Test[] =>
    tests.flatMap(({ field, negated, test }) => (!negated && fields.includes(field) ? [test] : []));
  // A mail has one sender and one mailbox, so several `from:` or several `in:` are alternatives.
  const alternatives = [on("in"), on("from")].flatMap((tests) => (tests.length ? [some(tests)] : []));
  // Headers come before the text, which costs far more to test.
  const headers = on("to", "cc", "bcc", "after", "before", "is", "has", "subject", "filename");
  const excluded = tests.flatMap(({ negated, test }) => (negated ? [test] : []));
  const texts = [...on("text", "body", "any"), ...wordTests(context, words)];
  return { on, all: every([...alternatives, ...headers, ...texts, ...excluded]) };
}
