// What SCIM's users and groups share.
import * as z from "zod";
import type { Database } from "../../core/database.ts";
import type { Actor } from "../audit.ts";

export const SCIM: Actor = { actor: "SCIM", via: "directory" };

export const Text = z.string().max(1000).optional();
/** Entra writes "True" and "False". */
export const Flag = z.union([z.boolean(), z.stringbool()], "must be true or false");

/** A kind of resource. The caller holds a transaction around whatever writes. */
export interface Stored<Attributes extends object = object> {
  /** The attributes that are kept. All others are dropped. */
  schema: z.ZodType<Attributes> & { shape: object };
  /** What the directory last sent, which a patch starts from. */
  attributesOf(db: Database, id: string): Promise<Attributes>;
  /** The resources as they are now, in a fixed order. `hints` may narrow them; the caller still applies its filter. */
  list(
    db: Database,
    hints: { id?: string | undefined; userName?: string | undefined },
  ): Promise<(Attributes & { id: string })[]>;
  /** Returns the new id. */
  create(db: Database, attributes: Attributes): Promise<string>;
  replace(db: Database, id: string, attributes: Attributes): Promise<void>;
  remove(db: Database, id: string): Promise<void>;
}
