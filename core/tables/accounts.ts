import type { Generated } from "kysely";

interface Issued {
  /** The user with whose token or session a credential was made. Null for one made at the terminal. */
  issued_by: number | null;
}

export interface AccountTables {
  users: {
    id: Generated<number>;
    email: string;
    admin: number;
    time_zone: string | null;
    deactivated: Generated<number>;
    /** Whether it was the OpenID provider's claims that made them an admin. */
    admin_by_claim: Generated<number>;
    /** Whether a bot last reported their chat account as deactivated. */
    left_chat: Generated<number>;
    /** When the OpenID provider last stated their groups. What its claims gave counts only for a while from then. */
    claimed_at: number | null;
    /** When their credentials were last ended. The provider's tokens from before then are refused. */
    revoked_at: number | null;
  };
  tokens: { hash: string; user_id: number; created_at: number } & Issued;
  grants: { user_id: number; mailbox_id: number };
  /** `title` is what the OpenID provider or SCIM calls the group, in lower case. */
  groups: { id: Generated<number>; name: string; title: string | null };
  group_members: { group_id: number; user_id: number; by_claim: Generated<number> };
  group_grants: { group_id: number; mailbox_id: number };
  /** Chat accounts that are linked to a user. `id` and `direct_channel` are the platform's. */
  chat_accounts: { platform: string; id: string; user_id: number; direct_channel: string | null } & Issued;
  link_codes: { hash: string; user_id: number; expires_at: number } & Issued;
  /** Sign-in links and cookies. */
  console_keys: {
    hash: string;
    user_id: number;
    kind: "link" | "session";
    from_chat: number;
    expires_at: number;
  } & Issued;
  /** `attributes` is JSON. It and `user_name`, which is in lower case, are null once the directory has deleted the user. */
  scim_users: { id: string; user_id: number; user_name: string | null; attributes: string | null };
  scim_groups: { id: string; group_id: number; attributes: string };
  reviewers: { user_id: number; mailbox_id: number };
  audit: {
    id: Generated<number>;
    created_at: number;
    actor: string;
    via: string;
    action: string;
    /** The action's values, as JSON. */
    details: Generated<string>;
    outcome: string;
  };
  /** Chat messages that a bot has taken on or posted, and the episode that each one holds. */
  chat_messages: { key: string; user_id: number; episode_id: string | null; created_at: number };
  /** What a bot has promised to do. `payload` is JSON. It and `due_at` are null once the job is finished. */
  chat_jobs: {
    key: string;
    platform: string;
    account: string | null;
    payload: string | null;
    attempts: number;
    holder: string | null;
    due_at: number | null;
    created_at: number;
  };
}
