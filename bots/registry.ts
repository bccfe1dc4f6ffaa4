import type { PlatformName } from "../core/settings/chat.ts";
import type { Bot } from "./platform.ts";

/** Each is loaded only when it is needed, because the platforms' SDKs are slow to load. */
export const BOTS: Record<PlatformName, () => Promise<Bot>> = {
  slack: () => import("./slack/bot.ts"),
  discord: () => import("./discord/bot.ts"),
};
