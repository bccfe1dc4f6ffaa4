import type { Command } from "@commander-js/extra-typings";
import { activeAdmins, isAdmin } from "../../accounts/rights.ts";
import { issueConsoleLink } from "../../accounts/sessions.ts";
import { activeUser, type User } from "../../accounts/users.ts";
import type { Database } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { runningApi } from "./stack.ts";

async function onlyAdmin(db: Database): Promise<User> {
  const [admin, another] = await activeAdmins(db);
  if (another) throw new PostbagError("invalid", "There are several admins. Say which: postbag console EMAIL");
  if (admin) return admin;
  const formerAdmins = db.selectFrom("users").select("email").where("admin", "=", 1).where("deactivated", "=", 1);
  const former = await formerAdmins.orderBy("email").executeTakeFirst();
  const cure = former
    ? `\`postbag users activate ${former.email}\` brings one back.`
    : "`postbag users add EMAIL --admin` makes one.";
  throw new PostbagError("not_found", `There is no active admin. ${cure}`);
}

const consoleLink = (command: Command): void =>
  command.argument("[email]", "whom to sign in (default: the only admin)").audited(async (context, email) => {
    const { db, settings } = context;
    const user = await (email === undefined ? onlyAdmin(db) : activeUser(db, email));
    const addressed = { ...settings, POSTBAG_API_URL: await runningApi(context) };
    const role = isAdmin(user) ? "as an admin" : "to their own mail, not as an admin";
    context.progress.note(`This link signs ${user.email} in ${role}. It works once, within ten minutes.`);
    const value = await issueConsoleLink(db, addressed, { user, fromChat: false });
    return { value, text: value.url };
  });

export { consoleLink as console };
