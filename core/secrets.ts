// Passwords and tokens are stored encrypted, with a key that is not in the database.
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PostbagError } from "./errors.ts";
import type { Settings } from "./settings.ts";

const CIPHER = "aes-256-gcm";
const [NONCE_BYTES, TAG_BYTES, KEY_BYTES] = [12, 16, 32];

export interface Vault {
  seal(text: string): string;
  open(sealed: string): string;
}

export function vaultOf({ POSTBAG_HOME, POSTBAG_SECRET_KEY }: Settings): Vault {
  function key(): Buffer {
    const path = join(POSTBAG_HOME, "secret.key");
    if (!POSTBAG_SECRET_KEY && !existsSync(path))
      writeFileSync(path, randomBytes(KEY_BYTES).toString("hex"), { flag: "wx", mode: 0o600, flush: true });
    const secret = POSTBAG_SECRET_KEY ?? readFileSync(path, "utf8").trim();
    return Buffer.from(hkdfSync("sha256", secret, "", "postbag", KEY_BYTES));
  }
  return {
    seal(text) {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv(CIPHER, key(), nonce);
      return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString("base64");
    },
    open(sealed) {
      const bytes = Buffer.from(sealed, "base64");
      const decipher = createDecipheriv(CIPHER, key(), bytes.subarray(0, NONCE_BYTES));
      decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      try {
        return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
      } catch {
        const cure = "Restore POSTBAG_SECRET_KEY or secret.key, or add the source again.";
        throw new PostbagError("invalid", `The stored credentials were encrypted with another key. ${cure}`);
      }
    },
  };
}
