import type { Generated } from "kysely";
import type { RunState } from "../training-schemas.ts";

export type Split = "train" | "validation" | "test";

export interface TrainingTables {
  /** A mailbox is here once it has been opted in or given a split. `threads` splits it thread by thread. */
  training_mailboxes: { mailbox_id: number; opted_in: number; split: Split | "threads" | null };
  /** `record` is the question as JSON, in the format of `golden export`. */
  golden_questions: {
    id: string;
    mailbox_id: number;
    split: Split;
    origin: "imported" | "generated" | "written";
    record: string;
    /** 1 once a reviewer has reworded it. */
    edited: Generated<number>;
    /** 1 while a reviewer keeps it out of use. */
    rejected: Generated<number>;
  };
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
    message_id: string | null;
  };
  /** What reviewers have made of a task. It outlasts an opt-out, which deletes the task. */
  task_reviews: {
    episode_id: string;
    /** As JSON, the kind and the answer that the vote gave. The review ends when the vote gives others. */
    voted_answer: string;
    /** The reviewer's correction, the mail that supports it, and the reviewer who wrote it. */
    answer: string | null;
    message_id: string | null;
    reviewer_id: number | null;
    rejected: number;
  };
  /** The judge model's replies, by a hash of what it was asked. Holds no text. */
  judgements: { key: string; holds: number };
  /** `verdict` and `golden` are JSON: what the judge found, and the golden question that it judged by. */
  verdicts: { episode_id: string; judge: string; verdict: string; golden: string };
  /** A person's word on whether an episode's answer is right, and on whether it is supported. It stands above the verdict. */
  labels: { episode_id: string; correct: number | null; supported: number | null };
  /** Each episode's reward is the sum of `value` times `weight` over its terms. */
  rewards: { episode_id: string; term: string; value: number; weight: number };
  /** The reward stream's source. An event names what changed, and holds no text. */
  reward_events: {
    id: Generated<number>;
    kind: "vote" | "correction" | "unvote" | "verdict";
    episode_id: string;
    created_at: number;
    handled: Generated<number>;
  };
  /** Each judge's last calibration. `record` is JSON. */
  calibrations: { judge: string; created_at: number; record: string };
  /** An admin's choice between two episodes. */
  choices: { better_id: string; worse_id: string };
  /** `record` is an imported preference pair as JSON, and `id` its hash. */
  imported_pairs: { id: string; record: string };
  /** The newest preference model is in use. `record` is JSON. */
  preference_models: { id: Generated<number>; created_at: number; record: string };

  runs: {
    id: Generated<number>;
    state: RunState;
    /** 1 while it is queued or running, and unique, so that there is one run at a time. */
    active: 1 | null;
    created_at: number;
    /** Its lease, as in `core/leases.ts`. */
    holder: string | null;
    due_at: number;
    /** The run's `Plan` as JSON. */
    plan: string;
    /** The run's `RunProgress` as JSON. */
    standing: string;
    /** Why its adapters are retired. */
    withdrawn: string | null;
    /** 1 once a mail that it trained on has been deleted. */
    stale: Generated<number>;
  };
  /** `record` is JSON. Step 0 is the live model before training. */
  run_steps: { run_id: number; step: number; record: string };
  /** `mark` is the episode's metrics as JSON, without text or reward. `exercise_id` is its training example. */
  run_episodes: {
    run_id: number;
    episode_id: string;
    purpose: "rollout" | "validation" | "starting-model" | "gate-live" | "gate-candidate";
    step: number;
    exercise_id: string;
    mark: string;
  };
  /** What a run trained on, including what the adapter that it went on from did. */
  run_mailboxes: { run_id: number; mailbox_id: number };
  run_messages: { run_id: number; message_id: string };
  /** `objection` is the reason why the adapter has not passed the gate. */
  adapters: {
    name: string;
    run_id: number;
    base_model: string;
    prompt_version: string;
    objection: string | null;
    created_at: number;
  };
  /** The newest promotion whose adapter can be served decides what is live. A null adapter is the base model. */
  promotions: { id: Generated<number>; adapter: string | null; starter: Generated<number>; created_at: number };
  /** `record` is JSON, and null until the checkup is done. */
  checkups: { due_at: number; record: string | null };
  /** The latest request of each kind that an admin has made of the trainer. `record` is JSON. */
  trainer_requests: {
    kind: "checkup" | "generation";
    state: RunState;
    created_at: number;
    holder: string | null;
    due_at: number;
    record: string;
  };
  alerts: { id: Generated<number>; text: string; created_at: number };
}
