// What an English question says beside its topic: who wrote to whom, first or last, and one mail or several.
import type { Database } from "../../../core/database.ts";
import type { Asker } from "../../../core/scope.ts";
import { type Person, peopleNamed, selfOf } from "../../directory/people.ts";
import { termsOf } from "../../text/terms.ts";

const WRITES =
  /^(sen[dt]|e-?mail(ed)?|mail(ed)?|wr[io]te|written|forward(ed)?|repl(y|ied)|t(ell|old|elling)|sa(y|id)|ask(ed)?|update|ping(ed)?|chased?|cc|pass(ed)?|g[ai]ve|mention(ed)?|report(ed)?|announced?|proposed?|suggest(ed)?|question(ed)?|raised?)$/;
const BEFORE_VERB = /^(last|first|ever|been|also|just|most|recently|originally|finally|actually|has|have|had)$/;
const RECEIVES =
  /\b(heard?|g[eo]t|received?|c[ao]me|e-?mails?|mails?|messages?|notes?|anything|news)( in| back)? from$/;

const NEWEST =
  /\b(latest|most recent(ly)?|newest|last time|last (e-?mail(ed)?|mail|message|note|wr[io]te|hear|sen[dt]|update|reply|ask|chase|contact|get|ping)|last(?=\W*$))\b/i;
const OLDEST =
  /\b(earliest|(very )?first (e-?mail(ed)?|mail|message|note|wr[io]te|hear|sen[dt]|ask(ed)?|t(ell|old)|br(ing|ought)|raised?|mention(ed)?|contact(ed)?|question(ed)?|time))\b/i;
const COUNTS =
  /\bhow (many (?<topic>\w+ )?(e-?mails?|mails?|messages?|notes?|times|replies|reminders|drafts|versions|updates)|often)\b/i;
const SUMMARISES =
  /\b(catch me up|(bring|get) me up to (speed|date)|fill me in|walk me through|state of play|story (with|on|behind)|back and forth|(been )?going on with|what happened (with|to|on)|where (do things|do we) stand|(where does|what ha(s|ve)) (?<topic>.{1,40}) (stand|told|been telling|said)|where (are we|am I|I am|we are) (on|with)|the latest (on|with)|remind me how|update me)\b/i;
const SUMMARY = /\b(recap|summar(y|i[sz]e)|sum up|rundown|overview)\b/i;
/** What comes before "summary" where it is a thing in the mail: "Did I join the survey overview?", "the price in Kay's summary". */
const BEFORE_A_DOCUMENT =
  /^\W*(?!what(['’]s| is) (the|an?) (\w+ )?$)(wh(o|at|ich|en|ere|y|ose)|how|did|does|is|was|were|in|per|from|according to)\b[^.?]*$|\b(in|my|his|her|their|(?!let)\w+['’]s) $/i;
const LISTS =
  /^\W*(list|name)\b|\b(all (the|my|of)|everyone|everything|who all|(which|what) (two|three|four|five)|(which|what|whose) (\w+ )?(?!(?:is|was|has|does|this|its|\w+ss)\b)\w+s (did|have|has|were|are|do|came|or)|what (came|has come|arrived)|(who|what) (else|have|has)|who did I (e-?mail|send|forward|write))\b/i;

export interface Intent {
  /** The name as it was typed, or "me", and who that may be. */
  sender: { name: string; people: Person[] } | undefined;
  recipient: Intent["sender"];
  /** The question is after the last or the first mail of its kind. */
  order: "newest" | "oldest" | undefined;
  /** What the answer is. All but a fact draw on several mails. */
  form: "fact" | "count" | "list" | "summary";
}

function namesSummary(question: string): boolean {
  const at = question.search(SUMMARY);
  return at >= 0 && !BEFORE_A_DOCUMENT.test(question.slice(0, at));
}

export function formOf(question: string): Intent["form"] {
  if (COUNTS.test(question)) return "count";
  if (SUMMARISES.test(question) || namesSummary(question)) return "summary";
  return LISTS.test(question) ? "list" : "fact";
}

/** The question without the phrases that say only what form the answer should have. */
export const withoutIntent = (question: string): string =>
  [COUNTS, NEWEST, OLDEST, SUMMARISES, ...(namesSummary(question) ? [SUMMARY] : [])].reduce(
    (text, pattern) => text.replace(pattern, () => ` ${text.match(pattern)?.groups?.topic ?? ""} `),
    question,
  );

/** The first of these runs of words that names someone whom the mailbox knows. */
async function personAmong(db: Database, asker: Asker, runs: string[][]): Promise<Intent["sender"]> {
  for (const name of runs.map((words) => words.join(" "))) {
    if (/^i('ve)?$/i.test(name)) return { name: "me", people: await selfOf(db, asker) };
    const isName = name !== "" && termsOf(name).length >= name.split(" ").length;
    const people = isName ? await peopleNamed(db, asker.scope, name) : [];
    if (people.length) return { name, people };
  }
  return undefined;
}

async function correspondentsIn(db: Database, asker: Asker, question: string) {
  const words = question.replace(/['’]s\b/g, "").match(/[\p{L}\p{N}][\p{L}\p{N}@'-]*(?:\.[\p{L}\p{N}@-]+)*/gu) ?? [];
  const lower = words.map((word) => word.toLowerCase());
  const nameFrom = (at: number): string[][] => (at > 0 ? [words.slice(at, at + 2), words.slice(at, at + 1)] : []);

  const from = lower.findIndex((_, at) => RECEIVES.test(lower.slice(Math.max(0, at - 2), at + 1).join(" ")));
  const heardFrom = await personAmong(db, asker, nameFrom(from + 1));
  if (heardFrom) return { sender: heardFrom, recipient: undefined };

  const verb = lower.findIndex(
    (word, at) => at > 0 && WRITES.test(word) && !/^(the|an?|my)$/.test(lower[at - 1] ?? ""),
  );
  const subjectEnd = lower.findLastIndex((word, at) => at < verb && !BEFORE_VERB.test(word)) + 1;
  const subjects = [2, 1].map((length) => words.slice(Math.max(0, subjectEnd - length), subjectEnd));
  const sender = await personAmong(db, asker, subjects);
  const addressees = [...nameFrom(verb + 1), ...nameFrom(lower.indexOf("to", verb) + 1)];
  return { sender, recipient: sender?.name === "me" ? await personAmong(db, asker, addressees) : undefined };
}

export const intentOf = async (db: Database, asker: Asker, question: string): Promise<Intent> => ({
  ...(await correspondentsIn(db, asker, question)),
  order: NEWEST.test(question) ? "newest" : OLDEST.test(question) ? "oldest" : undefined,
  form: formOf(question),
});
