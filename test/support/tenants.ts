import { join } from "node:path";
import { tenancyOf } from "../../accounts/tenancy.ts";
import { takeUpPart } from "../../indexer/ingest/imports/run.ts";
import { startGoogle } from "../stand-ins/google.ts";
import { startMicrosoft } from "../stand-ins/microsoft.ts";
import { eml } from "./files.ts";

const RETRY_MS = 2000;

export const VENDORS = { microsoft: startMicrosoft, google: startGoogle };

/** Does all that is due, as a worker would, and without the wait before a failed part's next try. A pause is left to run. */
export async function workTenants({ db, importer, settings }) {
  const tenancy = tenancyOf(db, settings);
  for (let isRetrying = true; isRetrying; ) {
    while (await takeUpPart({ ...importer, tenancy }));
    const waiting = db
      .updateTable("import_parts")
      .set({ due_at: 0 })
      .where("attempts", ">", 0)
      .where("due_at", "<=", Date.now() + RETRY_MS);
    isRetrying = (await waiting.executeTakeFirst()).numUpdatedRows > 0;
  }
}

/** The arguments that add a stand-in's tenant, and the file that they name in `folder`. */
export function commandFor({ app }, folder) {
  const path = join(folder, "credentials");
  return app.kind === "microsoft"
    ? {
        path,
        content: `${app.clientSecret}\n`,
        args: ["sources", "add-microsoft", app.tenant, "--client-id", app.clientId, "--secret-file", path],
      }
    : { path, content: JSON.stringify(app.key), args: ["sources", "add-google", app.admin, "--key-file", path] };
}

export const lockerOf = (person) => `K-${4000 + person}`;

/** People p0, p1 and so on. One mail of each names their own locker, and a draft, junk and trash come on top. */
export function populate(company, people, mails) {
  for (let person = 0; person < people; person++) {
    const user = company.addUser(`p${person}@corp.example`);
    const to = user.address;
    user.deliver(eml({ to, subject: "Your locker", text: `Your locker number is ${lockerOf(person)}.` }));
    for (let at = 1; at < mails; at++) {
      const mail = eml({ to, subject: `Order ${at}`, text: `Order ${at} for desk ${person} ships on day ${at % 28}.` });
      user.deliver(mail, ["Inbox", "Sent", "Inbox/Orders"][at % 3]);
    }
    for (const folder of ["Drafts", "Junk", "Trash"]) user.deliver(eml({ to, subject: `In ${folder}` }), folder);
  }
}
