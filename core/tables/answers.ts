import type { Generated } from "kysely";

export interface AnswerTables {
  /** The mailboxes whose passages are embedded, because someone has asked them. */
  embedded_mailboxes: { mailbox_id: number; embedder: string; asked_at: number };
  /** `mailbox_id` and `date` are the message's. `digest` is a hash of the passage, whose end is not included. */
  passage_embeddings: {
    id: Generated<number>;
    message_id: string;
    mailbox_id: number;
    date: number | null;
    first_sentence: number;
    end_sentence: number;
    digest: string;
    vector: Buffer;
  };
  /** `record` is JSON: the calibration that turns a reply's probability into this model's confidence. */
  confidence_models: { model: string; created_at: number; record: string };
  /** `record` is JSON: the system text, tools and limits that a run has trained with. */
  prompts: { version: string; record: string };

  /** `record` is the whole episode as JSON. `user_id` is null for questions asked at the terminal. */
  episodes: {
    id: string;
    user_id: number | null;
    created_at: number;
    question: string | null;
    model: string;
    status: string;
    record: string;
    ms: number | null;
    /** Shared by the episodes that their asker sees on one page. Null where nobody signed in has asked. */
    conversation: string | null;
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
}
