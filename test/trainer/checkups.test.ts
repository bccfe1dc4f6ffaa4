import { afterEach, expect, test, vi } from "vitest";
import { newLease } from "../../core/leases.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { setConsent } from "../../trainer/consent.ts";
import { alertsAbout, runCheckup } from "../../trainer/evaluation/checkups/checkup.ts";
import { unseenQuestions } from "../../trainer/evaluation/checkups/requested.ts";
import { acquireCheckup, latestCheckups } from "../../trainer/evaluation/checkups/store.ts";
import { latestRequest, queueRequest, takeUpRequest } from "../../trainer/requests.ts";
import { startScriptedModel } from "../stand-ins/model.ts";
import { archiveWith } from "../support/archive.ts";
import { improvingPolicy, rightCall } from "../support/depots.ts";
import { trainingWith } from "../support/training.ts";

let stops = [];
afterEach(() => {
  for (const stop of stops) stop();
  stops = [];
});

test("a checkup measures the live model beside the reference, and alerts when accuracy drops", async () => {
  const reference = await startScriptedModel();
  const { db, parts, vllm, settings } = await trainingWith({
    REFERENCE_URL: reference.url,
    CHECKUP_SCHEDULE: "0 3 1 1 *",
  });
  stops = [reference.stop, vllm.stop];
  const claims = await Promise.all([acquireCheckup(db, settings), acquireCheckup(db, settings)]);
  expect(claims.filter(Boolean)).toHaveLength(1);

  const checkUp = (at) => runCheckup(parts, at, new AbortController().signal);
  vllm.policy = ({ prompt }) => rightCall(prompt);
  expect(await checkUp(1)).toMatchObject({
    live: { accuracy: 1, questions: 8 },
    reference: { model: "scripted", accuracy: 0.25 },
    alerts: [],
  });
  vllm.policy = improvingPolicy;
  await checkUp(2);
  expect(await db.selectFrom("alerts").select("text").execute()).toContainEqual({
    text: "Checkup: The accuracy of corp/base-model has dropped from 1.00 to 0.25.",
  });
  expect(await latestCheckups(db, 5)).toHaveLength(2);
});

test("a checkup that is asked for leaves out only what an adapter was trained on", async () => {
  const { db, vllm } = await trainingWith();
  stops = [vllm.stop];
  const count = async (isTrained) => (await unseenQuestions(db, isTrained, 100)).length;
  expect([await count(false), await count(true)]).toEqual([40, 8]);
  await setConsent(db, (await listMailboxes(db)).find(({ split }) => split === "train").name, false);
  expect(await count(true)).toBe(16);
});

test("a request is taken up once, and again after its trainer has died", async () => {
  const { db } = await archiveWith();
  const { signal } = new AbortController();
  const work = vi.fn(async (total) => ({ questions: total }));
  await queueRequest(db, "checkup", 5);
  await expect(queueRequest(db, "checkup", 5)).rejects.toThrow("under way");
  await db
    .updateTable("trainer_requests")
    .set({ state: "running", ...newLease() })
    .execute();
  await takeUpRequest(db, "checkup", signal, work);
  expect(work).not.toHaveBeenCalled();

  await db.updateTable("trainer_requests").set({ due_at: 1 }).execute();
  expect(await latestRequest(db, "checkup")).toMatchObject({ stalled: true });
  await Promise.all([takeUpRequest(db, "checkup", signal, work), takeUpRequest(db, "checkup", signal, work)]);
  expect(work).toHaveBeenCalledOnce();
  expect(await latestRequest(db, "checkup")).toMatchObject({ state: "done", stalled: false, result: { questions: 5 } });

  await queueRequest(db, "checkup", 5);
  await takeUpRequest(db, "checkup", signal, () => Promise.reject(new Error("No model.")));
  expect(await latestRequest(db, "checkup")).toMatchObject({ state: "failed", failure: "No model." });
});

test("a rise in time alerts, and luck does not", () => {
  const measured = (medianMs, right) => ({ model: "m", accuracy: 0.5, medianMs, right });
  const earlier = [measured(1000, { a: true, b: true, c: false })];
  expect(alertsAbout(measured(1500, { a: false, b: false, c: true }), earlier)).toEqual([]);
  expect(alertsAbout(measured(2000, {}), earlier)).toEqual(["The median time of m has risen from 1000 to 2000 ms."]);
});
