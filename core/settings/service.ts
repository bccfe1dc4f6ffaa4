import * as z from "zod";
import { TimeZone } from "../time.ts";
import { SIGN_IN_SETTINGS } from "./sign-in.ts";
import { httpUrl, list, longSecret, whole } from "./values.ts";

export const SERVICE_SETTINGS = {
  POSTBAG_TIME_ZONE: TimeZone.default("UTC"),
  POSTBAG_HOST: z.string().default("127.0.0.1"),
  POSTBAG_PORT: whole(1, 65535).optional(),
  POSTBAG_CORS_ORIGINS: list.pipe(z.array(httpUrl.transform((url) => new URL(url).origin))),
  POSTBAG_API_URL: httpUrl.optional(),
  POSTBAG_PUBLIC_URL: httpUrl.optional(),
  POSTBAG_TOKEN: z.string().optional(),
  POSTBAG_METRICS_TOKEN: longSecret.optional(),
  POSTBAG_MAX_AT_ONCE: whole(1, 100_000).optional(),
  POSTBAG_REQUESTS_PER_MINUTE: whole(1, 1_000_000).optional(),
  POSTBAG_PRICE_PER_HOUR: z.coerce.number("must be a number of dollars, such as 1.50").min(0).optional(),
  POSTBAG_SERVICE_TOKEN: longSecret.optional(),
  POSTBAG_LOG_LEVEL: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
  POSTBAG_HEALTH_PORT: whole(1, 65535).optional(),
  POSTBAG_SHUTDOWN_SECONDS: whole(1, 3600).default(8),
  ...SIGN_IN_SETTINGS,
};
