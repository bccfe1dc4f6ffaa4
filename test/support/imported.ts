import { messageFromRow } from "../../indexer/message.ts";
import { archiveWith } from "./archive.ts";
import { folderWith } from "./files.ts";

export const messagesIn = async (db) =>
  (await db.selectFrom("messages").selectAll().orderBy("subject").execute()).map(messageFromRow);

/** Imports a new folder with these files into a new archive. */
export async function imported(files, options = {}) {
  const made = await archiveWith();
  const folder = folderWith(files);
  const report = await made.store(folder, "box", undefined, options);
  const failures = report.failures.map(({ name, cause }) => `${name.slice(folder.length + 1)}: ${cause}`);
  const messages = await messagesIn(made.db);
  return { ...made, report, failures, messages, letters: messages.map(({ subject }) => subject).join("") };
}

export async function only(content) {
  const { messages, failures } = await imported({ mail: content });
  if (failures.length) throw new Error(failures.join());
  return messages[0];
}
