import type { Generated } from "kysely";
import type { PlatformName } from "../settings/chat.ts";

interface Standing {
  user_id: number;
  time_zone: string;
  /** The platform on which it was set up, if any. */
  platform: PlatformName | null;
}

export interface AssistantTables {
  /** `time` is HH:MM. `delivery` is the id of the last brief that was queued. */
  briefs: Standing & { time: string; weekends: number; due_at: number; delivery: string | null };
  /** Mails that a person wants out of their brief. `until` is null unless the mail is only snoozed. */
  dismissals: { user_id: number; message_id: string; created_at: number; until: number | null };
  watches: Standing & { id: Generated<number>; query: string; created_at: number };
  /** Newly stored mail of the last days, which has not been tested against the watches yet. */
  arrivals: { message_id: string; stored_at: number };
  /** `mail` is the same for a mail's copies in every mailbox. `delivery` is null until the match has been queued. */
  watch_matches: { watch_id: number; mail: string; message_id: string; stored_at: number; delivery: string | null };
  /** `who` is an address, or the id of a chat account that is not linked yet. */
  mailbox_requests: { who: string; created_at: number };
}
