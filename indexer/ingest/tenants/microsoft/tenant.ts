import type { User } from "@microsoft/microsoft-graph-types";
import { PostbagError } from "../../../../core/errors.ts";
import { type Connection, hasStatus, type Tenant } from "../tenant.ts";
import type { MicrosoftApp } from "../vendors.ts";
import { listAll, openGraph } from "./graph.ts";
import { graphMailbox } from "./mailbox.ts";

/** Several accounts may state one address, such as a person's and their admin account. Only one has the mailbox. */
function oneForEachAddress(users: User[]): User[] {
  const claim = ({ proxyAddresses, accountEnabled }: User): number =>
    (proxyAddresses?.some((address) => address.startsWith("SMTP:")) ? 2 : 0) + (accountEnabled ? 1 : 0);
  const weakestFirst = users.toSorted((a, b) => claim(a) - claim(b));
  return [...new Map(weakestFirst.map((user) => [user.mail?.toLowerCase(), user])).values()];
}

export function microsoftTenant(app: MicrosoftApp, connection: Connection): Tenant {
  const graphFor = (permission: string) => openGraph(app, connection, permission);

  async function idsInGroup(group: string): Promise<Set<string | undefined>> {
    const path = `/groups/${encodeURIComponent(group)}/transitiveMembers?$select=id&$top=999`;
    const members = await listAll<User>(graphFor("GroupMember.Read.All"), path).catch((error) => {
      if (!hasStatus(error, 400, 404)) throw error;
      throw new PostbagError("not_found", `The tenant has no group ${group}. Give the group's object id.`);
    });
    return new Set(members.map(({ id }) => id));
  }

  return {
    idsInGroup,
    async members() {
      const path = "/users?$select=id,mail,proxyAddresses,accountEnabled,userType&$top=999";
      const graph = graphFor("User.Read.All");
      const users = await listAll<User>(graph, path);
      // With only User.ReadBasic.All, Graph lists the users but leaves this out, and everyone would seem to have left.
      if (users.some(({ accountEnabled }) => typeof accountEnabled !== "boolean")) throw graph.denial();
      return oneForEachAddress(users.filter(({ userType }) => userType !== "Guest")).flatMap(
        ({ id, mail, accountEnabled }) =>
          id && mail ? [{ id, address: mail.toLowerCase(), isActive: !!accountEnabled, isWanted: true }] : [],
      );
    },
    mailbox: async ({ id }, withTrash = false) =>
      graphMailbox(graphFor("Mail.Read"), `/users/${encodeURIComponent(id)}`, withTrash),
  };
}
