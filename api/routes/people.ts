import * as z from "zod";
import { grant, revoke } from "../../accounts/grants.ts";
import { addMember, deleteGroup, GroupSummary, listGroups, removeMember } from "../../accounts/groups.ts";
import { setReviewer } from "../../accounts/reviewers.ts";
import { importUsers, UserImport } from "../../accounts/user-import.ts";
import {
  addUser,
  issueToken,
  keepingAnAdmin,
  ListedUser,
  listUsers,
  NewUser,
  revokeCredentials,
} from "../../accounts/users.ts";
import { UPLOAD_PATH } from "../limits.ts";
import { route, uploadRoute } from "../route.ts";
import { bytesOf } from "../upload.ts";

export const PEOPLE_ROUTES = [
  route("GET /v1/admin/users", "admin", {
    summary: "List users and their grants",
    output: z.object({ users: z.array(ListedUser) }),
    handle: async ({ db }) => ({ users: await listUsers(db) }),
  }),
  route("POST /v1/admin/users", "guarded", {
    summary: "Add a user, or change one",
    input: NewUser,
    handle: ({ db, actor, input }) => keepingAnAdmin(db, (db) => addUser(db, input, actor)),
  }),
  uploadRoute(`POST ${UPLOAD_PATH}/users`, "guarded", {
    summary: "Add users, grants and members of groups from CSV or .xlsx",
    input: z.object({ file: z.string().max(255).default("The file"), dryRun: z.stringbool().default(false) }),
    auditedAs: (input) => input,
    output: UserImport,
    handle: async ({ db, actor, input: { file, dryRun }, upload }) =>
      importUsers(db, { name: file, bytes: await bytesOf(upload), dryRun }, actor),
  }),
  route("PUT /v1/admin/users/{email}/grants/{mailbox}", "admin", {
    summary: "Let a user read a mailbox",
    handle: ({ db, actor, params }) => grant(db, params.email, params.mailbox, actor),
  }),
  route("DELETE /v1/admin/users/{email}/grants/{mailbox}", "admin", {
    summary: "Take a mailbox from a user",
    handle: async ({ db, actor, params }) => void (await revoke(db, params.email, params.mailbox, actor)),
  }),
  route("PUT /v1/admin/grants/{who}/{mailbox}", "operator", {
    summary: "Let a user or `group:NAME` read a mailbox",
    handle: ({ db, actor, params }) => grant(db, params.who, params.mailbox, actor),
  }),
  route("DELETE /v1/admin/grants/{who}/{mailbox}", "operator", {
    summary: "Take a mailbox from a user or `group:NAME`",
    output: z.object({ stillThrough: z.array(z.string()).describe("Groups that still give the user this mailbox.") }),
    handle: async ({ db, actor, params }) => ({ stillThrough: await revoke(db, params.who, params.mailbox, actor) }),
  }),
  route("PUT /v1/admin/users/{email}/reviews/{mailbox}", "admin", {
    summary: "Let an admin read what training makes of a mailbox",
    handle: ({ db, actor, params }) => setReviewer(db, params.email, params.mailbox, true, actor),
  }),
  route("DELETE /v1/admin/users/{email}/reviews/{mailbox}", "admin", {
    summary: "End an admin's right to review a mailbox",
    handle: ({ db, actor, params }) => setReviewer(db, params.email, params.mailbox, false, actor),
  }),
  route("POST /v1/admin/users/{email}/tokens", "guarded", {
    summary: "Make a token for a user",
    output: z.object({ token: z.string() }),
    handle: async ({ db, user, params }) => ({ token: await issueToken(db, params.email, user) }),
  }),
  route("DELETE /v1/admin/users/{email}/tokens", "admin", {
    summary: "End a user's tokens, sessions and chat links, and those that were made with them",
    handle: async ({ db, actor, params }) => void (await revokeCredentials(db, params.email, actor)),
  }),
  route("GET /v1/admin/groups", "admin", {
    summary: "List groups, with their members and mailboxes",
    output: z.object({ groups: z.array(GroupSummary) }),
    handle: async ({ db }) => ({ groups: await listGroups(db) }),
  }),
  route("PUT /v1/admin/groups/{group}/members/{email}", "admin", {
    summary: "Add a user to a group, which is made if it is new",
    handle: ({ db, actor, params }) => addMember(db, params.group, params.email, actor),
  }),
  route("DELETE /v1/admin/groups/{group}/members/{email}", "admin", {
    summary: "Take a user out of a group",
    handle: ({ db, actor, params }) => removeMember(db, params.group, params.email, actor),
  }),
  route("DELETE /v1/admin/groups/{group}", "admin", {
    summary: "Delete a group and its grants",
    handle: ({ db, actor, params }) => deleteGroup(db, params.group, actor),
  }),
];
