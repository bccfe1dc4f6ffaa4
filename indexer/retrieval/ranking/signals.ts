import { DAY_MS } from "../../../core/time.ts";
import type { Person } from "../../directory/people.ts";
import type { Correspondent, Message } from "../../message.ts";
import { termsOf } from "../../text/terms.ts";
import type { TermWeights } from "../search/candidates.ts";
import type { Query } from "../search/query.ts";
import type { Analysis } from "./analysis.ts";
import type { Passage } from "./passages.ts";

const BM25 = { saturation: 1.2, lengthEffect: 0.75, typicalTerms: 180, subjectBoost: 2 };
const UNKNOWN_AGE_DAYS = 3650;

/** What the signals may look at. */
export interface SignalInput {
  query: Query;
  weights: TermWeights;
  /** The sum of `weights`. Dividing by it makes long and short questions score alike. */
  totalWeight: number;
  /** The date of the newest candidate. */
  newest: number;
  message: Message;
  analysis: Analysis;
  passage: Passage;
  /** Of its closest passage to the question. For a mail that is not embedded yet, that of the median candidate. */
  similarity: number;
  /** Its place among the mails that a question about the mails themselves asks for, or -1. */
  listedAt: number;
}

/** One reason to think that a mail answers a question. */
export interface Signal {
  name: string;
  /** In the first ranking, and in the second, where the cross-encoder has its say too. */
  weights: [first: number, second: number];
  value(input: SignalInput): number;
}

function bm25({ analysis: { subject, header, sentences }, weights, totalWeight }: SignalInput): number {
  const counts = new Map<string, number>();
  let length = 0;
  const count = (terms: string[], times: number): void => {
    length += terms.length;
    for (const term of terms) if (weights.has(term)) counts.set(term, (counts.get(term) ?? 0) + times);
  };
  count(subject, BM25.subjectBoost);
  count(header, 1);
  for (const { terms } of sentences) count(terms, 1);

  const damping = BM25.saturation * (1 - BM25.lengthEffect + (BM25.lengthEffect * length) / BM25.typicalTerms);
  const scores = [...counts].map(([term, times]) => ((weights.get(term) ?? 0) * times) / (times + damping));
  return scores.reduce((sum, score) => sum + score, 0) / totalWeight;
}

const isAmong = (people: Correspondent[], { addresses }: Person): boolean =>
  people.some(({ address }) => addresses.includes(address));

/** 1 if a name's likeliest bearer is among these people, and less for each less likely one. */
const namedAmong = ({ mentioned }: Query, people: Correspondent[]): number =>
  Math.max(
    0,
    ...mentioned
      .map((bearers) => bearers.findIndex((person) => isAmong(people, person)))
      .map((rank) => (rank < 0 ? 0 : 0.7 + 0.3 / (1 + rank))),
  );

function inPeriod({ query: { when }, message: { date } }: SignalInput): number {
  if (!when || date === null) return 0;
  const daysOutside = Math.max(0, when.start - date, date - when.end) / DAY_MS;
  return daysOutside ? 0.5 / (1 + daysOutside / 7) : 1;
}

/** The mail went between the people whom the question names, in that direction. */
function isAddressed({ query: { sender, recipient }, message: { from, to, cc } }: SignalInput): boolean {
  const isAny = (people: Correspondent[], named: Person[]): boolean => named.some((person) => isAmong(people, person));
  return (
    sender !== undefined && isAny([from], sender.people) && (!recipient || isAny([...to, ...cc], recipient.people))
  );
}

/** A question that names a newsletter or a service, such as "Jira", asks for its mail. */
function isUnaskedBulk({ message: { bulk, from }, query }: SignalInput): boolean {
  if (!bulk) return false;
  const [name, ofPeople] = [termsOf(from.name), query.mentioned.flat().some((person) => !isAmong([from], person))];
  const sender = [...(ofPeople ? [] : name), ...termsOf(from.address.replace(/\.[^.]*$/, ""))];
  return !sender.some((term) => query.terms.includes(term));
}

const listed = ({ query, listedAt }: SignalInput): number =>
  listedAt < 0 ? 0 : query.order || !query.terms.length ? 1 / (1 + listedAt) : 1;

const age = ({ newest, message: { date } }: SignalInput): number =>
  Math.log(1 + (date === null ? UNKNOWN_AGE_DAYS : (newest - date) / DAY_MS) / 30);

export const SIGNALS: Signal[] = [
  { name: "bm25", weights: [8, 3], value: bm25 },
  { name: "passage", weights: [6.5, 2.5], value: ({ passage, totalWeight }) => passage.coverage / totalWeight },
  { name: "named-sender", weights: [1.4, 0.6], value: ({ query, message }) => namedAmong(query, [message.from]) },
  {
    name: "named-recipient",
    weights: [0.8, 0.5],
    value: ({ query, message }) => namedAmong(query, message.to.slice(0, 5)),
  },
  {
    name: "owner-wrote",
    weights: [1.5, 0.7],
    value: ({ query, message }) =>
      Number(query.ownerWrote && query.owners.some((owner) => isAmong([message.from], owner))),
  },
  { name: "similarity", weights: [1.4, 0.8], value: ({ similarity }) => similarity },
  { name: "addressed", weights: [1.7, 1.3], value: (input) => Number(isAddressed(input)) },
  { name: "listed", weights: [3.4, 3], value: listed },
  {
    name: "quoted",
    weights: [-0.8, -0.6],
    value: ({ analysis, passage }) => Number(Boolean(analysis.sentences[passage.start]?.quoted)),
  },
  { name: "bulk", weights: [-1.5, -1.5], value: (input) => Number(isUnaskedBulk(input)) },
  { name: "in-period", weights: [3.5, 3], value: inPeriod },
  // A fit asks for -2, but golden questions are dated soon after their mail, and old mail must stay findable.
  { name: "age", weights: [-0.9, -0.9], value: age },
  { name: "age-for-latest", weights: [-3, -3], value: (input) => (input.query.order === "newest" ? age(input) : 0) },
];

/** The weight of the cross-encoder's logit in the second ranking. */
export const RELEVANCE_WEIGHT = 0.75;
