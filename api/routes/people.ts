import { z } from "zod";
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

const access = "admin";

export const PEOPLE_ROUTES = [
  route({
    method: "get",
    path: "/v1/admin/users",
    summary: "List users and their grants",
    access,
    output: z.object({ users: z.array(ListedUser) }),
    handle: async ({ archive: { db } }) => ({ users: await listUsers(db) }),
  }),
  route({
    method: "post",
    path: "/v1/admin/users",
    summary: "Add a user, or change one",
    access: "guarded",
    input: NewUser,
    handle: ({ archive: { db }, actor, input }) => keepingAnAdmin(db, (db) => addUser(db, input, actor)),
  }),
  uploadRoute({
    method: "post",
    path: `${UPLOAD_PATH}/users`,
    summary: "Add users, grants and members of groups from CSV or .xlsx",
    access: "guarded",
    input: z.object({ file: z.string().max(255).default("The file"), dryRun: z.stringbool().default(false) }),
    auditedAs: (input) => input,
    output: UserImport,
    handle: async ({ archive: { db }, actor, input: { file, dryRun }, upload }) =>
      importUsers(db, { name: file, bytes: await bytesOf(upload), dryRun }, actor),
  }),
  route({
    method: "put",
    path: "/v1/admin/users/{email}/grants/{mailbox}",
    summary: "Let a user read a mailbox",
    access,
    handle: ({ archive: { db }, actor, params }) => grant(db, params.email, params.mailbox, actor),
  }),
  route({
    method: "delete",
    path: "/v1/admin/users/{email}/grants/{mailbox}",
    summary: "Take a mailbox from a user",
    access,
    handle: async ({ archive: { db }, actor, params }) => void (await revoke(db, params.email, params.mailbox, actor)),
  }),
  route({
    method: "put",
    path: "/v1/admin/grants/{who}/{mailbox}",
    summary: "Let a user or `group:NAME` read a mailbox",
    access: "operator",
    handle: ({ archive: { db }, actor, params }) => grant(db, params.who, params.mailbox, actor),
  }),
  route({
    method: "delete",
    path: "/v1/admin/grants/{who}/{mailbox}",
    summary: "Take a mailbox from a user or `group:NAME`",
    access: "operator",
    output: z.object({ stillThrough: z.array(z.string()).describe("Groups that still give the user this mailbox.") }),
    handle: async ({ archive: { db }, actor, params }) => ({
      stillThrough: await revoke(db, params.who, params.mailbox, actor),
    }),
  }),
  route({
    method: "put",
    path: "/v1/admin/users/{email}/reviews/{mailbox}",
    summary: "Let an admin read what training makes of a mailbox",
    access,
    handle: ({ archive: { db }, actor, params }) => setReviewer(db, params.email, params.mailbox, true, actor),
  }),
  route({
    method: "delete",
    path: "/v1/admin/users/{email}/reviews/{mailbox}",
    summary: "End an admin's right to review a mailbox",
    access,
    handle: ({ archive: { db }, actor, params }) => setReviewer(db, params.email, params.mailbox, false, actor),
  }),
  route({
    method: "post",
    path: "/v1/admin/users/{email}/tokens",
    summary: "Make a token for a user",
    access: "guarded",
    output: z.object({ token: z.string() }),
    handle: async ({ archive: { db }, user, params }) => ({ token: await issueToken(db, params.email, user) }),
  }),
  route({
    method: "delete",
    path: "/v1/admin/users/{email}/tokens",
    summary: "End a user's tokens, sessions and chat links, and those that were made with them",
    access,
    handle: async ({ archive: { db }, actor, params }) => void (await revokeCredentials(db, params.email, actor)),
  }),
  route({
    method: "get",
    path: "/v1/admin/groups",
    summary: "List groups, with their members and mailboxes",
    access,
    output: z.object({ groups: z.array(GroupSummary) }),
    handle: async ({ archive: { db } }) => ({ groups: await listGroups(db) }),
  }),
  route({
    method: "put",
    path: "/v1/admin/groups/{group}/members/{email}",
    summary: "Add a user to a group, which is made if it is new",
    access,
    handle: ({ archive: { db }, actor, params }) => addMember(db, params.group, params.email, actor),
  }),
  route({
    method: "delete",
    path: "/v1/admin/groups/{group}/members/{email}",
    summary: "Take a user out of a group",
    access,
    handle: ({ archive: { db }, actor, params }) => removeMember(db, params.group, params.email, actor),
  }),
  route({
    method: "delete",
    path: "/v1/admin/groups/{group}",
    summary: "Delete a group and its grants",
    access,
    handle: ({ archive: { db }, actor, params }) => deleteGroup(db, params.group, actor),
  }),
];
