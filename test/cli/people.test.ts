import { expect, test, vi } from "vitest";
import { cliWith, DEAD_URL } from "../support/cli.ts";
import { folderWith } from "../support/files.ts";

vi.setConfig({ testTimeout: 180_000 });

const cli = cliWith({ POSTBAG_API_URL: DEAD_URL });

test("users import tries a file, fails on a bad row, and imports a good file", async () => {
  const folder = folderWith({ good: "Staff;\r\nE-Mail;Group\r\nAnn@corp.example;Sales\r\n", bad: "email\nann" });
  expect(await cli.json(["users", "import", `${folder}/good`, "--dry-run"])).toMatchObject({ dryRun: true, added: 1 });
  expect(await cli.run(["users", "import", `${folder}/bad`])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('row 2: "ann"'),
  });
  expect((await cli.run(["users", "import", `${folder}/good`])).stdout).toBe(
    "New users: 1. Already there: 0. New grants: 0. New members of groups: 1. New groups: sales.\n",
  );
});

test("with the last admin deactivated, the cure that is printed works", async () => {
  await cli.json(["users", "add", "ida@corp.example", "--admin"]);
  const cureIn = (text) => text.match(/`postbag ([^`]+)`/)[1];
  const cures = [
    cureIn((await cli.run(["users", "deactivate", "ida@corp.example"])).stdout),
    cureIn((await cli.run(["console"])).stderr),
    cureIn((await cli.run(["console", "ida@corp.example"])).stderr),
  ];
  expect(new Set(cures).size).toBe(1);
  await cli.json(cures[0].split(" "));
  expect(await cli.run(["console"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("signs ida@corp.example in as an admin"),
  });
});

test("console prints a link for an employee too", async () => {
  await cli.json(["users", "add", "bo@corp.example"]);
  const { stdout, stderr } = await cli.run(["console", "Bo@corp.example"]);
  expect([stdout, stderr]).toEqual([
    expect.stringContaining("/console/#/sign-in/"),
    expect.stringContaining("not as an admin"),
  ]);
});
