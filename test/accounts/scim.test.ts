// The requests have the shapes that Microsoft and Okta document for their provisioning services.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { grant } from "../../accounts/grants.ts";
import { addMember, listGroups } from "../../accounts/groups.ts";
import { setReviewer } from "../../accounts/reviewers.ts";
import { addUser, issueToken, listUsers } from "../../accounts/users.ts";
import { SERVICE_TOKEN, startApi } from "../support/api.ts";

const TOKEN = "a-token-for-the-directory-alone";
const CORE = "urn:ietf:params:scim:schemas:core:2.0";
const ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User";

let api;
beforeAll(async () => {
  api = await startApi({ POSTBAG_SCIM_TOKEN: TOKEN });
  api.model.script({ answer: "$4,200", sources: [1] });
});
afterAll(() => api.stop());

const scim = (method, path, body) =>
  api.call(TOKEN, method, `/scim/v2${path}`, body, { "content-type": "application/scim+json; charset=utf-8" });
const patch = (path, ...Operations) =>
  scim("PATCH", path, { schemas: ["urn:ietf:params:scim:api:messages:2.0:PatchOp"], Operations });
const found = async (kind, filter) =>
  (await scim("GET", `/${kind}?${new URLSearchParams({ filter })}`)).body.Resources.map(({ id }) => id);
const person = (name, more = {}) => ({
  schemas: [`${CORE}:User`, ENTERPRISE],
  userName: `${name}@corp.example`,
  active: true,
  emails: [{ primary: true, type: "work", value: `${name}@corp.example` }],
  meta: { resourceType: "User" },
  roles: [],
  ...more,
});
const add = async (name, more) => (await scim("POST", "/Users", person(name, more))).body.id;
const addGroup = async (displayName, members) =>
  (await scim("POST", "/Groups", { schemas: [`${CORE}:Group`], displayName, members })).body.id;
const user = async (name) => (await listUsers(api.db)).find(({ email }) => email === `${name}@corp.example`);
const membersOf = async (group) =>
  (await listGroups(api.db)).find(({ name }) => name === group)?.members.map((email) => email.split("@")[0]);

test("only its own token opens SCIM, and that token opens nothing else", async () => {
  for (const token of ["", "admin", SERVICE_TOKEN])
    expect(await api.call(token, "GET", "/scim/v2/Users")).toMatchObject({ status: 401, body: { status: "401" } });
  expect((await api.call(TOKEN, "GET", "/v1/admin/users")).status).toBe(401);
});

test("a test of the connection gets an empty list, and discovery names what is kept", async () => {
  const { body, headers } = await scim("GET", '/Users?aadOptscim062020&filter=userName+eq+"5f1c-random"');
  expect(headers.get("content-type")).toMatch(/^application\/scim\+json/);
  expect(body).toMatchObject({ totalResults: 0, startIndex: 1, itemsPerPage: 0, Resources: [] });
  expect((await scim("GET", "/ServiceProviderConfig")).body.patch.supported).toBe(true);
  expect((await scim("GET", "/ResourceTypes")).body.Resources.map(({ endpoint }) => endpoint)).toEqual([
    "/Users",
    "/Groups",
  ]);
  const { attributes } = (await scim("GET", `/Schemas/${CORE}:User`)).body;
  expect(attributes.map(({ name, type }) => `${name} ${type}`).join()).toBe(
    "userName string,externalId string,displayName string,name complex,emails complex,active boolean",
  );
});

