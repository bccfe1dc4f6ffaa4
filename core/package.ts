import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const require = createRequire(import.meta.url);

/** A file that ships with Postbag, whether this runs from the source or from the build. */
export const packagePath = (path: string): string => join(dirname(require.resolve("#package")), path);

export const VERSION: string = require("#package").version;
