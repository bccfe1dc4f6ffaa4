// What an OpenID provider's claims make of a person: which user they are, their groups, and whether they are an admin.
import * as z from "zod";
import { type Database, transact } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import type { Settings } from "../core/settings.ts";
import { type Actor, record } from "./audit.ts";
import { isNameable, titleKeyOf } from "./group-names.ts";
import { groupTitled, removeMember } from "./groups.ts";
import { groupsOf } from "./rights.ts";
import { addUser, Email, type User, userByEmail, userOf } from "./users.ts";

const PROVIDER: Actor = { actor: "The sign-in provider", via: "directory" };

export type Claims = Record<string, unknown>;

/** Some providers write a boolean as text, and Entra also as "1". */
const isTrue = (claim: unknown): boolean => /^(true|1)$/i.test(`${claim}`);

/**
 * Okta never marks the address of someone from Active Directory or an HR system as verified. There, the user name is the
 * admin's to set, so it vouches for an address that equals it. Elsewhere people may choose theirs. Only Okta's ID tokens
 * have such a `jti`.
 */
const isOktaLogin = ({ jti, preferred_username: login }: Claims, email: string): boolean =>
  `${jti}`.startsWith("ID.") && Email.safeParse(login).data === email;

/**
 * People can type any address into a profile, so `email` counts only if the provider vouches for it, which Entra does
 * by `xms_edov`. Another claim is one that the admin has chosen to trust.
 */
function addressIn(claims: Claims, { POSTBAG_OIDC_EMAIL_CLAIM: name }: Settings): string {
  const email = Email.safeParse(claims[name]).data;
  if (!email)
    throw new PostbagError("forbidden", `Your provider sent no address in the claim "${name}". Tell an admin.`);
  const vouching = claims.email_verified ?? claims.xms_edov;
  if (name !== "email" || isTrue(vouching) || isOktaLogin(claims, email)) return email;
  const cause = vouching === undefined ? ": it sent neither email_verified nor xms_edov" : "";
  throw new PostbagError(
    "forbidden",
    `Your provider has not verified that ${email} is your address${cause}. Tell an admin.`,
  );
}

/** Providers leave the claim out for someone who is in no group. Entra also does for one in over 200, but says so. */
function groupsIn(claims: Claims, { POSTBAG_OIDC_GROUPS_CLAIM: name }: Settings): string[] {
  if (z.object({ [name]: z.string() }).safeParse(claims._claim_names).success)
    throw new PostbagError(
      "forbidden",
      "You are in more groups than your provider will list. An admin can have it send only those assigned to Postbag.",
    );
  return [claims[name]].flat().filter((group) => typeof group === "string");
}

/** Ends only the memberships that came from claims, so that those which an admin or SCIM made stay. */
async function followGroups(db: Database, { id: user_id, email }: User, titles: string[], mayAdd: boolean) {
  const wanted = new Map<number, string>();
  for (const title of titles.filter(isNameable)) {
    const { id, name } = await groupTitled(db, title, PROVIDER);
    wanted.set(id, name);
  }
  for (const { id, name, by_claim } of await groupsOf(db, user_id).execute())
    if (!wanted.delete(id) && by_claim) await removeMember(db, name, email, PROVIDER);
  for (const [group_id, group] of mayAdd ? wanted : []) {
    await db.insertInto("group_members").values({ group_id, user_id, by_claim: 1 }).execute();
    await record(db, PROVIDER, "add member", { group, email, byClaim: true });
  }
}

/** Claims take back only what claims gave, so a misspelt group cannot lock out the admins who were made by hand. */
async function followRole(db: Database, { id, email, ...user }: User, isAdmin: boolean, mayAdd: boolean) {
  if (isAdmin ? user.admin || !mayAdd : !user.admin_by_claim) return;
  const admin = Number(isAdmin);
  await db.updateTable("users").set({ admin, admin_by_claim: admin }).where("id", "=", id).execute();
  await record(db, PROVIDER, isAdmin ? "make admin" : "end admin", { email, byClaim: true });
}

const namesAdmin = (groups: string[], settings: Settings): boolean =>
  groups.some((group) => group === settings.POSTBAG_OIDC_ADMIN_GROUP);

/** Follows the groups that the provider stated at the moment `at`. Unless `mayAdd`, they only take rights away. */
async function follow(
  db: Database,
  settings: Settings,
  user: User,
  { groups, at, mayAdd }: { groups: string[]; at: number; mayAdd: boolean },
): Promise<void> {
  await followRole(db, user, namesAdmin(groups, settings), mayAdd);
  await followGroups(db, user, groups, mayAdd);
  if (mayAdd) await db.updateTable("users").set({ claimed_at: at }).where("id", "=", user.id).execute();
}

/** Returns the user whom a sign-in's claims name, brought up to date. A newcomer from one of the set domains is added. */
export async function admit(db: Database, settings: Settings, claims: Claims): Promise<User> {
  const [email, groups] = [addressIn(claims, settings), groupsIn(claims, settings)];
  const mayJoin =
    namesAdmin(groups, settings) || settings.POSTBAG_OIDC_DOMAINS.some((domain) => email.endsWith(`@${domain}`));
  return transact(db, async (db) => {
    const known = await userByEmail(db, email);
    if (known?.deactivated) throw new PostbagError("forbidden", `The Postbag account of ${email} is deactivated.`);
    if (!known && !mayJoin)
      throw new PostbagError("forbidden", `${email} has no Postbag account yet. Ask an admin to add it.`);
    await addUser(db, { email }, PROVIDER);
    await follow(db, settings, await userOf(db, email), { groups, at: Date.now(), mayAdd: true });
    return userOf(db, email);
  });
}

/**
 * Returns the address that an access token names, and follows its groups unless later ones are known. Providers put
 * groups in access tokens only if set up to, so a token without the claim changes nothing and renews nothing.
 */
export async function followAccessToken(db: Database, settings: Settings, claims: Claims): Promise<string> {
  const email = addressIn(claims, settings);
  const at = Math.min(Date.now(), 1000 * Number(claims.iat ?? 0));
  const known = await userByEmail(db, email);
  if (!known || known.deactivated) return email;
  if (known.revoked_at !== null && at <= known.revoked_at)
    throw new PostbagError("unauthorized", "The access token is refused: it was revoked. Sign in again.");
  if (claims[settings.POSTBAG_OIDC_GROUPS_CLAIM] === undefined) return email;
  const groups = groupsIn(claims, settings);
  // `iat` is in whole seconds. Of two statements within one second either may be the later, so the less generous counts.
  const lagOf = ({ claimed_at }: User): number => (claimed_at ?? 0) - at;
  if (lagOf(known) >= 1000 || (lagOf(known) >= 0 && !(await holdsMoreThan(db, settings, known, groups)))) return email;
  await transact(db, async (db) => {
    const user = await userOf(db, email);
    if (lagOf(user) < 1000) await follow(db, settings, user, { groups, at, mayAdd: lagOf(user) < 0 });
  });
  return email;
}

/** Read first, so that a token's every use need not wait for the write lock. */
async function holdsMoreThan(db: Database, settings: Settings, user: User, groups: string[]): Promise<boolean> {
  const held = await groupsOf(db, user.id).where("by_claim", "=", 1).execute();
  const titles = groups.map(titleKeyOf);
  return (
    held.some(({ title }) => !titles.includes(`${title}`)) ||
    Boolean(user.admin_by_claim && !namesAdmin(groups, settings))
  );
}
