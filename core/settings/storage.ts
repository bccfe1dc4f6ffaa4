import envPaths from "env-paths";
import * as z from "zod";
import { absolutePath, httpUrl, list, longSecret, whole } from "./values.ts";

export const folders = envPaths("postbag", { suffix: "" });

export const isLoopback = ({ hostname }: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

/** An address that is sent credentials. */
export const secureUrl = z
  .url({ protocol: /^https?$/, abort: true })
  .refine((url) => url.startsWith("https:") || isLoopback(new URL(url)), "must start with https://");

export const STORAGE_SETTINGS = {
  POSTBAG_HOME: absolutePath.prefault(folders.data),
  POSTBAG_CACHE: absolutePath.prefault(folders.cache),
  POSTBAG_ORIGINALS: z.enum(["on", "off"], 'must be "on" or "off"').default("on"),
  POSTBAG_ORIGINALS_FOLDER: absolutePath.optional(),
  POSTBAG_OCR: z
    .string()
    .regex(/^[a-z_]{3,}(\+[a-z_]{3,})*$/, 'must be "off", or Tesseract\'s languages such as "eng" or "eng+deu"')
    .default("off"),
  POSTBAG_SOURCE_DELETIONS: z.enum(["keep", "follow"], 'must be "keep" or "follow"').default("keep"),
  POSTBAG_GRANT_OWNERS: z.enum(["on", "off"], 'must be "on" or "off"').default("off"),
  POSTBAG_MAX_UPLOAD_MB: whole(1, 1_000_000).default(10_000),
  POSTBAG_IMAP_SERVERS: list.pipe(z.array(z.url({ protocol: /^imaps?$/, error: "must be such as imap://HOST:PORT" }))),
  MICROSOFT_API_URL: secureUrl.optional(),
  GOOGLE_API_URL: secureUrl.optional(),
  S3_URL: httpUrl.optional(),
  S3_REGION: z.string().default("us-east-1"),
  S3_ACCESS_KEY: z.string().optional(),
  S3_SECRET_KEY: z.string().optional(),
  POSTBAG_SECRET_KEY: longSecret.optional(),
  DATABASE_URL: z.url({ protocol: /^postgres(ql)?$/, error: "must be a URL that starts with postgres://" }).optional(),
  MEILI_URL: httpUrl.optional(),
  MEILI_KEY: z.string().optional(),
  REDIS_URL: z.url({ protocol: /^rediss?$/, error: "must be a URL that starts with redis:// or rediss://" }).optional(),
};
