import type { AccountTables } from "./tables/accounts.ts";
import type { AnswerTables } from "./tables/answers.ts";
import type { AssistantTables } from "./tables/assistant.ts";
import type { DirectoryTables } from "./tables/directory.ts";
import type { ImportTables } from "./tables/imports.ts";
import type { MailTables } from "./tables/mail.ts";
import type { MailboxTables } from "./tables/mailboxes.ts";
import type { TrainingTables } from "./tables/training.ts";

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

/** The round in which each table is copied: after the tables that it refers to. The type lets none be forgotten. */
const COPY_ORDER: Record<Exclude<keyof Tables, "install" | "archive" | "ledger_queue">, 1 | 2 | 3 | 4> = {
  mailboxes: 1,
  deleted_messages: 3,
  erased_mail: 1,
  erased_senders: 1,
  holds: 3,
  messages: 2,
  text_continuations: 3,
  message_aliases: 3,
  rereads: 3,
  ocr_queue: 3,
  originals: 3,
  pending_packs: 1,
  header_ids: 3,
  header_references: 3,
  unindexed: 3,
  unindexing: 1,
  imports: 2,
  import_parts: 3,
  import_mailboxes: 3,
  mailbox_origins: 3,
  import_failures: 4,
  ocr_faults: 1,
  tenant_members: 2,
  remote_messages: 3,
  contacts: 3,
  contact_words: 4,
  definitions: 3,
  glossary: 1,
  events: 3,
  users: 1,
  tokens: 3,
  grants: 3,
  groups: 1,
  group_members: 3,
  group_grants: 3,
  chat_accounts: 3,
  link_codes: 3,
  console_keys: 3,
  scim_users: 3,
  scim_groups: 3,
  reviewers: 3,
  audit: 1,
  chat_messages: 3,
  chat_jobs: 1,
  confidence_models: 1,
  prompts: 1,
  embedded_mailboxes: 2,
  passage_embeddings: 3,
  episodes: 2,
  episode_messages: 3,
  votes: 3,
  briefs: 2,
  dismissals: 3,
  watches: 2,
  arrivals: 3,
  watch_matches: 3,
  mailbox_requests: 1,
  training_mailboxes: 3,
  golden_questions: 2,
  golden_messages: 3,
  taught_messages: 3,
  tasks: 3,
  task_reviews: 3,
  judgements: 1,
  verdicts: 3,
  labels: 3,
  rewards: 3,
  reward_events: 3,
  calibrations: 1,
  choices: 3,
  imported_pairs: 1,
  preference_models: 1,
  runs: 1,
  run_steps: 3,
  run_episodes: 3,
  run_mailboxes: 3,
  run_messages: 3,
  adapters: 2,
  promotions: 3,
  checkups: 1,
  trainer_requests: 1,
  alerts: 1,
};

/** The tables that are copied, in that order. */
export const TABLES = Object.entries(COPY_ORDER)
  .sort(([, a], [, b]) => a - b)
  .map(([name]) => name);
