import { readFileSync } from "node:fs";
import { PostbagError } from "./errors.ts";

/** A UTF-8 file, without its byte order mark. */
export function readTextFile(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA")
      throw new PostbagError("invalid", `${path} is not UTF-8. Save it again with that encoding.`);
    throw new PostbagError(
      "not_found",
      `Cannot read ${path}: ${code === "ENOENT" ? "there is no such file" : message}.`,
    );
  }
}
