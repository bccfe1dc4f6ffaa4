import type { Presence } from "../core/presence.ts";
import type { Settings } from "../core/settings.ts";
import type { Archive } from "../indexer/retrieval/search/search.ts";
import type { Models } from "../models/serving.ts";

export interface ApiParts {
  archive: Archive;
  models: Models;
  settings: Settings;
  /** Without Redis, the API answers all the same. */
  presence?: Presence | undefined;
}
