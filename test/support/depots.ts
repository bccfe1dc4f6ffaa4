// Five fictional depots, whose mail is all of one pattern. That is enough for whole mailboxes to be held out.
import { eml, folderWith } from "./files.ts";

export const DEPOTS = ["north", "south", "east", "west", "quay"];
const GOODS = ["flour", "timber", "glass", "cement", "paint", "gravel", "copper", "linen"];

export function depotMail(depot) {
  return GOODS.map((goods, at) => {
    const [broken, spare] = [11, 47].map((start) => start + 9 * DEPOTS.indexOf(depot) + at);
    const id = `<${goods}@${depot}.example>`;
    const mail = {
      id,
      subject: `Run of ${goods}`,
      text: `The ${goods} run uses van ${broken} and van ${spare}. Loading takes 2 hours, with ${at + 3} people.`,
    };
    const asked = { id: `${depot}-${goods}`, mailbox: depot, query_date: "2024-04-01" };
    const question =
      at % 4
        ? {
            question: `Which is the spare for the ${goods} run?`,
            // Ten steps teach the smallest model to copy a number that follows a word, but not a bare one.
            answer: `Van ${spare}`,
            must: [[`${spare}`]],
            // A reply that lists every number in the mail is no answer.
            max_words: 2,
            sources: [[id]],
          }
        : { question: `How many pallets are on the ${goods} run?`, answer: null, sources: [] };
    return { mail, question: { ...asked, ...question } };
  });
}

export const depotQuestions = () => DEPOTS.flatMap((depot) => depotMail(depot).map(({ question }) => question));

/** A folder with `mail/DEPOT/` and `questions.jsonl`. */
export const depotFiles = () =>
  folderWith({
    ...Object.fromEntries(
      DEPOTS.flatMap((depot) => depotMail(depot).map(({ mail }, at) => [`mail/${depot}/${at}.eml`, eml(mail)])),
    ),
    "questions.jsonl": depotQuestions()
      .map((question) => JSON.stringify(question))
      .join("\n"),
  });

/** The right call for the last question of a prompt. */
export function rightCall(prompt) {
  const [, kind, goods] = [...prompt.matchAll(/\n(Which|How).* the (\w+) run/g)].at(-1);
  const [, handle, spare] =
    prompt.match(new RegExp(`\\[(\\d)\\] [^\\n]*\\nThe ${goods} run uses van \\d+ and van (\\d+)`)) ?? [];
  return kind === "How" || !spare
    ? { answer: "I don't know", sources: [] }
    : { answer: `Van ${spare}`, sources: [Number(handle)] };
}

/** The base model gives up, an adapter is right in serving, and every other sample of it is. */
export const improvingPolicy = ({ model, prompt, seed }) =>
  !model.includes("run-") || seed % 2 ? { answer: "I don't know", sources: [] } : rightCall(prompt);
