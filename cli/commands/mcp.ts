// MCP on standard input and output, passed on to the API so that the token's scope and limits hold as they do there.

import { once } from "node:events";
import type { Command } from "@commander-js/extra-typings";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { ErrorCode, isJSONRPCRequest } from "@modelcontextprotocol/sdk/types.js";
import { PostbagError, rootCause } from "../../core/errors.ts";
import type { Settings } from "../../core/settings.ts";
import { openContext, terminalSettings } from "../context.ts";
import { terminalProgress } from "../output.ts";

async function localApi(settings: Settings): Promise<string> {
  const { runningApi } = await import("./stack.ts");
  const context = await openContext(settings, terminalProgress);
  return runningApi(context).finally(() => context.db.destroy());
}

async function relay(settings: Settings): Promise<void> {
  if (!settings.POSTBAG_TOKEN)
    throw new PostbagError("invalid", "POSTBAG_TOKEN is not set. `postbag users token EMAIL` prints one.");
  const address = settings.POSTBAG_API_URL ?? (await localApi(settings));
  const api = new StreamableHTTPClientTransport(new URL(`${address.replace(/\/$/, "")}/mcp`), {
    requestInit: { headers: { authorization: `Bearer ${settings.POSTBAG_TOKEN}` } },
  });
  const client = new StdioServerTransport();
  const underWay = new Set<Promise<unknown>>();
  api.onmessage = (message) => void client.send(message);
  client.onmessage = (message) => {
    const sending = api.send(message).catch(async (cause) => {
      const error = { code: ErrorCode.InternalError, message: `Postbag's API at ${address}: ${rootCause(cause)}` };
      if (isJSONRPCRequest(message)) await client.send({ jsonrpc: "2.0", id: message.id, error });
    });
    underWay.add(sending);
    void sending.then(() => underWay.delete(sending));
  };
  await api.start();
  await client.start();
  await once(process.stdin, "end");
  await Promise.all(underWay);
}

export const mcp = (command: Command): Command => command.action(() => relay(terminalSettings()));
