import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { listAudit } from "../../accounts/audit.ts";
import { grant } from "../../accounts/grants.ts";
import { openDatabase, transact } from "../../core/database.ts";
import { startApi } from "../support/api.ts";

test("while another process holds SQLite's write lock, writes wait and searches go on", async () => {
  const api = await startApi();
  onTestFinished(api.stop);
  await grant(api.db, "zoe@corp.example", "owen");
  const importer = await openDatabase(api.settings.POSTBAG_HOME);
  const writes = await transact(importer, async () => {
    const writes = [
      api.call("owen", "PUT", "/v1/me/time-zone", { timeZone: "UTC" }),
      api.call("zoe", "POST", "/v1/ask", { question: "How much is the oven deposit?" }),
    ];
    await sleep(200);
    expect((await api.call("zoe", "GET", "/v1/search?q=oven")).status).toBe(200);
    return writes;
  });
  expect((await Promise.all(writes)).map(({ status }) => status)).toEqual([204, 200]);
  await expect
    .poll(() => listAudit(api.db, { limit: 10, offset: 0 }))
    .toContainEqual(expect.objectContaining({ sentence: "zoe@corp.example asked a question of owen." }));
});
