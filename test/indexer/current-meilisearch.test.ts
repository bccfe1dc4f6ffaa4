// Meilisearch 1.5 behind a proxy that adds what later releases have: a cutoff after which a search gives up silently.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, inject, onTestFinished, test } from "vitest";
import { SearchEngine } from "../../indexer/retrieval/search/engine.ts";

async function laterRelease() {
  const { MEILI_URL, MEILI_KEY } = inject("services");
  const own = { searchCutoffMs: null };
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const isSettings = url.endsWith("/settings");
    let body = (await text(request)) || undefined;
    if (isSettings && body) {
      const { searchCutoffMs = own.searchCutoffMs, ...known } = JSON.parse(body);
      own.searchCutoffMs = searchCutoffMs;
      body = JSON.stringify(known);
    }
    const passed = { authorization: headers.authorization, "content-type": "application/json" };
    const reply = await fetch(MEILI_URL + url, { method, body, headers: passed });
    const added = isSettings && method === "GET" && reply.ok ? own : {};
    response.writeHead(reply.status).end(JSON.stringify({ ...(await reply.json()), ...added }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  const address = { url: `http://127.0.0.1:${server.address().port}`, key: MEILI_KEY, index: "later-release" };
  return { own, engine: new SearchEngine(address) };
}

test("an index gets a cutoff past the request's timeout, and one without it is not trusted for totals", async () => {
  const { own, engine } = await laterRelease();
  await engine.create();
  expect([own.searchCutoffMs, await engine.state()]).toEqual([20_000, "current"]);
  own.searchCutoffMs = null;
  expect(await engine.state()).toBe("outdated");
});
