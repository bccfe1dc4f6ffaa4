import { z } from "zod";
import { deleteHistory } from "../../accounts/erasure/history.ts";
import { ownMailboxes } from "../../accounts/own-mailboxes.ts";
import { setTimeZone, summarise } from "../../accounts/users.ts";
import { moveBrief } from "../../assistant/brief-schedule.ts";
import { OwnMailboxes, UserSummary } from "../../core/chat-schemas.ts";
import { PostbagError } from "../../core/errors.ts";
import { TimeZone } from "../../core/time.ts";
import { setConsent } from "../../trainer/consent.ts";
import { route } from "../route.ts";

const access = "user";

export const ME_ROUTES = [
  route({
    method: "get",
    path: "/v1/me",
    summary: "Your account and mailboxes",
    access,
    output: UserSummary,
    handle: ({ archive, user }) => summarise(archive.db, user),
  }),
  route({
    method: "get",
    path: "/v1/me/mailboxes",
    summary: "What you can search, and how fresh it is",
    access,
    output: OwnMailboxes,
    handle: ({ archive, user }) => ownMailboxes(archive.db, user),
  }),
  route({
    method: "put",
    path: "/v1/me/time-zone",
    summary: "Set your time zone, or with null go back to the standard one",
    access,
    input: z.object({ timeZone: TimeZone.nullable() }),
    async handle({ archive: { db }, settings, user, input: { timeZone } }) {
      await setTimeZone(db, user.id, timeZone);
      await moveBrief(db, user.id, timeZone ?? settings.POSTBAG_TIME_ZONE);
    },
  }),
  route({
    method: "put",
    path: "/v1/me/training",
    summary: "Opt the mailboxes that you own in to training, or out",
    access,
    audited: true,
    input: z.object({ optedIn: z.boolean() }),
    output: z.object({ mailboxes: z.array(z.string()) }),
    async handle({ archive: { db }, user, input }) {
      const owned = (await ownMailboxes(db, user)).mailboxes.flatMap(({ name, owned }) => (owned ? [name] : []));
      if (!owned.length)
        throw new PostbagError(
          "forbidden",
          `None of your mailboxes is owned by ${user.email}, so an admin decides on them.`,
        );
      for (const name of owned) await setConsent(db, name, input.optedIn);
      return { mailboxes: owned };
    },
  }),
  route({
    method: "delete",
    path: "/v1/me/history",
    summary: "Delete your questions, answers, votes, brief and watches, unless a legal hold covers them",
    access,
    audited: true,
    handle: ({ archive, user }) => deleteHistory(archive.db, user.id),
  }),
];
