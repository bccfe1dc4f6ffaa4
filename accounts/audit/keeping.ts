// Actions that keep, delete, back up or restore what is stored.
import { type ActionKind, ADMIN, grantee, type Values } from "./phrase.ts";

function keeping({ mailbox, mailboxes = mailbox, hold, release, retentionDays }: Values): string {
  const names = [mailboxes ?? "mailboxes"].flat().map(grantee).join(", ");
  const period = retentionDays ? `${retentionDays} days` : "for ever";
  if (hold === undefined)
    return retentionDays === undefined ? `change how ${names} is kept` : `set ${names} to keep mail ${period}`;
  const change =
    hold === null
      ? `lift the legal hold ${release ? `“${release}” ` : ""}on ${names}`
      : `put ${names} under the legal hold “${hold}”`;
  return retentionDays === undefined ? change : `${change}, with mail kept ${period}`;
}

/** Without `--yes`, the command only counts. */
const deletion = ({ yes }: Values, what: string): string =>
  yes === false ? `preview the deletion of ${what}` : `delete ${what}`;

function restoring({ file, erased, revoked, unknown }: Values): string {
  const again = `with mails erased again: ${erased}, and rights ended again: ${revoked}`;
  return `restore the backup ${file}, ${again}${unknown ? `. ${`${unknown}`.replace(/\.$/, "")}` : ""}`;
}

export const ARCHIVE_ACTIONS = {
  "set keeping": { says: keeping, calls: [`PUT ${ADMIN}/holds`, `PUT ${ADMIN}/mailboxes/{mailbox}/keeping`] },
  "add hold": {
    says: ({ names }) => keeping({ mailboxes: [names].flat().slice(0, -1), hold: [names].flat().at(-1) }),
    calls: ["mailboxes hold"],
  },
  "release hold": {
    says: ({ names, hold }) => keeping({ mailboxes: names, hold: null, release: hold }),
    calls: ["mailboxes release"],
  },
  "set retention": {
    says: ({ name, days }) => keeping({ mailbox: name, retentionDays: /^forever$/i.test(`${days}`) ? null : days }),
    calls: ["mailboxes retain"],
  },
  "delete mail": {
    says: "delete mail {id} from {mailbox}",
    calls: [`DELETE ${ADMIN}/mailboxes/{mailbox}/messages/{id}`, "delete mail"],
  },
  "delete mails": { says: "delete {count} mails of {mailbox}" },
  "delete mailbox": {
    says: (values) => deletion(values, `the mailbox ${values.mailbox ?? values.name}`),
    calls: [`DELETE ${ADMIN}/mailboxes/{mailbox}`, "delete mailbox"],
  },
  "delete person": {
    says: (values) => deletion(values, `the account, questions and sent mail of ${values.email ?? values.address}`),
    calls: [`DELETE ${ADMIN}/people/{email}`, "delete person"],
  },
  "delete history": { says: "delete their own questions, answers and votes", calls: ["DELETE /v1/me/history"] },
  backup: { says: "make the backup {file}", calls: ["backup"] },
  restore: { says: restoring },
  "confirm restore": {
    says: "confirm the last restore, so that mail expires again",
    calls: [`POST ${ADMIN}/restore/confirmation`, "confirm-restore"],
  },
  "move database": { says: "move the database to PostgreSQL" },
} satisfies Record<string, ActionKind>;
