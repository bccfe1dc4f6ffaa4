// What a tenant does to users, grants and stored mail.
import type { Database } from "../core/database.ts";
import type { Settings } from "../core/settings.ts";
import type { Tenancy } from "../indexer/ingest/tenants/directory.ts";
import type { People } from "../indexer/ingest/tenants/members.ts";
import { mailboxNameOf } from "../indexer/retrieval/reading/view.ts";
import { record } from "./audit.ts";
import { followDeletions } from "./erasure/retention.ts";
import { grantOwner } from "./grants.ts";
import { DIRECTORY, offboard } from "./leavers.ts";
import { addUser, userByEmail } from "./users.ts";

function peopleOf(db: Database): People {
  return {
    admit: async (address, mailboxId) => grantOwner(db, address, await mailboxNameOf(db, { mailboxId }), DIRECTORY),
    offboard: (address) => offboard(db, address),
    async reactivate(email) {
      if (await userByEmail(db, email)) await addUser(db, { email, active: true }, DIRECTORY);
    },
    async isGranted(address, mailboxId) {
      const grants = db.selectFrom("grants").innerJoin("users", "users.id", "user_id").select("user_id");
      return Boolean(await grants.where("email", "=", address).where("mailbox_id", "=", mailboxId).executeTakeFirst());
    },
    async rename(from, to) {
      if (!(await userByEmail(db, from)) || (await userByEmail(db, to))) return false;
      await db.updateTable("users").set({ email: to }).where("email", "=", from).execute();
      await record(db, DIRECTORY, "change address", { from, to });
      return true;
    },
  };
}

export const tenancyOf = (db: Database, settings: Settings): Tenancy => ({
  gateways: settings,
  people: peopleOf(db),
  async onSynced(mailboxId) {
    if (settings.POSTBAG_SOURCE_DELETIONS === "follow") await followDeletions(db, mailboxId);
  },
});
