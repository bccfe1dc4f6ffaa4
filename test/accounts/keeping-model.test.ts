// Random sequences of what admins do, against a simple model of who may read what and what must exist.
import { dirname } from "node:path";
import fc from "fast-check";
import { expect, inject, test } from "vitest";
import { deleteMail, deleteMailbox, deletePerson } from "../../accounts/erasure/deletions.ts";
import { setHold, setKeeping } from "../../accounts/erasure/keeping.ts";
import { expireMail } from "../../accounts/erasure/retention.ts";
import { grant, revoke } from "../../accounts/grants.ts";
import { addUser, grantedMailboxes, userByEmail } from "../../accounts/users.ts";
import { PostbagError } from "../../core/errors.ts";
import { askerOf } from "../../core/scope.ts";
import { DAY_MS } from "../../core/time.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { search } from "../../indexer/retrieval/search/search.ts";
import { archiveWith } from "../support/archive.ts";
import { eml, folderWith } from "../support/files.ts";
import { backupOf, flush, restoredFrom, subjectsByMailbox } from "../support/keeping.ts";

const PEOPLE = ["ann", "bo", "cy"];
const emailOf = (who) => `${who}@corp.example`;
/** Each person has sent two mails that are past the period, and two that are not. The subject is the mail's name. */
const MAILS = PEOPLE.flatMap((who) => ["old1", "old2", "new1", "new2"].map((kind) => `${who}-${kind}`));
const [senderOf, isOld] = [(mail) => mail.split("-")[0], (mail) => mail.includes("old")];
const RECENTLY = new Date(Date.now() - DAY_MS).toISOString();
const fileOf = (mail) =>
  eml({
    id: `<${mail}@x>`,
    subject: mail,
    from: emailOf(senderOf(mail)),
    date: isOld(mail) ? "2010-01-01" : RECENTLY,
    text: "Kiln.",
  });

/** `boxes` maps each name to its mails, readers, holds and whether it has a period. */
const newModel = () => ({ boxes: {}, erased: new Set(), backup: undefined });
const newBox = () => ({ mails: new Set(), readers: new Set(), holds: new Set(), expires: false });
const dueIn = ({ mails, holds, expires }) => (expires && !holds.size ? [...mails].filter(isOld) : []);

/** Removes something from a mailbox, and from that mailbox in the backup, to which a restore must not bring it back. */
function remove(model, name, set, value) {
  for (const boxes of [model.boxes, model.backup?.boxes]) boxes?.[name]?.[set].delete(value);
}

/** Each step's `model` returns false where the product must refuse. */
const STEPS = {
  import: {
    real: (world, { name, mails }) =>
      world.store(folderWith(Object.fromEntries(mails.map((mail) => [`${mail}.eml`, fileOf(mail)]))), name),
    model(model, { name, mails }) {
      model.boxes[name] ??= newBox();
      const box = model.boxes[name];
      const expired = dueIn({ ...box, mails });
      for (const mail of mails) if (!model.erased.has(mail) && !expired.includes(mail)) box.mails.add(mail);
    },
  },
  grant: {
    real: ({ db }, { name, who }) => addUser(db, { email: emailOf(who) }).then(() => grant(db, emailOf(who), name)),
    model: ({ boxes }, { name, who }) => !!boxes[name]?.readers.add(who),
  },
  revoke: {
    real: ({ db }, { name, who }) => addUser(db, { email: emailOf(who) }).then(() => revoke(db, emailOf(who), name)),
    model: ({ boxes }, { name, who }) => !!boxes[name] && void boxes[name].readers.delete(who),
  },
  hold: {
    real: ({ db }, { name, hold }) => setHold(db, { mailboxes: [name], hold }),
    model: ({ boxes }, { name, hold }) => !!boxes[name]?.holds.add(hold),
  },
  release: {
    real: ({ db }, { name, hold, confirm }) => setHold(db, { mailboxes: [name], hold: null, release: hold, confirm }),
    model({ boxes }, { name, hold, confirm }) {
      const box = boxes[name];
      if (!box?.holds.has(hold)) return false;
      const holds = new Set([...box.holds].filter((other) => other !== hold));
      return (confirm || !dueIn({ ...box, holds }).length) && box.holds.delete(hold);
    },
  },
  retain: {
    real: ({ db }, { name, expires }) => setKeeping(db, name, { retentionDays: expires ? 365 : null }),
    model: ({ boxes }, { name, expires }) => !!boxes[name] && !!Object.assign(boxes[name], { expires }),
  },
  expire: {
    async real({ db }) {
      while (await expireMail(db));
    },
    model(model) {
      for (const [name, box] of Object.entries(model.boxes))
        for (const mail of dueIn(box)) remove(model, name, "mails", mail);
    },
  },
  eraseMail: {
    real: ({ db }, { name, mails: [mail] }) => deleteMail(db, name, `<${mail}@x>`),
    model(model, { name, mails: [mail] }) {
      if (!model.boxes[name]?.mails.has(mail) || model.boxes[name].holds.size) return false;
      model.erased.add(mail);
      return remove(model, name, "mails", mail);
    },
  },
  erasePerson: {
    real: ({ db }, { who }) => addUser(db, { email: emailOf(who) }).then(() => deletePerson(db, emailOf(who))),
    model(model, { who }) {
      const sent = MAILS.filter((mail) => senderOf(mail) === who);
      if (Object.values(model.boxes).some(({ holds, mails }) => holds.size && sent.some((mail) => mails.has(mail))))
        return false;
      for (const name of Object.keys(model.boxes)) {
        remove(model, name, "readers", who);
        for (const mail of sent) remove(model, name, "mails", mail);
      }
      for (const mail of sent) model.erased.add(mail);
      return true;
    },
  },
  eraseMailbox: {
    real: ({ db }, { name }) => deleteMailbox(db, name),
    model({ boxes, backup }, { name }) {
      if (!boxes[name] || boxes[name].holds.size) return false;
      delete backup?.boxes[name];
      return delete boxes[name];
    },
  },
  backup: {
    async real(world) {
      await addUser(world.db, { email: "admin@corp.example" });
      world.backup = await backupOf(world);
    },
    model: (model) => Object.assign(model, { backup: { boxes: structuredClone(model.boxes) } }),
  },
  /** The database is lost, and the ledger is not. What was added since the backup goes, and no removal or hold is undone. */
  restore: {
    async real(world) {
      if (!world.backup) return;
      await world.db.destroy();
      const settings = { POSTBAG_ORIGINALS_FOLDER: dirname(dirname(world.backup.ledger)) };
      Object.assign(world, await restoredFrom(world.backup.file, { settings }));
      expect(world.result.ledger.unknown).toBeNull();
    },
    model(model) {
      if (!model.backup) return;
      const boxes = {};
      for (const [name, { readers, holds, expires }] of Object.entries(model.boxes)) {
        const saved = model.backup.boxes[name] ?? (holds.size && newBox());
        const stillReading = new Set([...(saved.readers ?? [])].filter((who) => readers.has(who)));
        if (saved) boxes[name] = { mails: new Set(saved.mails), readers: stillReading, holds, expires };
      }
      model.boxes = boxes;
    },
  },
};

