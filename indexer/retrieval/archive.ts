import type { Database } from "../../core/database.ts";
import type { Encoders } from "./encoders.ts";
import type { SearchEngine } from "./search/engine.ts";

/** What searching and reading need. */
export interface Archive extends Encoders {
  db: Database;
  engine: SearchEngine;
}
