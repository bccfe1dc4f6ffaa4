// Follows a tenant's directory. Only a change there has an effect, so a sync never undoes what an admin has done here.
import type { Selectable } from "kysely";
import { raiseAlert } from "../../../core/alerts.ts";
import type { Database } from "../../../core/database.ts";
import { upsert } from "../../../core/statements.ts";
import type { Tables } from "../../../core/tables.ts";
import { ensureMailbox, setOwner } from "../../mailboxes.ts";
import { namesakes } from "../imports/targets.ts";
import type { Member } from "./tenant.ts";

/** What the directory does to users and grants, which the layers above keep. Each step must be safe to repeat. */
export interface People {
  /** Makes the user if they are new, and lets them read their mailbox. */
  admit(address: string, mailboxId: number): Promise<void>;
  /** Returns whether there was an active user to deactivate. The only admin is "refused", and tried again at each sync. */
  offboard(address: string): Promise<boolean | "refused">;
  /** Makes no user where there is none. */
  reactivate(address: string): Promise<void>;
  /** Whether the address has a user with a grant of their own on the mailbox. */
  isGranted(address: string, mailboxId: number): Promise<boolean>;
  /** Returns false, and changes nothing, unless `from` has a user and `to` has none. */
  rename(from: string, to: string): Promise<boolean>;
}

export type MemberRow = Selectable<Tables["tenant_members"]>;

export class Roster {
  private readonly db: Database;
  private readonly people: People;
  private readonly tenant: string;
  private readonly rows: Map<string, MemberRow>;

  private constructor(db: Database, people: People, tenant: string, rows: MemberRow[]) {
    [this.db, this.people, this.tenant] = [db, people, tenant];
    this.rows = new Map(rows.map((row) => [row.id, row]));
  }

  static async load(db: Database, people: People, tenant: string): Promise<Roster> {
    return new Roster(db, people, tenant, await db.selectFrom("tenant_members").selectAll().execute());
  }

  /** Null if the member's mailbox was deleted here. */
  mailboxIdOf = ({ id }: Member): number | null => this.rows.get(id)?.mailbox_id ?? null;

  /** Ends the rights of leavers, and then those of addresses that have changed hands. It gives nobody a new mailbox. */
  async followLeavers(members: Member[]): Promise<void> {
    const byId = new Map(members.map((member) => [member.id, member]));
    for (const row of this.rows.values()) {
      const member = byId.get(row.id);
      if (member && row.tenant !== this.tenant) await this.save({ ...row, tenant: this.tenant });
      if (row.active && (member ? !member.isActive : row.tenant === this.tenant)) await this.leave(row);
    }
    // Of two renames in a chain, the one to a free address makes room for the other.
    const renamed = members.filter(({ id, address }) => (this.rows.get(id)?.address ?? address) !== address);
    for (const member of renamed.sort((a, b) => Number(this.isTaken(a)) - Number(this.isTaken(b))))
      await this.rename(member);
  }

  /** Call `followLeavers` first, so that an address is closed before its new holder is looked at. */
  async followJoiners(members: Member[]): Promise<void> {
    for (const member of members) {
      const row = this.rows.get(member.id);
      if (!row && member.isWanted) await this.join(member);
      else if (row && !row.active && member.isActive) await this.comeBack(member, row);
    }
  }

  private othersThan({ id }: Member): MemberRow[] {
    return [...this.rows.values()].filter((row) => row.id !== id && row.tenant === this.tenant);
  }

  /** Whether the address was another person's. Its user then holds that person's grants and questions. */
  private isTaken = (member: Member): boolean => this.othersThan(member).some((row) => row.address === member.address);

  private async save(row: MemberRow): Promise<void> {
    await upsert(this.db, "tenant_members", ["id"], row);
    this.rows.set(row.id, row);
  }

  private async leave(row: MemberRow): Promise<void> {
    const outcome = await this.people.offboard(row.address);
    if (outcome !== "refused") await this.save({ ...row, tenant: this.tenant, active: 0, offboarded: Number(outcome) });
  }

  private async admit(member: Member, mailboxId: number | null): Promise<void> {
    if (!this.isTaken(member)) return void (mailboxId && (await this.people.admit(member.address, mailboxId)));
    await raiseAlert(
      this.db,
      `${member.address} has passed to another person in ${this.tenant}, who has no access yet. ` +
        "Revoke the earlier person's grants, and then activate the user and grant the new mailbox.",
    );
  }

  private async comeBack(member: Member, row: MemberRow): Promise<void> {
    if (row.offboarded && !this.isTaken(member)) await this.people.reactivate(member.address);
    if (!row.admitted) await this.admit(member, row.mailbox_id);
    await this.save({ ...row, active: 1, offboarded: 0, admitted: 1 });
  }

  /** The user moves to the new address, unless either was another person's. The mailbox keeps its name. */
  private async rename(member: Member): Promise<void> {
    const { address } = member;
    const row = this.rows.get(member.id) as MemberRow;
    const wasShared = this.isTaken({ ...member, address: row.address });
    if (wasShared || this.isTaken(member) || !(await this.people.rename(row.address, address))) {
      // What an admin has revoked or erased under the old address is not given anew.
      if (wasShared || (await this.people.isGranted(row.address, row.mailbox_id ?? 0))) row.admitted = 0;
      if ((await this.people.offboard(row.address)) === "refused") return;
    }
    if (row.active && !row.admitted) await this.admit(member, row.mailbox_id);
    if (row.mailbox_id) await setOwner(this.db, row.mailbox_id, address);
    await this.save({ ...row, address, admitted: row.active || row.admitted });
  }

  /** A mailbox of the same name is filled further only if it is this address's, and no earlier holder's of that. */
  private async mailboxFor(member: Member): Promise<number> {
    const { address } = member;
    const claimed = this.othersThan(member).map(({ mailbox_id }) => mailbox_id);
    const { mailboxes, freeName } = await namesakes(this.db, address);
    const own = mailboxes.find(({ id, given_owner }) => given_owner === address && !claimed.includes(id));
    return own?.id ?? ensureMailbox(this.db, freeName, address);
  }

  private async join(member: Member): Promise<void> {
    const { id, address, isActive } = member;
    const row = { id, address, tenant: this.tenant, offboarded: 0, mailbox_id: await this.mailboxFor(member) };
    if (!isActive) return this.leave({ ...row, active: 0, admitted: 0 });
    await this.admit(member, row.mailbox_id);
    await this.save({ ...row, active: 1, admitted: 1 });
  }
}
