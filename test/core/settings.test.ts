import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../core/package.ts";
import { readSettings, Settings } from "../../core/settings.ts";
import { folderWith } from "../support/files.ts";

const read = (environment, files = {}) => readSettings({ POSTBAG_HOME: "home", ...environment }, folderWith(files));

test("the environment wins over the working folder's .env, which wins over the home's", () => {
  const settings = read(
    { POSTBAG_MAX_TURNS: "7" },
    { ".env": "POSTBAG_MAX_TURNS=2\nPOSTBAG_PORT=8001", "home/.env": "POSTBAG_PORT=8002\nPOSTBAG_THREADS=3" },
  );
  expect(settings).toMatchObject({ POSTBAG_MAX_TURNS: 7, POSTBAG_PORT: 8001, POSTBAG_THREADS: 3 });
});

test.each([
  ["a byte order mark and CRLF", "\ufeffPOSTBAG_PORT=8001\r\nMODEL_URL=\r\n"],
  ["export, quotes and a comment", 'export POSTBAG_PORT="8001" # the API\n'],
  ["spaces", "  POSTBAG_PORT = 8001  \n\n"],
])("a .env with %s", (_, content) => {
  expect(read({}, { ".env": content }).POSTBAG_PORT).toBe(8001);
});

test.each([
  ["MEILI_KEY=abc#123", "abc#123"],
  ["export MEILI_KEY = #a#b# # the key", undefined],
  ["MEILI_KEY=#a'#b#\t# the key\r\n", "#a'#b#"],
  ['MEILI_KEY="a #b"# the key', "a #b"],
  ["#MEILI_KEY=a#b", undefined],
])("in a .env, %j gives %j", (line, value) => {
  expect(read({}, { "home/.env": line }).MEILI_KEY).toBe(value);
});

const SHOP = "postgres://shop@127.0.0.1:2/shop";

test.each([
  `DATABASE_URL=${SHOP}`,
  `PORT=3000\nDATABASE_URL=${SHOP}\nREDIS_URL=redis://127.0.0.1:2\nMODEL_URL=http://127.0.0.1:2`,
  `POSTBAG_TOKEN=pb_x\nDATABASE_URL=${SHOP}`,
])("another program's .env gives no setting, and that is said: %j", (content) => {
  const { DATABASE_URL, REDIS_URL, MODEL_URL } = read({}, { ".env": content });
  expect([DATABASE_URL, REDIS_URL, MODEL_URL]).toEqual([undefined, undefined, undefined]);
  expect(warningsFor({}, { ".env": content })).toEqual([
    expect.stringMatching(/these are ignored: DATABASE_URL.*home/),
  ]);
});

test("a .env is Postbag's by one of its own names, or if it holds only settings that name no store", () => {
  expect(read({}, { ".env": `POSTBAG_PORT=8001\nDATABASE_URL=${SHOP}` }).DATABASE_URL).toBe(SHOP);
  expect(read({}, { ".env": "SLACK_BOT_TOKEN=xoxb-1\nSLACK_APP_TOKEN=xapp-1" }).SLACK_BOT_TOKEN).toBe("xoxb-1");
  expect(read({}, { "home/.env": `DATABASE_URL=${SHOP}` }).DATABASE_URL).toBe(SHOP);
});

test("a .env in UTF-16, as PowerShell writes it, is refused by name", () => {
  expect(() => read({}, { ".env": Buffer.from("\ufeffPOSTBAG_PORT=8001", "utf16le") })).toThrow(/\.env is not UTF-8/);
});

function warningsFor(environment, files) {
  const warnings = [];
  readSettings({ POSTBAG_HOME: "home", ...environment }, folderWith(files), (text) => warnings.push(text));
  return warnings;
}

test.each([
  ["POSTBAG_MODEL_URL", "MODEL_URL"],
  ["model_url", "MODEL_URL"],
  ["MODLE_API_KEY", "MODEL_API_KEY"],
  ["POSTBAG_THREAD", "POSTBAG_THREADS"],
  ["POSTBGA_MODEL", "POSTBAG_MODEL"],
  ["SLACK_BOT_TOKEN_FIL", "SLACK_BOT_TOKEN_FILE"],
])("%s is named, with %s as the likely setting, wherever it is given", (name, setting) => {
  const expected = [`${name} is not a setting, and is ignored. Did you mean ${setting}?`];
  expect(warningsFor({ [name]: "1" }, {})).toEqual(expected);
  expect(warningsFor({}, { ".env": `${name}=1` })).toEqual(expected);
  expect(warningsFor({}, { "home/.env": `${name}=1` })).toEqual(expected);
});

test("other programs' variables pass without a word, except in the home's .env", () => {
  const others =
    "HOME PORT HOST THREADS MODEL MODEL_NAME HF_HOME DATABASE_USER REDIS_HOST POSTGRES_PASSWORD MEILI_ENV".split(" ");
  const environment = { ...Object.fromEntries(others.map((name) => [name, "1"])), MEILI_KEY_FILE: "" };
  expect(warningsFor(environment, { ".env": "QUEUE_PASSWORD=1" })).toEqual([]);
  expect(warningsFor({}, { "home/.env": "THREADS=1\nCOLOUR_SCHEME=red" })).toEqual([
    expect.stringContaining("Did you mean POSTBAG_THREADS?"),
    "COLOUR_SCHEME is not a setting, and is ignored. See docs/settings.md.",
  ]);
});

test("the docs name every setting", () => {
  const page = readFileSync(packagePath("docs/settings.md"), "utf8");
  expect(Object.keys(Settings.shape).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

test("a secret may be in a file, as editors save it, and a missing file is named", () => {
  const folder = folderWith({ key: "\ufeffopen sesame\r\n" });
  const keyFrom = (given) => readSettings({ POSTBAG_HOME: folder, ...given }, folder).MEILI_KEY;
  expect([keyFrom({ MEILI_KEY_FILE: "key" }), keyFrom({ MEILI_KEY_FILE: "key", MEILI_KEY: "other" })]).toEqual([
    "open sesame",
    "other",
  ]);
  expect(() => keyFrom({ DATABASE_URL_FILE: "gone" })).toThrow(/gone: there is no such file/);
});

test("a relative home is resolved against the working folder", () => {
  const folder = folderWith();
  expect(readSettings({ POSTBAG_HOME: "data" }, folder).POSTBAG_HOME).toBe(join(folder, "data"));
});

test.each([
  ["MODEL_URL", "localhost:8000", /MODEL_URL: must be a URL that starts with http/],
  ["REDIS_URL", "http://localhost", /REDIS_URL: must be a URL that starts with redis/],
  ["POSTBAG_PORT", "eighty", /POSTBAG_PORT: must be a whole number/],
  ["POSTBAG_TIME_ZONE", "Berlin", /POSTBAG_TIME_ZONE: must be a time zone/],
  ["SLACK_BOT_TOKEN", "xapp-1", /SLACK_BOT_TOKEN: must be the bot token/],
])("a wrong %s is named", (name, value, message) => {
  expect(() => read({ [name]: value })).toThrow(message);
});