const WEIGHTS = {
  import: 4,
  grant: 5,
  revoke: 4,
  hold: 2,
  release: 3,
  retain: 2,
  expire: 2,
  eraseMail: 2,
  backup: 2,
  restore: 3,
};
const step = fc.record({
  kind: fc.oneof(...Object.keys(STEPS).map((kind) => ({ arbitrary: fc.constant(kind), weight: WEIGHTS[kind] ?? 1 }))),
  name: fc.constantFrom("north", "south"),
  who: fc.constantFrom(...PEOPLE),
  mails: fc.shuffledSubarray(MAILS, { minLength: 3 }),
  hold: fc.constantFrom("Case 1", "Case 2"),
  confirm: fc.boolean(),
  expires: fc.constantFrom(true, true, false),
});

async function mailboxesOf(db, who) {
  const user = await userByEmail(db, emailOf(who));
  return user ? grantedMailboxes(db, user.id) : [];
}
const readBy = ({ boxes }, who) =>
  Object.keys(boxes)
    .filter((name) => boxes[name].readers.has(who))
    .sort();

async function expectStored({ db }, model, label) {
  const each = (part) => Object.fromEntries(Object.entries(model.boxes).map(([name, box]) => [name, part(box)]));
  expect(await subjectsByMailbox(db), label).toEqual(each(({ mails }) => [...mails].sort()));
  const keeping = (await listMailboxes(db)).map(({ name, holds, retentionDays }) => [name, [holds, !!retentionDays]]);
  expect(Object.fromEntries(keeping), label).toEqual(each(({ holds, expires }) => [[...holds].sort(), expires]));
  for (const who of PEOPLE)
    expect(
      (await mailboxesOf(db, who)).map(({ name }) => name),
      label,
    ).toEqual(readBy(model, who));
}

async function expectFound(world, model) {
  await world.index();
  for (const who of PEOPLE) {
    const asker = askerOf(
      (await mailboxesOf(world.db, who)).map(({ id }) => id),
      "UTC",
    );
    const { hits } = asker.scope.mailboxIds.length
      ? await search(world.archive, asker, { text: "kiln", limit: 50 })
      : { hits: [] };
    const readable = readBy(model, who).flatMap((name) => [...model.boxes[name].mails]);
    expect(new Set(hits.map(({ message }) => message.subject)), who).toEqual(new Set(readable));
  }
}

test("whatever admins do, exactly the right mail exists and is read by exactly the right people", {
  timeout: 600_000,
}, async () => {
  const isRefusal = (error) => error instanceof PostbagError && ["conflict", "not_found"].includes(error.code);
  const sequences = fc.asyncProperty(fc.array(step, { minLength: 50, maxLength: 50 }), async (steps) => {
    const [world, model] = [await archiveWith(), newModel()];
    for (const [at, { kind, ...values }] of steps.entries()) {
      const isDone = await STEPS[kind].real(world, values).then(
        () => true,
        (error) => (isRefusal(error) ? false : Promise.reject(error)),
      );
      await flush(world);
      expect(isDone, `step ${at}, ${kind}`).toBe(STEPS[kind].model(model, values) !== false);
      await expectStored(world, model, `after step ${at}, ${kind}`);
    }
    await expectFound(world, model);
    await world.db.destroy();
  });
  await fc.assert(sequences, { numRuns: inject("engine") === "postgres" ? 4 : 15, endOnFailure: true });
});
