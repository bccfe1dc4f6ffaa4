import { ACCOUNT_COPY_ORDER, type AccountTables } from "./tables/accounts.ts";
import { ANSWER_COPY_ORDER, type AnswerTables } from "./tables/answers.ts";
import { ASSISTANT_COPY_ORDER, type AssistantTables } from "./tables/assistant.ts";
import { DIRECTORY_COPY_ORDER, type DirectoryTables } from "./tables/directory.ts";
import { IMPORT_COPY_ORDER, type ImportTables } from "./tables/imports.ts";
import { MAIL_COPY_ORDER, type MailTables } from "./tables/mail.ts";
import { MAILBOX_COPY_ORDER, type MailboxTables } from "./tables/mailboxes.ts";
import { TRAINING_COPY_ORDER, type TrainingTables } from "./tables/training.ts";

export type { Split } from "./tables/training.ts";

/** The database as the code sees it. Moments are milliseconds since 1970; columns marked JSON hold its text. */
export interface Tables
  extends MailboxTables,
    MailTables,
    ImportTables,
    DirectoryTables,
    AccountTables,
    AnswerTables,
    AssistantTables,
    TrainingTables {
  /** One row. Its id keeps installs apart that share a Meilisearch or a Redis. */
  install: { id: string };
}

/** Every table but `install`, each after the tables that it refers to. */
export const TABLES = Object.entries({
  ...MAILBOX_COPY_ORDER,
  ...MAIL_COPY_ORDER,
  ...IMPORT_COPY_ORDER,
  ...DIRECTORY_COPY_ORDER,
  ...ACCOUNT_COPY_ORDER,
  ...ANSWER_COPY_ORDER,
  ...ASSISTANT_COPY_ORDER,
  ...TRAINING_COPY_ORDER,
})
  .sort(([, a], [, b]) => a - b)
  .map(([name]) => name);
