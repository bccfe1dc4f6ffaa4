// Imports a folder of mailboxes into the empty POSTBAG_HOME, and reports time, peak memory and size.
// Usage: npm run bench:import -- FOLDER
import { readSettings } from "../../core/settings.ts";
import { timeImport } from "./timed-import.ts";

console.log(await timeImport(readSettings(process.env, process.cwd()).POSTBAG_HOME, process.argv[2]));
