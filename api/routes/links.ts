// Linking chat accounts to users. Each platform that needs it gets the same routes, under its own name.
import { z } from "zod";
import { record } from "../../accounts/audit.ts";
import * as accounts from "../../accounts/chat-accounts.ts";
import { LinkCode, LinkedAccounts } from "../../core/chat-schemas.ts";
import { LINKED_PLATFORMS, LINKED_TITLES } from "../../core/settings/chat.ts";
import { type Route, route } from "../route.ts";

const Channel = z.string().max(100).describe("The channel of the bot's direct messages with the account.");

const routesOf = ({ name: platform, title, accountId }: (typeof LINKED_PLATFORMS)[number]): Route[] => [
  route({
    method: "put",
    path: `/v1/admin/users/{email}/${platform}`,
    summary: `Link a ${title} account to a user`,
    access: "guarded",
    input: z.object({ id: accountId }),
    handle: ({ archive: { db }, user, params, input: { id } }) =>
      accounts.linkAccount(db, params.email, { platform, id }, user),
  }),
  route({
    method: "delete",
    path: `/v1/admin/users/{email}/${platform}`,
    summary: `Unlink a user's ${title} account`,
    access: "admin",
    handle: ({ archive: { db }, params }) => accounts.unlinkAccount(db, params.email, platform),
  }),
  route({
    method: "get",
    path: `/v1/bot/${platform}-accounts`,
    summary: `List the linked ${title} accounts`,
    access: "service",
    output: LinkedAccounts,
    handle: ({ archive: { db } }) => accounts.linkedAccounts(db, platform),
  }),
  route({
    method: "post",
    path: `/v1/bot/${platform}-accounts`,
    summary: `Link a ${title} account to the user whose code this is`,
    access: "service",
    input: z.object({ id: accountId, code: z.string(), channel: Channel.optional() }),
    output: z.object({ email: z.string() }),
    async handle({ archive: { db }, input: { id, code, channel } }) {
      const { email } = await accounts.redeemLinkCode(db, code, { platform, id });
      if (channel) await accounts.setDirectChannel(db, { platform, id }, channel);
      await record(db, { actor: email, via: "chat" }, "link chat account", { email, platform, id });
      return { email };
    },
  }),
  route({
    method: "put",
    path: `/v1/bot/${platform}-accounts/{id}`,
    summary: `Store the channel of the direct messages with a linked ${title} account`,
    access: "service",
    input: z.object({ channel: Channel }),
    handle: ({ archive: { db }, params: { id }, input }) =>
      accounts.setDirectChannel(db, { platform, id }, input.channel),
  }),
];

export const LINK_ROUTES = [
  route({
    method: "post",
    path: "/v1/me/link-code",
    summary: `Get a code that links a ${LINKED_TITLES} account to you`,
    access: "user",
    audited: true,
    output: LinkCode,
    handle: ({ archive: { db }, user }) => accounts.issueLinkCode(db, user.email, user),
  }),
  route({
    method: "post",
    path: "/v1/admin/users/{email}/link-code",
    summary: `Make a code with which a user links their ${LINKED_TITLES} account`,
    access: "guarded",
    output: LinkCode,
    handle: ({ archive: { db }, user, params }) => accounts.issueLinkCode(db, params.email, user),
  }),
  ...LINKED_PLATFORMS.flatMap(routesOf),
];
