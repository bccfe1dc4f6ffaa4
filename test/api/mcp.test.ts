import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../core/package.ts";
import { startApi } from "../support/api.ts";
import { eml, folderWith } from "../support/files.ts";
import { overHttp } from "../support/mcp.ts";

let api;
beforeAll(async () => {
  api = await startApi();
  await api.store(folderWith({ mail: eml({ subject: "Minutes", text: `${"Talk. ".repeat(4000)}The end.` }) }), "owen");
  await api.index();
});
afterAll(() => api.stop());

const TRANSPORTS = {
  "Streamable HTTP": (token) => overHttp(api.url, token),
  stdio: (token) =>
    new StdioClientTransport({
      command: process.execPath,
      args: [packagePath("dist/cli/main.js"), "mcp"],
      cwd: folderWith(),
      env: { POSTBAG_HOME: folderWith(), POSTBAG_API_URL: api.url, POSTBAG_TOKEN: token },
    }),
};

describe.each(Object.keys(TRANSPORTS))("over %s", (name) => {
  async function connect(who) {
    const client = new Client({ name: "test", version: "1" });
    onTestFinished(() => client.close());
    await client.connect(TRANSPORTS[name](api.tokens[who] ?? who));
    return client;
  }

  test("ask, search and read work within the token's scope", async () => {
    const client = await connect("owen");
    const call = (name, input) => client.callTool({ name, arguments: input });
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["ask", "search", "read"]);

    api.model.script({ answer: "$4,200", sources: [1] });
    const { structuredContent: answer } = await call("ask", { question: "How much is the oven deposit?" });
    expect(answer).toMatchObject({ status: "answered", answer: "$4,200", sources: [{ subject: "Oven deposit" }] });

    const [{ id }] = (await call("search", { query: "minutes" })).structuredContent.results;
    expect((await call("read", { id, page: 2 })).structuredContent).toEqual({
      text: expect.stringMatching(/The end\.\s*$/),
      page: 2,
      pages: 2,
    });

    const [salary] = (await api.call("zoe", "GET", "/v1/search?q=salary")).body.results;
    expect((await call("search", { query: "salary" })).structuredContent.results).toEqual([]);
    expect(await call("read", { id: salary.id })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining("no such mail") }],
    });
    expect((await call("ask", { question: " " })).isError).toBe(true);
  });

  test("a wrong token is named", async () => {
    await expect(connect("pb_wrong")).rejects.toThrow(/postbag users token/);
  });
});
