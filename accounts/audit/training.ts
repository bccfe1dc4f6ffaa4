// Actions that shape the answers: the glossary, golden questions, votes, runs and models.
import { type ActionKind, ADMIN, either, upload, type Values } from "./phrase.ts";

const consent = ({ mailbox = "their own mailboxes", optedIn }: Values): string =>
  either(
    optedIn,
    `opt ${mailbox} in to training`,
    `opt ${mailbox} out of training`,
    `change whether ${mailbox} is trained on`,
  );

const [GOLDEN, TASK] = [`${ADMIN}/golden/{id}`, `${ADMIN}/tasks/{id}`];

export const TRAINING_ACTIONS = {
  "define glossary term": {
    says: "define “{term}” as “{meaning}”",
    calls: [`PUT ${ADMIN}/glossary/{term}`, "glossary set"],
  },
  "remove glossary term": {
    says: "remove “{term}” from the glossary",
    calls: [`DELETE ${ADMIN}/glossary/{term}`, "glossary remove"],
  },
  "set consent": { says: consent, calls: [`PUT ${ADMIN}/mailboxes/{mailbox}/training`, "PUT /v1/me/training"] },
  "opt in": { says: "opt {name} in to training", calls: ["mailboxes opt-in"] },
  "opt out": { says: "opt {name} out of training", calls: ["mailboxes opt-out"] },
  "see status": { says: "look at the status", calls: [`GET ${ADMIN}/status`] },
  "start run": { says: "start a training run", calls: [`POST ${ADMIN}/runs`, "train"] },
  "cancel run": {
    says: ({ id = "active" }) => (id === "active" ? "cancel the run that was under way" : `cancel run ${id}`),
    calls: [`POST ${ADMIN}/runs/{id}/cancel`, "runs cancel"],
  },
  "resume run": { says: "resume run {id}", calls: [`POST ${ADMIN}/runs/{id}/resume`] },
  promote: {
    says: ({ name, force }) => `make the model ${name} live${force ? ", without regard to the gate" : ""}`,
    calls: [`POST ${ADMIN}/models/{name}/promote`, "models promote"],
  },
  "roll back": {
    says: "roll back to the model that was live before",
    calls: [`POST ${ADMIN}/models/rollback`, "models rollback"],
  },
  "start checkup": { says: "start a checkup", calls: [`POST ${ADMIN}/checkup`] },
  "cancel checkup": { says: "cancel a checkup", calls: [`DELETE ${ADMIN}/checkup`] },
  "label episode": { says: "give a verdict on episode {id}", calls: [`PUT ${ADMIN}/episodes/{id}/label`] },
  "add preference": {
    says: "prefer answer {better} to answer {worse}",
    calls: [`POST ${ADMIN}/preferences`, "preferences choose"],
  },
  "remove preference": { says: "take back a choice between two answers", calls: [`DELETE ${ADMIN}/preferences`] },
  "generate golden": {
    says: "have the teacher write golden questions",
    calls: [`POST ${ADMIN}/generation`, "golden generate"],
  },
  "cancel generation": { says: "stop the teacher writing golden questions", calls: [`DELETE ${ADMIN}/generation`] },
  "import golden": { says: upload("golden questions"), calls: [`POST ${ADMIN}/uploads/golden`, "golden import"] },
  "add golden": { says: "add a golden question", calls: [`POST ${ADMIN}/golden`] },
  "check golden": {
    says: "check a golden answer against its mail",
    calls: [`POST ${ADMIN}/golden/check`, `POST ${GOLDEN}/check`],
  },
  "edit golden": { says: "reword the golden question {id}", calls: [`PUT ${GOLDEN}`] },
  "reject golden": { says: "reject the golden question {id}", calls: [`DELETE ${GOLDEN}`] },
  "restore golden": { says: "restore the golden question {id}", calls: [`DELETE ${GOLDEN}/rejection`] },
  "correct vote": { says: "correct the answer of vote {id}", calls: [`PUT ${TASK}`] },
  "remove correction": { says: "take back the correction of vote {id}", calls: [`DELETE ${TASK}/correction`] },
  "reject vote": { says: "keep vote {id} out of training", calls: [`DELETE ${TASK}`] },
  "restore vote": { says: "restore vote {id} to training", calls: [`DELETE ${TASK}/rejection`] },
} satisfies Record<string, ActionKind>;
