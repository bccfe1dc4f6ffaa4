// Linking chat accounts to users. Each platform that needs it gets the same routes, under its own name.
import * as z from "zod";
import { record } from "../../accounts/audit.ts";
import * as accounts from "../../accounts/chat-accounts.ts";
import { LinkCode, LinkedAccounts } from "../../core/chat-schemas.ts";
import { LINKED_PLATFORMS, LINKED_TITLES } from "../../core/settings/chat.ts";
import { type Route, route } from "../route.ts";

const Channel = z.string().max(100).describe("The channel of the bot's direct messages with the account.");

const routesOf = ({ name: platform, title, accountId }: (typeof LINKED_PLATFORMS)[number]): Route[] => [
  route(`PUT /v1/admin/users/{email}/${platform}`, "guarded", {
    summary: `Link a ${title} account to a user`,
    input: z.object({ id: accountId }),
    handle: ({ db, user, params, input: { id } }) => accounts.linkAccount(db, params.email, { platform, id }, user),
  }),
  route(`DELETE /v1/admin/users/{email}/${platform}`, "admin", {
    summary: `Unlink a user's ${title} account`,
    handle: ({ db, params }) => accounts.unlinkAccount(db, params.email, platform),
  }),
  route(`GET /v1/bot/${platform}-accounts`, "service", {
    summary: `List the linked ${title} accounts`,
    output: LinkedAccounts,
    handle: ({ db }) => accounts.linkedAccounts(db, platform),
  }),
  route(`POST /v1/bot/${platform}-accounts`, "service", {
    summary: `Link a ${title} account to the user whose code this is`,
    input: z.object({ id: accountId, code: z.string(), channel: Channel.optional() }),
    output: z.object({ email: z.string() }),
    async handle({ db, input: { id, code, channel } }) {
      const { email } = await accounts.redeemLinkCode(db, code, { platform, id });
      if (channel) await accounts.setDirectChannel(db, { platform, id }, channel);
      await record(db, { actor: email, via: "chat" }, "link chat account", { email, platform, id });
      return { email };
    },
  }),
  route(`PUT /v1/bot/${platform}-accounts/{id}`, "service", {
    summary: `Store the channel of the direct messages with a linked ${title} account`,
    input: z.object({ channel: Channel }),
    handle: ({ db, params: { id }, input }) => accounts.setDirectChannel(db, { platform, id }, input.channel),
  }),
];

export const LINK_ROUTES = [
  route("POST /v1/me/link-code", "user", {
    summary: `Get a code that links a ${LINKED_TITLES} account to you`,
    audited: true,
    output: LinkCode,
    handle: ({ db, user }) => accounts.issueLinkCode(db, user.email, user),
  }),
  route("POST /v1/admin/users/{email}/link-code", "guarded", {
    summary: `Make a code with which a user links their ${LINKED_TITLES} account`,
    output: LinkCode,
    handle: ({ db, user, params }) => accounts.issueLinkCode(db, params.email, user),
  }),
  ...LINKED_PLATFORMS.flatMap(routesOf),
];
