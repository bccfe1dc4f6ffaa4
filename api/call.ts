// What a route or an MCP tool is given to work with.
import { setTimeout as sleep } from "node:timers/promises";
import type { Response } from "express";
import { askerFor, tellOfLapsedClaims } from "../accounts/askers.ts";
import { auditCopy, auditRead } from "../accounts/audit.ts";
import { publicUrlOf } from "../accounts/sessions.ts";
import { grantedMailboxes, type User } from "../accounts/users.ts";
import { PostbagError } from "../core/errors.ts";
import { authorise, type Caller, identify } from "./identity.ts";
import { logOf } from "./observe.ts";
import { withReviewAccess } from "./review/access.ts";
import type { Call, Serving } from "./route.ts";

/** An import may hold the write lock. A search waits only this long for its audit entry, which is then written later. */
const AUDIT_WAIT_MS = 50;

export function callOf(serving: Serving, caller: Caller, response: Response): Call {
  const { archive, settings } = serving;
  const { db } = archive;
  const log = logOf(response);
  const leaving = new AbortController();
  response.on("close", () => leaving.abort());
  if (response.closed) leaving.abort();
  // Only a `service` route has no user, and its type does not offer one.
  const user = caller.user as User;
  const actor = { actor: caller.name, via: caller.via };
  const mailboxesUsed = new Set<number>();

  async function confirmAccess(): Promise<void> {
    if (!mailboxesUsed.size) return;
    const now = await identify(db, settings.POSTBAG_SERVICE_TOKEN, response.req);
    authorise(now, "user");
    const granted = new Set(now.user?.id === user.id ? (await grantedMailboxes(db, user.id)).map(({ id }) => id) : []);
    if ([...mailboxesUsed].some((id) => !granted.has(id)))
      throw new PostbagError("forbidden", "Your access to a mailbox ended while I was working on this. Ask again.");
  }

  return {
    ...serving,
    db,
    caller,
    actor,
    user,
    log,
    input: undefined,
    params: {},
    signal: leaving.signal,
    async asker(narrowing) {
      await tellOfLapsedClaims(db, user, publicUrlOf(settings));
      const asker = await askerFor(db, user, settings.POSTBAG_TIME_ZONE, narrowing);
      for (const id of asker.scope.mailboxIds) mailboxesUsed.add(id);
      return asker;
    },
    confirmAccess,
    withReviewAccess: (what, work) => withReviewAccess({ db, user, via: caller.via }, what, work),
    auditCopy: (reading, mailboxIds) => auditCopy(db, actor, reading, mailboxIds),
    auditRead: (reading, mailboxIds) =>
      Promise.race([
        auditRead(db, actor, reading, mailboxIds).catch((err) => log.error({ err }, "audit entry not written")),
        sleep(AUDIT_WAIT_MS),
      ]),
    onStep: () => undefined,
  };
}
