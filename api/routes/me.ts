import * as z from "zod";
import { deleteHistory } from "../../accounts/erasure/history.ts";
import { ownMailboxes } from "../../accounts/own-mailboxes.ts";
import { setTimeZone, summarise } from "../../accounts/users.ts";
import { moveBrief } from "../../assistant/brief-schedule.ts";
import { OwnMailboxes, UserSummary } from "../../core/chat-schemas.ts";
import { PostbagError } from "../../core/errors.ts";
import { TimeZone } from "../../core/time.ts";
import { setConsent } from "../../trainer/consent.ts";
import { route } from "../route.ts";

export const ME_ROUTES = [
  route("GET /v1/me", "user", {
    summary: "Your account and mailboxes",
    output: UserSummary,
    handle: ({ db, user }) => summarise(db, user),
  }),
  route("GET /v1/me/mailboxes", "user", {
    summary: "What you can search, and how fresh it is",
    output: OwnMailboxes,
    handle: ({ db, user }) => ownMailboxes(db, user),
  }),
  route("PUT /v1/me/time-zone", "user", {
    summary: "Set your time zone, or with null go back to the standard one",
    input: z.object({ timeZone: TimeZone.nullable() }),
    async handle({ db, settings, user, input: { timeZone } }) {
      await setTimeZone(db, user.id, timeZone);
      await moveBrief(db, user.id, timeZone ?? settings.POSTBAG_TIME_ZONE);
    },
  }),
  route("PUT /v1/me/training", "user", {
    summary: "Opt the mailboxes that you own in to training, or out",
    audited: true,
    input: z.object({ optedIn: z.boolean() }),
    output: z.object({ mailboxes: z.array(z.string()) }),
    async handle({ db, user, input }) {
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
  route("DELETE /v1/me/history", "user", {
    summary: "Delete your questions, answers, votes, brief and watches, unless a legal hold covers them",
    audited: true,
    handle: ({ db, user }) => deleteHistory(db, user.id),
  }),
];
