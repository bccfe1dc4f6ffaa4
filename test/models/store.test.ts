import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import express from "express";
import { expect, onTestFinished, test } from "vitest";
import { noProgress } from "../../core/log.ts";
import { DEFAULT_MODEL, obtainDefaultModel, obtainModel, SMALLEST_MODEL } from "../../models/store.ts";
import { folderWith } from "../support/files.ts";

/** A store whose hub, on loopback, has these repositories and refuses all others. */
async function storeWith(repositories, damage = (content) => content) {
  const app = express();
  app.get("/api/models/:owner/:name/tree/main", ({ params }, response) => {
    const files = repositories[`${params.owner}/${params.name}`];
    if (!files) return response.sendStatus(403);
    const oid = (content) => createHash("sha256").update(content).digest("hex");
    response.json(
      Object.entries(files).map(([path, content]) => ({ path, size: content.length, lfs: { oid: oid(content) } })),
    );
  });
  app.get("/:owner/:name/resolve/main/:file", ({ params }, response) =>
    response.send(damage(repositories[`${params.owner}/${params.name}`][params.file])),
  );
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  const notes = [];
  const hub = {
    url: `http://127.0.0.1:${server.address().port}`,
    progress: { ...noProgress, note: (text) => notes.push(text) },
  };
  return { store: { folder: folderWith(), hub }, notes, stop };
}

test("the default is downloaded in four bits, once, and then needs no network", async () => {
  const { store, notes, stop } = await storeWith({
    [DEFAULT_MODEL]: { "m-fp16.gguf": "large", "m-q4_k_m.gguf": "small" },
  });
  const model = await obtainDefaultModel(store);
  expect([model.name, readFileSync(model.path, "utf8"), notes]).toEqual([DEFAULT_MODEL, "small", []]);
  stop();
  expect(await obtainDefaultModel(store)).toEqual(model);
});

test("without the default, Postbag says so and goes on with the smallest model", async () => {
  const { store, notes } = await storeWith({ [SMALLEST_MODEL]: { "m.gguf": "tiny" } });
  expect((await obtainDefaultModel(store)).name).toBe(SMALLEST_MODEL);
  expect(notes).toEqual([expect.stringMatching(/Cannot download Qwen.*403.*Going on with HuggingFaceTB/)]);
  await expect(obtainModel(store, DEFAULT_MODEL)).rejects.toThrow(/Cannot download/);
});

test("two homes can download one model at once", async () => {
  const { store } = await storeWith({ "a/b": { "m.gguf": "right" } });
  const [first, second] = await Promise.all([obtainModel(store, "a/b"), obtainModel(store, "a/b")]);
  expect([second, readFileSync(first.path, "utf8")]).toEqual([first, "right"]);
});

test("a damaged download is refused and not kept", async () => {
  let damaged = true;
  const { store } = await storeWith({ "a/b": { "m.gguf": "right" } }, (content) => (damaged ? "wrong" : content));
  await expect(obtainModel(store, "a/b")).rejects.toThrow(/arrived damaged/);
  damaged = false;
  expect(readFileSync((await obtainModel(store, "a/b")).path, "utf8")).toBe("right");
});

test("a folder is used as it is, and one without a model is named", async () => {
  const { store } = await storeWith({});
  const folder = folderWith({ "m.gguf": "mine" });
  expect((await obtainModel(store, folder)).path).toBe(join(folder, "m.gguf"));
  await expect(obtainModel(store, folderWith())).rejects.toThrow(/neither a .gguf file nor config.json/);
  await expect(obtainModel(store, "/no/such/model")).rejects.toThrow(/is no file, folder/);
});
