import type { Generated } from "kysely";
import type { RunState } from "./training-schemas.ts";

export type Split = "train" | "validation" | "test";

/** The database as the code sees it. Moments are milliseconds since 1970; columns marked JSON hold its text. */
export interface Tables {
  /** One row. Its id keeps installs apart that share a Meilisearch or a Redis. */
  install: { id: string };

  mailboxes: {
    id: Generated<number>;
    name: string;
    given_owner: string | null;
    inferred_owner: string | null;
    /** The reason for a legal hold. */
    hold: string | null;
    retention_days: number | null;
    /** When an import or a sync last reached it. */
    imported_at: number | null;
    contacts_stale: Generated<number>;
  };
  messages: {
    id: string;
    mailbox_id: number;
    date: number | null;
    /** The Message-ID header of the first copy that was imported. */
    header_id: string;
    subject: string;
    /** The subject without its "Re:" and "Fwd:", in lower case. */
    topic: string;
    /** JSON: `{from, to, cc}`. */
    correspondents: string;
    /** JSON. */
    attachments: string;
    /** JSON: the text of each attachment. Null if it has none, or if they have not been read. */
    attachment_texts: string | null;
    text: string;
  };
  /** The Message-ID of every copy of a message. */
  header_ids: { message_id: string; header_id: string };
  /** The Message-IDs in a message's References and In-Reply-To. */
  header_references: { message_id: string; header_id: string };
  /** Messages that are not in the search index yet. */
  unindexed: { message_id: string };
  /** Deleted messages that are still in it. */
  unindexing: { message_id: string };
  /** The ids of mails that an admin has deleted, which no import may bring back. */
  deleted_messages: { id: string; mailbox_id: number };

  /** With `every_seconds` it is a source. `options` is JSON, and `secret` is encrypted. */
  imports: {
    id: Generated<number>;
    created_at: number;
    origin: string;
    options: string;
    every_seconds: number | null;
    secret: string | null;
    mailbox_id: number | null;
  };
  /** `work`, `cursor` and `tally` are JSON. `due_at` is null once nothing is left to do. */
  import_parts: {
    id: Generated<number>;
    import_id: number;
    work: string;
    cursor: string | null;
    tally: string;
    due_at: number | null;
    holder: string | null;
    attempts: Generated<number>;
    finished_at: number | null;
    error: string | null;
  };
  import_failures: { id: Generated<number>; part_id: number; place: string; name: string; cause: string };

  /** Rebuilt from a mailbox's headers after each import. `message_id` is the first mail with this address. */
  contacts: {
    message_id: string;
    mailbox_id: number;
    first_date: number | null;
    address: string;
    name: string;
    /** The words of the name and the address, each between spaces. */
    words: string;
    /** Mails from the mailbox's owner to this address. */
    written_to: number;
    mails: number;
  };
  /** Acronyms and project codes that a message explains. `term` is in lower case. */
  definitions: { message_id: string; term: string; meaning: string };
  glossary: { term: string; meaning: string };

  users: {
    id: Generated<number>;
    email: string;
    admin: number;
    time_zone: string | null;
    deactivated: Generated<number>;
  };
  tokens: { hash: string; user_id: number; created_at: number };
  grants: { user_id: number; mailbox_id: number };
  groups: { id: Generated<number>; name: string };
  group_members: { group_id: number; user_id: number };
  group_grants: { group_id: number; mailbox_id: number };
  /** `id` is Discord's. */
  discord_accounts: { id: string; user_id: number };
  link_codes: { hash: string; user_id: number; expires_at: number };
  /** Sign-in links and cookies. */
  console_keys: { hash: string; user_id: number; kind: "link" | "session"; from_chat: number; expires_at: number };
  reviewers: { user_id: number; mailbox_id: number };
  audit: { id: Generated<number>; created_at: number; actor: string; via: string; action: string; outcome: string };