test("a user is returned as sent, without the password, and is found by each filter in use", async () => {
  const sent = {
    userName: "Ann_Lee@corp.onmicrosoft.com",
    externalId: "Ann",
    name: { givenName: "Ann", middleName: null },
  };
  const { status, body, headers } = await scim(
    "POST",
    "/Users",
    person("Ann", { ...sent, password: "1mz0", addresses: null }),
  );
  expect([status, headers.get("location")]).toEqual([201, body.meta.location]);
  expect(body).toMatchObject({
    ...sent,
    name: { givenName: "Ann" },
    active: true,
    emails: [{ value: "Ann@corp.example" }],
  });
  expect(JSON.stringify([body, await api.db.selectFrom("scim_users").selectAll().execute()])).not.toContain("1mz0");
  expect(await user("ann")).toMatchObject({ active: true, admin: false, mailboxes: [] });
  await add("other");
  const filters = [
    'USERNAME Eq "ann_lee@CORP.onmicrosoft.com"',
    'externalId eq "Ann" and active eq true',
    'emails[type eq "work"].value eq "ann@corp.example"',
  ];
  for (const filter of filters) expect(await found("Users", filter), filter).toEqual([body.id]);
});

test.each([
  ["POST", "/Users", person("ann", { userName: "another" }), 409, "uniqueness"],
  ["POST", "/Users", person("new", { userName: "OTHER@corp.example" }), 409, "uniqueness"],
  ["POST", "/Users", { userName: "no address" }, 400, "invalidValue"],
  ["POST", "/Users", person("new", { active: "perhaps" }), 400, "invalidValue"],
  ["POST", "/Users", '{"userName":', 400, "invalidValue"],
  ["GET", '/Users?filter=userName eq "a" or userName eq "b"', undefined, 400, "invalidFilter"],
  ["GET", '/Users?filter=userName sw "a"', undefined, 400, "invalidFilter"],
  ["GET", "/Users/none", undefined, 404, undefined],
  ["PUT", "/Groups/none", { displayName: "x" }, 404, undefined],
])("%s %s with %j is refused in SCIM's words", async (method, path, sent, status, scimType) => {
  const { body } = await scim(method, path, sent);
  expect([body.status, body.scimType, body.schemas]).toEqual([
    `${status}`,
    scimType,
    [expect.stringMatching(/:Error$/)],
  ]);
  expect(await user("new")).toBeUndefined();
});

test("Entra's changes of attributes are applied in both of its dialects, and a new address keeps the grants", async () => {
  const id = await add("bo", { emails: undefined });
  await grant(api.db, "bo@corp.example", "owen");
  const { body } = await patch(
    `/Users/${id}`,
    { op: "Add", path: 'emails[type eq "work"].Value', value: "bo.diaz@corp.example" },
    { op: "Add", path: 'phoneNumbers[type eq "mobile"].value', value: "555" },
    { op: "Replace", path: `${ENTERPRISE}:manager`, value: "an id" },
    { op: "Replace", path: "name.familyName", value: "Diaz" },
    { op: "replace", value: { displayName: "Bo", "name.givenName": "Bo", [`${ENTERPRISE}:employeeNumber`]: "7" } },
  );
  expect(body).toMatchObject({
    displayName: "Bo",
    name: { givenName: "Bo", familyName: "Diaz" },
    emails: [{ type: "work" }],
  });
  expect([await user("bo"), (await user("bo.diaz")).mailboxes]).toEqual([undefined, ["owen"]]);
});

test("where a user has the new address already, that one carries on and the old one ends", async () => {
  const id = await add("cy");
  await addGroup("Movers", [{ value: id }]);
  await addUser(api.db, { email: "cy.new@corp.example" });
  expect((await scim("PUT", `/Users/${id}`, person("cy.new"))).status).toBe(200);
  expect([(await user("cy")).active, await membersOf("movers")]).toEqual([false, ["cy.new"]]);
  await patch(`/Users/${id}`, { op: "replace", value: { active: false } });
  expect((await user("cy.new")).active).toBe(false);
});

