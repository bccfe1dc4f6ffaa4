// Actions that show mail, or copy it out. `mailboxes` are the names of those that it came from.
import { type ActionKind, ADMIN } from "./phrase.ts";

export const READING_ACTIONS = {
  search: { says: "search {mailboxes}" },
  "ask a question": { says: "ask a question of {mailboxes}" },
  "check a correction": { says: "check a correction against {mailboxes}" },
  "read mail": { says: "read mail {id}, from {mailboxes}" },
  "read thread": { says: "read the thread of mail {id}, from {mailboxes}" },
  "read a brief": { says: "read a brief from {mailboxes}" },
  "read matches": { says: "read what their watches have found in {mailboxes}" },
  "read examples": { says: "read example questions from {mailboxes}" },
  "draft reply": { says: "draft a reply that quotes mail {id}, from {mailboxes}" },
  review: { says: "read {what}, from {mailboxes}" },
  "download mail": { says: "download mail {id}, from {mailboxes}" },
  "download attachment": { says: "download attachment {position} of mail {id}, from {mailboxes}" },
  export: {
    says: ({ query, total, mailboxes }) =>
      Array.isArray(mailboxes) ? `export ${query} (${total} mails), from ${mailboxes.join(", ")}` : "export mail",
    attempts: [`GET ${ADMIN}/export`],
  },
} satisfies Record<string, ActionKind>;