  /** `record` is the whole episode as JSON. `user_id` is null for questions asked at the terminal. */
  episodes: {
    id: string;
    user_id: number | null;
    created_at: number;
    model: string;
    status: string;
    record: string;
    ms: number | null;
  };
  /** Every message whose text an episode holds. */
  episode_messages: { episode_id: string; message_id: string };
  votes: {
    episode_id: string;
    user_id: number;
    vote: "up" | "down";
    correction: string | null;
    reason: string | null;
    created_at: number;
  };
  /** Chat messages that a bot has taken on or posted, and the episode that each one holds. */
  chat_messages: { key: string; user_id: number; episode_id: string | null; created_at: number };
  /** What a bot has promised to do. `payload` is JSON. It and `held_until` are null once the job is finished. */
  chat_jobs: {
    key: string;
    platform: string;
    account: string | null;
    payload: string | null;
    attempts: number;
    held_until: number | null;
    created_at: number;
  };

  /** A mailbox is here once it has been opted in or given a split. `threads` splits it thread by thread. */
  training_mailboxes: { mailbox_id: number; opted_in: number; split: Split | "threads" | null };
  /** `record` is the question as JSON, in the format of `golden export`. */
  golden_questions: { id: string; mailbox_id: number; split: Split; origin: "imported" | "generated"; record: string };
  /** The mails that a golden question was made from. */
  golden_messages: { golden_id: string; message_id: string };
  /** Mails that the teacher has already been shown. */
  taught_messages: { message_id: string };
  /** What a vote has become. `message_id` is the mail that supports `answer`. */
  tasks: {
    episode_id: string;
    user_id: number;
    kind: "golden" | "hard" | "ranked";
    state: "ready" | "unchecked" | "review" | "rejected";
    answer: string | null;
    /** Once a reviewer has changed `answer`: as JSON, the kind and the answer that the vote gave. */
    voted_answer: string | null;
    message_id: string | null;
  };
  /** The judge model's replies, by a hash of what it was asked. Holds no text. */
  judgements: { key: string; holds: number };
  /** `verdict` and `golden` are JSON: what the judge found, and the golden question that it judged by. */
  verdicts: { episode_id: string; judge: string; verdict: string; golden: string };
  /** A person's word on whether an episode's answer is right. It stands above the verdict. */
  labels: { episode_id: string; correct: number };
  rewards: { episode_id: string; term: string; value: number; weight: number };
  /** The reward stream's source. An event names what changed, and holds no text. */
  reward_events: {
    id: Generated<number>;
    kind: "vote" | "correction" | "unvote" | "verdict";
    episode_id: string;
    created_at: number;
    handled: Generated<number>;
  };
  /** `record` is JSON. */
  calibrations: { judge: string; created_at: number; record: string };
  /** An admin's choice between two episodes. */
  choices: { better_id: string; worse_id: string };
  /** `record` is an imported preference pair as JSON, and `id` its hash. */
  imported_pairs: { id: string; record: string };
  /** The newest is in use. `record` is JSON. */
  preference_models: { id: Generated<number>; created_at: number; record: string };

  runs: {
    id: Generated<number>;
    state: RunState;
    /** 1 while it is queued or running, and unique, so that there is one run at a time. */
    active: 1 | null;
    created_at: number;
    /** The trainer that works on it, and when that last gave a sign of life. */
    holder: string | null;
    seen_at: number;
    /** JSON: what was asked for. */
    plan: string;
    /** JSON: how far it has come. */
    standing: string;
    /** Why its adapters are retired. */
    withdrawn: string | null;
    /** 1 once a mail that it trained on has been deleted. */
    stale: Generated<number>;
  };
  /** `record` is JSON. Step 0 is the live model before training. */
  run_steps: { run_id: number; step: number; record: string };
  /** `mark` is JSON: how the episode did, without any of its text. */
  run_episodes: {
    run_id: number;
    episode_id: string;
    purpose: "rollout" | "validation" | "gate-live" | "gate-candidate";
    step: number;
    exercise_id: string;
    mark: string;
  };
  /** What a run trained on, including what the adapter that it went on from did. */
  run_mailboxes: { run_id: number; mailbox_id: number };
  run_messages: { run_id: number; message_id: string };
  /** `objection` says why it has not passed the gate. */
  adapters: {
    name: string;
    run_id: number;
    base_model: string;
    prompt_version: string;
    objection: string | null;
    created_at: number;
  };
  /** The newest that can be served is live. Null is the base model. */
  promotions: { id: Generated<number>; adapter: string | null; created_at: number };
  /** `record` is JSON, and null until the checkup is done. */
  checkups: { due_at: number; record: string | null };
  alerts: { id: Generated<number>; text: string; created_at: number };
}
