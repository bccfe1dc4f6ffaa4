import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import express from "express";
import { expect, onTestFinished, test, vi } from "vitest";
import { llamaCppHost } from "../../models/hosts/llama-cpp.ts";
import { folderWith } from "../support/files.ts";

/** As in llama.cpp, a reload reads the file, waits for the models that it lacks to stop, and then keeps what it read. */
async function routerWith(model) {
  const presets = join(folderWith({ "models.ini": `[${model}]\nlora = x\n` }), "models.ini");
  const router = { served: [model], stopping: false };
  const app = express().use(express.json());
  app.get("/v1/models", (_, response) => response.json({ data: router.served.map((id) => ({ id })) }));
  app.get("/models", async (_, response) => {
    const wanted = readFileSync(presets, "utf8").match(/(?<=^\[).*(?=\])/gm) ?? [];
    router.stopping = router.served.some((name) => !wanted.includes(name));
    if (router.stopping && !router.waited) {
      router.waited = true;
      await sleep(500);
    }
    router.served = wanted;
    response.json({});
  });
  app.post("/tokenize", ({ body }, response) =>
    response.status(router.served.includes(body.model) ? 200 : 400).json({ tokens: [] }),
  );
  const listener = app.listen(0, "127.0.0.1");
  await once(listener, "listening");
  onTestFinished(() => listener.close().closeAllConnections());
  return { router, host: llamaCppHost({ url: `http://127.0.0.1:${listener.address().port}` }, presets) };
}

test.each(["run-1", "run-2"])("%s stays loaded when it is asked for while run-1 is being stopped", async (model) => {
  const { router, host } = await routerWith("run-1");
  const unloading = host.unload("run-1");
  await vi.waitUntil(() => router.stopping, { interval: 5, timeout: 10_000 });
  await Promise.all([unloading, host.load(model, model, { everywhere: false })]);
  expect(await host.loaded()).toEqual([model]);
});