describe.each(
  Object.entries({
    entra: (path) =>
      patch(
        path,
        { op: "Replace", path: "active", value: "False" },
        { op: "Replace", path: "userName", value: "0a21entra@corp.example" },
        { op: "Remove", path: 'emails[type eq "work"].value' },
      ),
    "entra-compliant": (path) => patch(path, { op: "replace", path: "active", value: false }),
    "entra-delete": (path) => scim("DELETE", path),
    okta: (path) => patch(path, { op: "replace", value: { active: false } }),
    "okta-put": async (path) => scim("PUT", path, { ...(await scim("GET", path)).body, active: false }),
  }),
)("%s", (name, leave) =>
  test("takes over a user who is there, and ends their access in one call", async () => {
    const email = `${name}@corp.example`;
    await addUser(api.db, { email });
    await grant(api.db, email, "owen");
    const [token, id] = [await issueToken(api.db, email), await add(name)];
    expect((await api.call(token, "GET", "/v1/me")).body.mailboxes).toEqual(["owen"]);
    expect((await leave(`/Users/${id}`)).status).toBeLessThan(300);
    expect([(await api.call(token, "GET", "/v1/me")).status, (await user(name)).active]).toEqual([401, false]);
  }),
);

test("a leaver comes back only when the directory says so, and then without old tokens", async () => {
  const path = `/Users/${await add("di")}`;
  await issueToken(api.db, "di@corp.example");
  await patch(path, { op: "Replace", path: "active", value: "False" });
  await scim("PUT", path, person("di", { active: null }));
  expect((await scim("GET", path)).body.active).toBe(false);
  await patch(path, { op: "Replace", path: "active", value: "True" });
  expect(await user("di")).toMatchObject({ active: true, tokens: 0 });
  await addUser(api.db, { email: "di@corp.example", active: false });
  expect((await scim("PUT", path, person("di", { displayName: "Di" }))).body.active).toBe(false);
});

test("whoever gets a deleted user's address inherits no right", async () => {
  const id = await add("ed");
  await addUser(api.db, { email: "ed@corp.example", admin: true });
  await grant(api.db, "ed@corp.example", "zoe");
  await scim("DELETE", `/Users/${id}`);
  expect([(await scim("GET", `/Users/${id}`)).status, await found("Users", 'userName eq "ed@corp.example"')]).toEqual([
    404,
    [],
  ]);
  expect(await add("ed")).not.toBe(id);
  expect(await user("ed")).toMatchObject({ active: true, admin: false, mailboxes: [] });
});

describe.each(
  Object.entries({
    "Okta sets its old record active": (path, name) => scim("PUT", path, person(name, { externalId: "another" })),
    "Entra sets its old record active": (path) => patch(path, { op: "Replace", path: "active", value: "True" }),
    "Entra makes a new record": (_, name) => scim("POST", "/Users", person(name)),
  }),
)("a new hire at a leaver's address, for whom %s,", (how, hire) =>
  test("has none of the leaver's rights, and the admins are told which those were", async () => {
    const name = how.toLowerCase().replaceAll(" ", ".");
    const [email, id] = [`${name}@corp.example`, await add(name)];
    await addGroup(`Team ${name}`, [{ value: id }]);
    await grant(api.db, `group:team-${name}`, "owen");
    await grant(api.db, email, "zoe");
    await setReviewer(api.db, email, "owen", true);
    await addUser(api.db, { email, admin: true });
    await patch(`/Users/${id}`, { op: "replace", value: { active: false } });
    expect((await hire(`/Users/${id}`, name)).status).toBeLessThan(300);
    expect(await user(name)).toMatchObject({ active: true, admin: false, mailboxes: [], groups: [], reviews: [] });
    const { text } = await api.db.selectFrom("alerts").select("text").orderBy("id", "desc").executeTakeFirst();
    expect(text).toContain(`give back: the admin role, the group team-${name}, the mailbox zoe, the review of owen.`);
  }),
);

test("a person who was erased is not added again", async () => {
  await add("erased");
  await api.call("admin", "DELETE", "/v1/admin/people/erased@corp.example");
  expect((await scim("POST", "/Users", person("erased"))).body.detail).toMatch(/was erased/);
  expect(await user("erased")).toBeUndefined();
});

test("the last admin is not deactivated, deleted or replaced, until there is another", async () => {
  const path = `/Users/${await add("admin")}`;
  const leave = () => patch(path, { op: "replace", value: { active: false } });
  for (const reply of [await leave(), await scim("DELETE", path), await scim("PUT", path, person("owen"))])
    expect(reply.body).toMatchObject({
      status: "400",
      scimType: "mutability",
      detail: expect.stringMatching(/only admin/),
    });
  expect((await api.call("admin", "GET", "/v1/admin/users")).status).toBe(200);
  await addUser(api.db, { email: "second@corp.example", admin: true });
  expect([(await leave()).status, (await user("admin")).active]).toEqual([200, false]);
});

