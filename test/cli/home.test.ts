// Which database a command works on.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Kysely, sql } from "kysely";
import { expect, inject, test } from "vitest";
import { postgresDialect } from "../../core/engines/postgres.ts";
import { cliWith } from "../support/cli.ts";
import { folderWith } from "../support/files.ts";
import { newDatabase } from "../support/postgres.ts";

const onPostgres = async () => ({ DATABASE_URL: await newDatabase(inject("postgres")) });
const ANN = "ann@corp.example";

async function query({ DATABASE_URL }, statement) {
  const db = new Kysely({ dialect: await postgresDialect(DATABASE_URL) });
  return (await statement.execute(db).finally(() => db.destroy())).rows;
}
const tablesIn = (server) =>
  query(server, sql`select table_name from information_schema.tables where table_schema = current_schema()`);
const refused = (cause) => ({ code: 1, stderr: expect.stringMatching(cause) });

test("another program's database gets no table, by its .env or by the environment", async () => {
  const [cli, shop] = [cliWith(), await onPostgres()];
  writeFileSync(join(cli.home, ".env"), `DATABASE_URL=${shop.DATABASE_URL}`);
  // The command runs in `cli.home`, which is here only the working folder.
  await cli.json(["users", "add", ANN], { POSTBAG_HOME: folderWith() });
  await query(shop, sql`create table orders (id integer)`);
  expect(await cliWith().run(["users", "add", ANN], shop)).toMatchObject(refused(/another program's.*"orders"/));
  expect(await tablesIn(shop)).toEqual([{ table_name: "orders" }]);
});

test("a home in use refuses every database but its own, which move-database changes", async () => {
  const [cli, server, empty, other] = [cliWith(), await onPostgres(), await onPostgres(), await onPostgres()];
  await cliWith().json(["users", "add", ANN], other);
  await cli.json(["users", "add", ANN]);
  const deactivate = (settings) => cli.run(["users", "deactivate", ANN], settings);
  expect(await deactivate(empty)).toMatchObject(refused(/keeps its data in postbag.db.*move-database/));
  expect(await cli.run(["move-database"], other)).toMatchObject(refused(/empty/));

  await cli.json(["users", "list"]);
  await cli.json(["move-database"], server);
  expect(await deactivate({})).toMatchObject(refused(/keeps its data at .*DATABASE_URL is not set/));
  for (const wrong of [empty, other]) expect(await deactivate(wrong)).toMatchObject(refused(/names another database/));
  expect(await tablesIn(empty)).toEqual([]);
  expect(await deactivate({ DATABASE_URL: `${server.DATABASE_URL}?application_name=x` })).toMatchObject({ code: 0 });
}, 180_000);

test("a home that holds nothing yet takes a database that another home has made", async () => {
  const [cli, server] = [cliWith(), await onPostgres()];
  await cliWith().json(["users", "add", ANN], server);
  await cli.json(["users", "list"]);
  expect((await cli.json(["users", "list"], server)).users).toMatchObject([{ email: ANN }]);
});

test("changes at the terminal are logged by their values", async () => {
  const cli = cliWith();
  await cli.json(["glossary", "set", "po", "purchase order"]);
  await cli.json(["glossary", "remove", "po"]);
  await cli.json(["users", "add", ANN, "--admin"]);
  expect((await cli.json(["audit"])).entries.reverse()).toMatchObject([
    { via: "terminal", action: "define glossary term", values: { term: "po", meaning: "purchase order" } },
    { action: "remove glossary term", values: { term: "po" } },
    { action: "add user", values: { email: ANN } },
    { action: "make admin", values: { email: ANN } },
  ]);
});
