// An admin who gives themselves a mailbox, and what its owner hears of it.
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { grant } from "../../accounts/grants.ts";
import { addMember } from "../../accounts/groups.ts";
import { ensureMailbox } from "../../indexer/mailboxes.ts";
import { SERVICE_TOKEN, startApi } from "../support/api.ts";
import { chatWith } from "../support/chat.ts";
import { eml } from "../support/files.ts";

const [ADMIN, OWEN, ZOE] = ["admin", "owen", "zoe"].map((name) => `${name}@corp.example`);

async function apiWithOwners() {
  const api = await startApi();
  await api.db.updateTable("mailboxes").set({ given_owner: ZOE }).where("name", "=", "zoe").execute();
  return api;
}

describe.each(["slack", "discord"])("in %s", (platform) => {
  let api;
  let bot;
  beforeAll(async () => {
    api = await apiWithOwners();
    await addMember(api.db, "r&d:it", ADMIN);
    bot = await chatWith(platform, api);
  });
  afterAll(async () => {
    await bot.stop();
    api.stop();
  });
  afterEach(() => expect(bot.chat.violations).toEqual([]));

  const readable = async () => (await api.call("admin", "GET", "/v1/me")).body.mailboxes;

  test.each(["Admin@corp.example", "group:R&D:IT"])("a grant to %s asks first, and tells the owner", async (who) => {
    const start = bot.chat.messages.length;
    const question = await bot.say("admin", `grant ${who} zoe`);
    expect([question.text, await readable()]).toEqual([expect.stringMatching(/lets you read all the mail in zoe/), []]);
    await bot.press("admin", question, "Grant it");
    await bot.settled();
    expect(await readable()).toEqual(["zoe"]);
    expect(bot.chat.messages.slice(start).filter(({ audience }) => audience === "zoe")).toMatchObject([
      { text: `${ADMIN} has granted themselves your mailbox zoe, and can now read it.` },
    ]);

    await bot.say("admin", `revoke ${who} zoe`);
    expect((await bot.press("admin", question, "Grant it")).text).toBe("That button has been used.");
    expect(await readable()).toEqual([]);
  });
});

test.each(
  Object.entries({
    "a grant": [`PUT /v1/admin/users/${ADMIN}/grants/zoe`],
    "joining a group": [`PUT /v1/admin/groups/payroll/members/${ADMIN}`],
    "a spreadsheet": ["POST /v1/admin/uploads/users", `email,mailbox,group\n${ADMIN},zoe,payroll`],
    "a second account": [`PUT /v1/admin/grants/${OWEN}/zoe`],
    "a review": [`PUT /v1/admin/users/${ADMIN}/reviews/zoe`],
    "the owner's token": [`POST /v1/admin/users/${ZOE}/tokens`],
    "the owner's sign-in link": [`POST /v1/admin/users/${ZOE}/console-link`],
    "the owner's chat link": [`PUT /v1/admin/users/${ZOE}/discord`, { id: "123456789012345678" }],
  }),
)("an owner is told once of an admin's way in by %s", async (_, [request, body]) => {
  const api = await apiWithOwners();
  onTestFinished(() => api.stop());
  await addMember(api.db, "payroll", ZOE);
  await grant(api.db, "group:payroll", "zoe");
  expect((await api.call("admin", ...request.split(" "), body)).status).toBeLessThan(300);
  expect(await noticesOf(api)).toMatchObject([{ recipient: ZOE, text: expect.stringContaining("your mail") }]);
});

test("an upload does not make an admin a reader of someone's mailbox unseen", async () => {
  const api = await apiWithOwners();
  onTestFinished(() => api.stop());
  await api.call("admin", "POST", `/v1/admin/uploads?file=a.eml&mailbox=zoe&owner=${ADMIN}&grantOwner=true`, eml({}));
  expect((await api.call("admin", "GET", "/v1/me")).body.mailboxes).toEqual([]);
});

test("an owner without an account is told by their address, and nobody is told of their own grant", async () => {
  const api = await apiWithOwners();
  onTestFinished(() => api.stop());
  await ensureMailbox(api.db, "chief", "chief@corp.example");
  await ensureMailbox(api.db, "archive", OWEN);
  for (const mailbox of ["chief", "archive"]) await api.call("admin", "PUT", `/v1/admin/grants/${OWEN}/${mailbox}`);
  expect(await noticesOf(api)).toMatchObject([
    { recipient: "chief@corp.example", text: `${ADMIN} has let ${OWEN} read your mailbox chief.` },
  ]);
});

async function noticesOf(api) {
  const { body } = await api.call(SERVICE_TOKEN, "POST", "/v1/bot/jobs/take", { platform: "slack", working: [] });
  return body.jobs.map(({ payload }) => payload);
}
