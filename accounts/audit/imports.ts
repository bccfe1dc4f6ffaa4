// Actions that bring mail in.
import { type ActionKind, ADMIN, either } from "./phrase.ts";

export const SOURCE_ACTIONS = {
  upload: { says: "upload the mail file {file}", calls: [`POST ${ADMIN}/uploads`] },
  "add source": { says: "add the source {origin}", calls: [`POST ${ADMIN}/sources`, "sources add"] },
  "set owner": { says: "make {address} the owner of {name}", calls: ["mailboxes owner"] },
  "retry import": { says: "retry what failed in import {id}", calls: [`POST ${ADMIN}/imports/{id}/retry`] },
  "sync source": { says: "have source {id} look for new mail", calls: [`POST ${ADMIN}/imports/{id}/sync`] },
  "pause import": {
    says: ({ id, paused }) => `${either(paused, "pause", "resume", "change")} import ${id}`,
    calls: [`PUT ${ADMIN}/imports/{id}/paused`],
  },
  "remove import": {
    says: "remove import or source {id}",
    calls: [`DELETE ${ADMIN}/imports/{id}`, "imports cancel", "sources remove"],
  },
} satisfies Record<string, ActionKind>;
