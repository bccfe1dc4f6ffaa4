import * as z from "zod";
import { PlatformName } from "../../core/chat-schemas.ts";
import { route } from "../route.ts";
import { Condition, conditionOf } from "../troubles.ts";

export const TROUBLE_ROUTES = [
  route("GET /v1/admin/troubles", "admin", {
    summary: "What needs mending and how, the state of each part, and the live model",
    output: Condition,
    handle: conditionOf,
  }),
  route("PUT /v1/bot/report", "service", {
    summary: "Say whether your platform accepts you",
    input: z.object({ platform: PlatformName, failure: z.string().nullable() }),
    handle: async ({ presence, input: { platform, failure } }) => presence?.report(platform, { failure }),
  }),
];
