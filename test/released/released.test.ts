// What a program can name. Update the snapshot with `vitest run -u test/released`, and list in CHANGELOG.md all that it loses.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { expect, onTestFinished, test } from "vitest";
import { createProgram } from "../../cli/program.ts";
import { Settings } from "../../core/settings.ts";
import { startApi } from "../support/api.ts";
import { overHttp } from "../support/mcp.ts";
import { surfaceOf } from "./surface.ts";

test("the commands, flags, settings, routes, tools and fields are those of the snapshot", async () => {
  const api = await startApi();
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close().finally(api.stop));
  await client.connect(overHttp(api.url, api.tokens.owen));
  const today = surfaceOf({
    program: await createProgram(),
    settings: Object.keys(Settings.shape),
    document: (await api.call("", "GET", "/openapi.json")).body,
    tools: (await client.listTools()).tools,
  });
  const lines = Object.entries(today).map(([name, parts]) => [name, ...parts.toSorted()].join(" "));
  await expect(`${lines.sort().join("\n")}\n`).toMatchFileSnapshot("surface.txt");
});
