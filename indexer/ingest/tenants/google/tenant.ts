import { admin } from "@googleapis/admin";
import { PostbagError } from "../../../../core/errors.ts";
import { type Connection, hasStatus, type Tenant, unlessMissing } from "../tenant.ts";
import type { GoogleApp } from "../vendors.ts";
import { gmailMailbox } from "./mailbox.ts";
import { openSession } from "./session.ts";

const USERS_SCOPE = "admin.directory.user.readonly";

async function allPages<Page extends { nextPageToken?: string | null }>(
  list: (pageToken: string | undefined) => Promise<Page>,
): Promise<Page[]> {
  const pages = [await list(undefined)];
  for (let next = pages[0]?.nextPageToken; next; next = pages.at(-1)?.nextPageToken) pages.push(await list(next));
  return pages;
}

export function googleTenant(app: GoogleApp, connection: Connection): Tenant {
  async function directoryFor(scope: string) {
    const { options, dataOf } = await openSession(app, connection, { address: app.admin }, scope);
    return { directory: admin({ version: "directory_v1", ...options }), dataOf };
  }

  async function idsInGroup(groupKey: string): Promise<Set<string | null | undefined>> {
    const { directory, dataOf } = await directoryFor("admin.directory.group.member.readonly");
    const pages = await allPages((pageToken) =>
      dataOf(directory.members.list({ groupKey, includeDerivedMembership: true, maxResults: 200, pageToken })),
    ).catch((error) => {
      if (!hasStatus(error, 400, 404)) throw error;
      throw new PostbagError("not_found", `The tenant has no group ${groupKey}. Give the group's address.`);
    });
    return new Set(pages.flatMap(({ members = [] }) => members.map(({ id }) => id)));
  }

  return {
    idsInGroup,
    async members() {
      const { directory, dataOf } = await directoryFor(USERS_SCOPE);
      const pages = await allPages((pageToken) =>
        dataOf(directory.users.list({ customer: "my_customer", maxResults: 500, pageToken })),
      );
      return pages
        .flatMap(({ users = [] }) => users)
        .flatMap(({ id, primaryEmail, suspended, archived }) => {
          // Google gives no token for a suspended or archived user, so their mail cannot be read.
          const isActive = !suspended && !archived;
          return id && primaryEmail ? [{ id, address: primaryEmail.toLowerCase(), isActive, isWanted: isActive }] : [];
        });
    },
    async mailbox({ id, address }, withTrash = false) {
      async function confirm(): Promise<void> {
        const { directory, dataOf } = await directoryFor(USERS_SCOPE);
        const user = await dataOf(directory.users.get({ userKey: id })).catch(unlessMissing);
        if (user?.primaryEmail?.toLowerCase() !== address)
          throw new PostbagError(
            "unavailable",
            "The account has been renamed or deleted since the directory was read.",
          );
      }
      const session = await openSession(app, connection, { address, id, confirm }, "gmail.readonly");
      return gmailMailbox(session, address, withTrash);
    },
  };
}
