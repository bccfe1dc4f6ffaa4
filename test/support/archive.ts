import { inject } from "vitest";
import { engineOf, openContext } from "../../cli/context.ts";
import { noProgress } from "../../core/log.ts";
import { askerOf } from "../../core/scope.ts";
import { readSettings } from "../../core/settings.ts";
import { importMail } from "../../indexer/import.ts";
import { runIndexing } from "../../indexer/indexing.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { search } from "../../indexer/search/search.ts";
import { eml, folderWith } from "./files.ts";

export const settingsWith = (given = {}) => {
  const home = folderWith();
  return readSettings({ ...inject("services"), POSTBAG_HOME: home, ...given }, home);
};

/** A fresh database and index. `mailboxes` maps each name to its mails, given as `eml` takes them. */
export async function archiveWith(mailboxes = {}, given = {}) {
  const context = await openContext(settingsWith(given), noProgress);
  const { db, settings } = context;
  const archive = { db, engine: await engineOf(context) };
  const ids = {};

  const store = (path, mailbox = "box", owner = undefined) =>
    importMail(db, [{ path, mailbox, owner }], { progress: noProgress, onStored: async () => {} });
  async function index() {
    for (const { id, name } of await listMailboxes(db)) ids[name] = id;
    await runIndexing(db, archive.engine, { mailboxIds: Object.values(ids) });
  }
  for (const [name, mails] of Object.entries(mailboxes)) {
    await store(folderWith(Object.fromEntries(mails.map((mail, at) => [`${at}.eml`, eml(mail)]))), name);
  }
  if (Object.keys(mailboxes).length) await index();

  const asker = ({ mailbox = Object.keys(ids)[0], asOf, zone = "UTC" } = {}) => askerOf([ids[mailbox]], zone, asOf);
  /** The subjects that a search finds, best first. */
  async function subjects(text, options = {}) {
    const { hits } = await search(archive, asker(options), { text, ...options });
    return hits.map(({ message }) => message.subject);
  }
  return { archive, db, settings, ids, store, index, asker, subjects };
}
