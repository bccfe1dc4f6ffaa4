// Someone without a mailbox asks the admins for one, and is told when they have it, however it was granted.
import { userByChatAccount } from "../accounts/chat-accounts.ts";
import { notifyUser } from "../accounts/chat-notices.ts";
import { rightsOf } from "../accounts/rights.ts";
import { Email, grantedMailboxes, userByEmail } from "../accounts/users.ts";
import { raiseAlert } from "../core/alerts.ts";
import { type Database, transact } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { parse } from "../core/parse.ts";
import { PLATFORMS, type PlatformName } from "../core/settings/chat.ts";
import { DAY_MS } from "../core/time.ts";

/** After this long, asking again reminds the admins. */
const REMIND_MS = 7 * DAY_MS;

export interface Requester {
  /** An address, or the id of an account on a platform that knows none. */
  recipient: string;
  platform?: PlatformName;
  /** What the account calls itself. */
  name?: string | undefined;
}

/** Who asks, and what the admins are told. */
async function requestOf(db: Database, { recipient, platform, name }: Requester) {
  const accountId = platform && PLATFORMS[platform].accountId;
  const given = parse(accountId ?? Email, recipient, "The recipient");
  const user = await (accountId ? userByChatAccount(db, { platform, id: given }) : userByEmail(db, given));
  if (user?.deactivated) throw new PostbagError("forbidden", "Your Postbag account is deactivated.");
  if (user && (await grantedMailboxes(db, user.id)).length)
    throw new PostbagError("conflict", "You have a mailbox already. Ask me a question.");
  const who = user?.email ?? given;
  const asks = "asks for a mailbox. On the web app's People page,";
  if (user) return { who, text: `${who} ${asks} grant them one.` };
  if (!accountId) return { who, text: `${who} ${asks} add them and grant them one.` };
  const called = name ? `, which calls itself “${name.replace(/[\s\p{C}]+/gu, " ")}”,` : "";
  const account = `The ${PLATFORMS[platform].title} account ${who}${called}`;
  return { who, text: `${account} ${asks} grant them one and link the account, once you know whose it is.` };
}

/** Returns false if the admins have been told lately. */
export const requestMailbox = (db: Database, requester: Requester): Promise<boolean> =>
  transact(db, async (db) => {
    const { who, text } = await requestOf(db, requester);
    const created_at = Date.now();
    const added = await db
      .insertInto("mailbox_requests")
      .values({ who, created_at })
      .onConflict((conflict) =>
        conflict
          .column("who")
          .doUpdateSet({ created_at })
          .where("mailbox_requests.created_at", "<", created_at - REMIND_MS),
      )
      .returning("who")
      .executeTakeFirst();
    if (added) await raiseAlert(db, text);
    return added !== undefined;
  });

const grantedRequests = (db: Database) =>
  db
    .selectFrom("mailbox_requests")
    .leftJoin("chat_accounts", "chat_accounts.id", "who")
    .innerJoin("users", (join) =>
      join.on(({ eb, or, ref }) => or([eb("email", "=", ref("who")), eb("users.id", "=", ref("user_id"))])),
    )
    .select(["who", "users.id"])
    .where("deactivated", "=", 0)
    .where("users.id", "in", db.selectFrom(rightsOf(db)).select("rights.user_id"))
    .execute();

export async function tellOfGrants(db: Database): Promise<void> {
  if (!(await grantedRequests(db)).length) return;
  await transact(db, async (db) => {
    const granted = await grantedRequests(db);
    for (const { who } of granted) await db.deleteFrom("mailbox_requests").where("who", "=", who).execute();
    for (const id of new Set(granted.map(({ id }) => id))) {
      const names = (await grantedMailboxes(db, id)).map(({ name }) => name).join(", ");
      await notifyUser(db, id, `Your request has been granted: you can now ask me about the mail in ${names}.`);
    }
  });
}
