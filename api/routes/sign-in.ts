// One-time links that sign a browser in.
import { issueConsoleLink } from "../../accounts/sessions.ts";
import { activeUser } from "../../accounts/users.ts";
import { ConsoleLink } from "../../core/chat-schemas.ts";
import { type Call, route } from "../route.ts";

const ownLink = ({ db, settings, user, caller }: Call) =>
  issueConsoleLink(db, settings, { user, fromChat: caller.fromChat });

export const SIGN_IN_ROUTES = [
  route("POST /v1/me/console-link", "user", {
    summary: "Get a link that signs you in to the web app, once",
    audited: true,
    output: ConsoleLink,
    handle: ownLink,
  }),
  route("POST /v1/admin/console-link", "operator", {
    summary: "Get such a link as an admin",
    output: ConsoleLink,
    handle: ownLink,
  }),
  route("POST /v1/admin/users/{email}/console-link", "guarded", {
    summary: "Make a link that signs a user in to the web app, once",
    output: ConsoleLink,
    handle: async ({ db, settings, user: issuer, params }) =>
      issueConsoleLink(db, settings, { user: await activeUser(db, params.email), fromChat: false, issuer }),
  }),
];
