import { findMessage, viewOf } from "../../indexer/retrieval/reading/view.ts";

export const viewMessage = async (db, scope, id) => viewOf(db, await findMessage(db, scope, id));
