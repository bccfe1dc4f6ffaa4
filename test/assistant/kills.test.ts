import getPort from "get-port";
import { expect, inject, onTestFinished, test } from "vitest";
import { SERVICE_TOKEN } from "../support/api.ts";
import { archiveWith } from "../support/archive.ts";
import { DEAD_TENANTS, DEAD_URL } from "../support/cli.ts";
import { crowdOf } from "./crowd.ts";

test("with the worker and the bots killed midway, briefs and matches reach nobody twice or wrongly", {
  timeout: 600_000,
}, async () => {
  const { db, settings, store } = await archiveWith();
  const port = await getPort({ host: "127.0.0.1" });
  const env = {
    ...inject("services"),
    ...DEAD_TENANTS,
    POSTBAG_HOME: settings.POSTBAG_HOME,
    DATABASE_URL: settings.DATABASE_URL,
    MODEL_URL: DEAD_URL,
    POSTBAG_PORT: `${port}`,
    POSTBAG_API_URL: `http://127.0.0.1:${port}`,
    POSTBAG_SERVICE_TOKEN: SERVICE_TOKEN,
    POSTBAG_CHAT_LEASE_SECONDS: "3",
  };
  const crowd = await crowdOf({
    db,
    env,
    size: 20,
    store: (folder) => store(folder, "", undefined, { eachFolder: true }),
  });
  onTestFinished(crowd.stop);
  const { matchesDue, faults } = await crowd.run();
  expect(matchesDue).toBe(54);
  expect(Object.entries(faults).filter(([, count]) => count)).toEqual([]);
});