test("groups whose titles differ only in their signs stay apart", async () => {
  const [cpp, sharp] = [await add("cpp"), await add("sharp")];
  await addGroup("C++ Team", [{ value: cpp }]);
  await addGroup("C# Team", [{ value: sharp }]);
  expect([await membersOf("c++-team"), await membersOf("c#-team")]).toEqual([["cpp"], ["sharp"]]);
});

test("members come and go in each dialect, one at a time, and those added by hand stay", async () => {
  const [a, b, c] = [await add("a"), await add("b"), await add("c")];
  await addMember(api.db, "sales-&-marketing", "zoe@corp.example");
  const id = await addGroup("Sales & Marketing");
  const steps = [
    [
      { op: "Add", path: "members", value: [a, b, c, a, "a nested group"].map((value) => ({ $ref: null, value })) },
      "a b c",
    ],
    [{ op: "Remove", path: "members", value: [{ $ref: null, value: a }] }, "b c"],
    [{ op: "remove", path: `members[value eq "${b}"]` }, "c"],
    [{ op: "remove", path: `members[value eq "${b}"]` }, "c"],
    [{ op: "replace", value: { id, displayName: "Sales & Marketing" } }, "c"],
    [{ op: "replace", path: "members", value: [{ value: a, display: "a@corp.example" }, { value: b }] }, "a b"],
    [{ op: "remove", path: "members" }, ""],
  ];
  for (const [operation, expected] of steps) {
    expect((await patch(`/Groups/${id}`, operation)).status).toBe(200);
    expect((await membersOf("sales-&-marketing")).join(" "), JSON.stringify(operation)).toBe(`${expected} zoe`.trim());
  }
});

test("a joiner can ask a group's mailbox, which keeps its grants through a renaming and loses them when deleted", async () => {
  const id = await addGroup("Bakers", []);
  await grant(api.db, "group:bakers", "owen");
  const joiner = await add("joiner");
  await scim("PUT", `/Groups/${id}`, { displayName: "Bakery Team", members: [{ value: joiner }] });
  const asJoiner = { "postbag-acting-for": "joiner@corp.example" };
  const { body } = await api.call(
    SERVICE_TOKEN,
    "POST",
    "/v1/ask",
    { question: "How much is the oven deposit?" },
    asJoiner,
  );
  expect(body.answer).toBe("$4,200");

  expect(await found("Groups", 'displayName eq "Bakery Team"')).toEqual([id]);
  expect(await found("Groups", `id eq "${id}" and members eq "${joiner}"`)).toEqual([id]);
  expect(await found("Groups", `id eq "${id}" and members[value eq "nobody"]`)).toEqual([]);
  expect((await scim("GET", `/Groups/${id}?excludedAttributes=members`)).body).not.toHaveProperty("members");
  expect((await scim("POST", "/Groups", { displayName: "bakery team" })).status).toBe(409);
  expect((await scim("DELETE", `/Groups/${id}`)).status).toBe(204);
  expect((await user("joiner")).mailboxes).toEqual([]);
});

test("300 people fit in one group's request, and are listed in pages without a gap", async () => {
  const ids = [];
  for (let at = 0; at < 300; at++) ids.push(await add(`p${at}`));
  await addGroup(
    "Everyone",
    ids.map((value) => ({ value, display: `${"x".repeat(80)}@corp.example` })),
  );
  expect(await membersOf("everyone")).toHaveLength(300);
  const listed = [];
  for (let total = 1; listed.length < total; ) {
    const { body } = await scim("GET", `/Users?startIndex=${listed.length + 1}&count=100`);
    listed.push(...body.Resources.map(({ id }) => id));
    total = body.totalResults;
  }
  expect(listed.slice(-300)).toEqual(ids);
});
