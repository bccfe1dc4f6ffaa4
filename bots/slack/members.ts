// Who is behind a Slack account. The API is told who has been deactivated, so that their tokens and sessions end too.
import { LRUCache } from "lru-cache";
import { PostbagError } from "../../core/errors.ts";
import type { Logger } from "../../core/log.ts";
import { repeat } from "../../core/repeat.ts";
import type { Connection } from "../api/connection.ts";
import type { Platform, Sender } from "../platform.ts";
import type { SlackIdentity } from "./account.ts";
import { type ClientFor, orUndefined } from "./clients.ts";

/** Slack drops the events of a bot that is away, so the whole list is read this often, and at each start. */
const LIST_EVERY_MS = 60 * 60_000;
const RETRY_MS = 30_000;
const PAGE_MEMBERS = 200;
/** How old the facts about a member who asks may be, since users.info is rate-limited. */
const ASKER_MS = 60_000;
const MAX_MEMBERS = 200_000;

/** What events, `users.info` and `users.list` all tell of a member. */
interface Member {
  id?: string;
  team_id?: string;
  real_name?: string;
  tz?: string;
  enterprise_user?: { enterprise_id?: string };
  profile?: { email?: string };
  deleted?: boolean;
  is_stranger?: boolean;
  is_restricted?: boolean;
  is_ultra_restricted?: boolean;
  is_invited_user?: boolean;
  is_email_confirmed?: boolean;
}

/** Nobody has proved that an unconfirmed address is theirs. Some members who joined by single sign-on have one. */
const addressOf = ({ profile, is_email_confirmed }: Member): string | undefined =>
  is_email_confirmed === false ? undefined : profile?.email?.toLowerCase();

export interface Members extends Pick<Platform, "identify" | "find"> {
  /** For a `user_change` event. If it fails, the list is read again soon. */
  changed(member: Member): Promise<void>;
  stop(): void;
}

export function watchMembers(clientFor: ClientFor, identity: SlackIdentity, api: Connection, log: Logger): Members {
  const stopping = new AbortController();
  let listAt = 0;
  const askers = new LRUCache<string, Sender>({ max: MAX_MEMBERS, ttl: ASKER_MS });
  // From the list and the events, because Slack looks up only 50 addresses a minute and many briefs are due at once.
  const listed = new LRUCache<string, Sender>({ max: MAX_MEMBERS, ttl: 2 * LIST_EVERY_MS });
  const accounts = new LRUCache<string, string>({ max: MAX_MEMBERS });

  /** Slack also describes people of other organisations who share a channel. */
  const isOurs = ({ is_stranger, team_id, enterprise_user }: Member): boolean =>
    !is_stranger &&
    (team_id === identity.teamId ||
      Boolean(identity.enterpriseId && enterprise_user?.enterprise_id === identity.enterpriseId));

  function senderOf(member: Member | undefined): Sender | undefined {
    if (!member?.id || !isOurs(member) || member.deleted || member.is_restricted || member.is_ultra_restricted)
      return undefined;
    return { account: member.id, name: member.real_name ?? member.id, address: addressOf(member), timeZone: member.tz };
  }

  const lookUp = async (user: string): Promise<Member | undefined> =>
    (await clientFor("users.info").users.info({ user }).catch(orUndefined))?.user;

  async function identify(account: string): Promise<Sender> {
    const sender = askers.get(account) ?? senderOf(await lookUp(account));
    if (!sender) throw new PostbagError("forbidden", "I only answer full members of this workspace.");
    askers.set(account, sender, { noUpdateTTL: true });
    return sender;
  }

  async function find(recipient: string): Promise<Sender | undefined> {
    if (!recipient.includes("@")) return listed.get(recipient) ?? identify(recipient);
    const known = listed.get(accounts.get(recipient) ?? "");
    if (known?.address === recipient) return known;
    const found = await clientFor("users.lookupByEmail").users.lookupByEmail({ email: recipient }).catch(orUndefined);
    const sender = senderOf(found?.user);
    return sender?.address === recipient ? sender : undefined;
  }

  async function note(all: Member[]): Promise<void> {
    for (const member of all) {
      const sender = senderOf(member);
      listed.set(`${member.id}`, sender);
      if (sender?.address) accounts.set(sender.address, sender.account);
    }
    // An invitation that is withdrawn also leaves a deactivated account, of someone who never joined.
    const members = all.flatMap((member) => {
      const email = isOurs(member) && !member.is_invited_user && addressOf(member);
      return email ? [{ email, left: Boolean(member.deleted) }] : [];
    });
    if (members.length) await api.send("PUT /v1/bot/members", { platform: "slack", members });
  }

  const orListSoon = (error: unknown): never => {
    listAt = 0;
    throw error;
  };

  async function readList(): Promise<void> {
    listAt = Date.now() + LIST_EVERY_MS;
    for await (const page of clientFor("users.list").paginate("users.list", { limit: PAGE_MEMBERS })) {
      if (stopping.signal.aborted) return;
      await note((page as { members?: Member[] }).members ?? []);
    }
  }

  async function changed(member: Member): Promise<void> {
    const id = `${member.id}`;
    askers.delete(id);
    listed.delete(id);
    const lacksAddress = member.deleted && !member.profile?.email;
    await note([lacksAddress ? { ...member, profile: (await lookUp(id))?.profile } : member]);
  }

  const work = async () => (Date.now() < listAt ? undefined : readList().catch(orListSoon));
  void repeat([{ name: "reading Slack's members", work, idleMs: RETRY_MS }], log, stopping.signal);
  return { identify, find, changed: (member) => changed(member).catch(orListSoon), stop: () => stopping.abort() };
}
