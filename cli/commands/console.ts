import { activeAdmins, isAdmin } from "../../accounts/rights.ts";
import { issueConsoleLink } from "../../accounts/sessions.ts";
import { activeUser, type User } from "../../accounts/users.ts";
import type { Database } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import type { Context } from "../context.ts";
import { type JsonOption, print } from "../output.ts";
import { runningApi } from "./stack.ts";

async function onlyAdmin(db: Database): Promise<User> {
  const former = await db
    .selectFrom("users")
    .selectAll()
    .where("admin", "=", 1)
    .where("deactivated", "=", 1)
    .orderBy("email")
    .execute();
  const [admin, another] = await activeAdmins(db);
  if (another) throw new PostbagError("invalid", "There are several admins. Say which: postbag console EMAIL");
  if (admin) return admin;
  const cure = former[0]
    ? `\`postbag users activate ${former[0].email}\` brings one back.`
    : "`postbag users add EMAIL --admin` makes one.";
  throw new PostbagError("not_found", `There is no active admin. ${cure}`);
}

export async function consoleLink(context: Context, email: string | undefined, options: JsonOption): Promise<void> {
  const { db, settings } = context;
  const user = await (email === undefined ? onlyAdmin(db) : activeUser(db, email));
  const addressed = { ...settings, POSTBAG_API_URL: await runningApi(context) };
  const role = isAdmin(user) ? "as an admin" : "to their own mail, not as an admin";
  context.progress.note(`This link signs ${user.email} in ${role}. It works once, within ten minutes.`);
  print(options, await issueConsoleLink(db, addressed, { user, fromChat: false }), ({ url }) => url);
}
