// Microsoft's token endpoint, and Graph v1.0 for users, groups and mail, after their reference pages.
import { randomUUID } from "node:crypto";
import express from "express";
import { decodeToken, encodeToken, newCompany } from "./company.ts";

const GRAPH = "https://graph.microsoft.com";
const MAX_AT_ONCE = 4;
/** This folder is outside the tree. */
const RECOVERABLE = "Recoverable";
const WELL_KNOWN = {
  inbox: "Inbox",
  sentitems: "Sent",
  drafts: "Drafts",
  junkemail: "Junk",
  deleteditems: "Trash",
  recoverableitemsdeletions: RECOVERABLE,
};
/** A mailbox's own folders are named in its language. */
const NAMES = { Sent: "Gesendete Elemente", Drafts: "Entwürfe", Junk: "Junk-E-Mail", Trash: "Gelöschte Elemente" };

const refuse = (response, status, code, message = code) => response.status(status).json({ error: { code, message } });
const folderId = (path) => `AAMk${Buffer.from(path).toString("base64url")}=`;

export async function startMicrosoft() {
  const { company, app, limits, listen } = newCompany((response, seconds, count) =>
    count % 3
      ? refuse(response.set("retry-after", `${seconds}`), 429, "ApplicationThrottled")
      : refuse(response.set("retry-after", `${seconds}`), 503, "ErrorServerBusy"),
  );
  const credentials = { tenant: "corp.onmicrosoft.com", clientId: randomUUID(), clientSecret: `se~${randomUUID()}` };
  Object.assign(company, {
    app: { kind: "microsoft", ...credentials },
    permissions: new Set(["User.Read.All", "GroupMember.Read.All", "Mail.Read"]),
    /** The host in the links to further pages. */
    linkHost: GRAPH,
  });

  /** A token keeps the permissions that the app had when it was issued. */
  const tokens = new Map();
  app.post("/:tenant/oauth2/v2.0/token", ({ params, body }, response) => {
    const deny = (status, error, text) =>
      response.status(status).json({ error, error_description: `${text} Trace ID: ${randomUUID()}` });
    if (params.tenant !== credentials.tenant)
      return deny(400, "invalid_request", `AADSTS90002: Tenant '${params.tenant}' not found.`);
    if (body.client_id !== credentials.clientId)
      return deny(400, "unauthorized_client", "AADSTS700016: The application was not found in the directory.");
    if (body.client_secret !== credentials.clientSecret)
      return deny(401, "invalid_client", "AADSTS7000215: Invalid client secret provided.");
    if (body.grant_type !== "client_credentials" || body.scope !== `${GRAPH}/.default`)
      return deny(400, "invalid_scope", "AADSTS1002012: The scope must end in /.default.");
    const access_token = randomUUID();
    tokens.set(access_token, new Set(company.permissions));
    response.json({ token_type: "Bearer", expires_in: 3599, access_token });
  });

  const graph = express.Router();
  app.use("/v1.0", graph);
  graph.use((request, response, next) => {
    const roles = tokens.get(request.get("authorization")?.replace("Bearer ", ""));
    if (!roles) return refuse(response, 401, "InvalidAuthenticationToken");
    response.locals.may = (...wanted) => wanted.some((role) => roles.has(role));
    next();
  });
  const needs =
    (code, ...roles) =>
    (_request, response, next) =>
      response.locals.may(...roles) ? next() : refuse(response, 403, code, "Access is denied.");
  const linkTo = ({ baseUrl, path }, query) => `${company.linkHost}${baseUrl}${path}?${query}`;

  /** A page has 100 entries unless `$top` asks for up to 999, and only the fields in `$select`. */
  function sendDirectory(request, response, entries) {
    const { $top = 100, $skiptoken = 0, $select = "id,mail" } = request.query;
    if ($top > 999) return refuse(response, 400, "Request_UnsupportedQuery");
    const end = Number($skiptoken) + Math.min($top, company.pageSize);
    const selected = (entry) => Object.fromEntries($select.split(",").map((field) => [field, entry[field] ?? null]));
    response.json({
      value: entries.slice(Number($skiptoken), end).map(selected),
      "@odata.nextLink":
        end < entries.length ? linkTo(request, `$select=${$select}&$top=${$top}&$skiptoken=${end}`) : undefined,
    });
  }
  const denied = "Authorization_RequestDenied";
  graph.get("/users", needs(denied, "User.Read.All", "User.ReadBasic.All"), (request, response) => {
    const entries = company.users.map(({ id, address, enabled, isGuest, hasMailbox }) => ({
      id,
      mail: address,
      ...(response.locals.may("User.Read.All") && {
        accountEnabled: enabled,
        userType: isGuest ? "Guest" : "Member",
        proxyAddresses: hasMailbox ? [`SMTP:${address}`] : [],
      }),
    }));
    sendDirectory(request, response, entries);
  });
  graph.get("/groups/:id/transitiveMembers", needs(denied, "GroupMember.Read.All"), (request, response) => {
    const members = company.users.filter(({ groups }) => groups.includes(request.params.id));
    return members.length
      ? sendDirectory(request, response, members)
      : refuse(response, 404, "Request_ResourceNotFound");
  });

  const mailbox = express.Router();
  const atOnce = new Map();
  graph.use(
    "/users/:id",
    needs("ErrorAccessDenied", "Mail.Read", "Mail.ReadBasic.All"),
    ({ params }, response, next) => {
      const user = company.users.find(({ id }) => id === params.id);
      if (!user) return refuse(response, 404, "ErrorInvalidUser");
      if (!user.hasMailbox)
        return user.isUnlicensed
          ? refuse(response, 401, "AuthenticationError", "Error authenticating with resource")
          : refuse(response, 404, "MailboxNotEnabledForRESTAPI");
      if (user.refusal) return refuse(response, user.refusal, "ErrorAccessDenied", "Blocked by tenant policy.");
      if (atOnce.get(user) >= MAX_AT_ONCE) {
        company.violations.push("more than four requests at once to a mailbox");
        return refuse(response.set("retry-after", "1"), 429, "ApplicationThrottled");
      }
      atOnce.set(user, (atOnce.get(user) ?? 0) + 1);
      response.on("close", () => atOnce.set(user, atOnce.get(user) - 1));
      response.locals.user = user;
      next();
    },
    limits,
    mailbox,
  );

  /**
   * A round of a delta. `changesSince(state)` gives its entries, and `now` the state that the next round starts from.
   * A page has 10 entries unless more are preferred.
   */
  function sendDelta(request, response, now, changesSince) {
    const { $deltatoken, $skiptoken } = request.query;
    const { keptFrom, log, isFull } = response.locals.user;
    if (isFull) return refuse(response, 403, "ErrorQuotaExceeded", "Mailbox has exceeded maximum mailbox size.");
    const token = $skiptoken ?? $deltatoken;
    const { since, next = now, after = "", issued = log.length } = token ? decodeToken(token) : {};
    if (issued < keptFrom) return refuse(response, 410, "SyncStateNotFound");
    const size = Math.min(request.get("prefer")?.match(/odata\.maxpagesize=(\d+)/)?.[1] ?? 10, company.pageSize);
    const rest = changesSince(since)
      .filter(({ id }) => id > after)
      .sort((a, b) => (a.id < b.id ? -1 : 1));
    const value = rest.slice(0, size);
    const link = (name, state) => linkTo(request, `${name}=${encodeToken({ ...state, issued: log.length })}`);
    response.json(
      rest.length > size
        ? { value, "@odata.nextLink": link("$skiptoken", { since, next, after: value.at(-1).id }) }
        : { value, "@odata.deltaLink": link("$deltatoken", { since: next }) },
    );
  }
  const removed = (id) => ({ id, "@removed": { reason: "deleted" } });

  /** A page of a listing has 10 entries unless `$top` asks for more. */
  function sendList(request, response, entries) {
    const { $top = 10, $skip = 0 } = request.query;
    const end = Number($skip) + Math.min($top, company.pageSize);
    const next = linkTo(request, new URLSearchParams({ ...request.query, $skip: end }));
    response.json({ value: entries.slice($skip, end), "@odata.nextLink": end < entries.length ? next : undefined });
  }
  const parentOf = (path) => folderId(path.split("/").slice(0, -1).join("/"));
  const folderEntry = ({ folders }, path) => ({
    id: folderId(path),
    displayName: NAMES[path] ?? path.split("/").at(-1),
    parentFolderId: parentOf(path),
    childFolderCount: [...folders].filter((other) => parentOf(other) === folderId(path)).length,
  });
  const mailOf = ({ mails, recoverable }, id) => mails.get(id) ?? recoverable.get(id);
  const mailEntry = ({ id, folder = RECOVERABLE }) => ({
    id,
    isDraft: folder === "Drafts",
    parentFolderId: folderId(folder),
    webLink: `https://outlook.office365.com/owa/?ItemID=${id}`,
  });

  mailbox.get("/mailFolders/delta", (request, response) => {
    const { user } = response.locals;
    const now = [...user.folders];
    sendDelta(request, response, now, (before = []) => [
      ...before.filter((path) => !now.includes(path)).map((path) => removed(folderId(path))),
      ...now.filter((path) => !before.includes(path)).map((path) => folderEntry(user, path)),
    ]);
  });
  mailbox.get(["/mailFolders", "/mailFolders/:parent/childFolders"], (request, response) => {
    const { user } = response.locals;
    const children = [...user.folders].filter((path) => parentOf(path) === (request.params.parent ?? folderId("")));
    sendList(
      request,
      response,
      children.map((path) => folderEntry(user, path)),
    );
  });
  mailbox.get("/mailFolders/:name", ({ params: { name } }, response) =>
    WELL_KNOWN[name] ? response.json({ id: folderId(WELL_KNOWN[name]) }) : refuse(response, 404, "ErrorFolderNotFound"),
  );
  mailbox.use("/mailFolders/:folder/messages", (request, response, next) => {
    if (!request.get("prefer")?.includes('IdType="ImmutableId"')) company.violations.push("ids that change on a move");
    response.locals.folder = [...response.locals.user.folders, RECOVERABLE].find(
      (path) => folderId(path) === request.params.folder,
    );
    return response.locals.folder ? next() : refuse(response, 404, "ErrorItemNotFound");
  });
  mailbox.get("/mailFolders/:folder/messages", (request, response) => {
    const { user, folder } = response.locals;
    const since = Date.parse(request.query.$filter?.replace("lastModifiedDateTime ge ", "") ?? "1970");
    if (Number.isNaN(since)) return refuse(response, 400, "BadRequest", "Invalid filter clause");
    const mails = [...user.mails.values(), ...user.recoverable.values()].filter(
      (mail) => (mail.folder ?? RECOVERABLE) === folder && mail.modifiedAt >= since,
    );
    sendList(request, response, mails.map(mailEntry));
  });
  mailbox.get("/mailFolders/:folder/messages/delta", (request, response) => {
    const { user, folder } = response.locals;
    const isIn = (id) => id && (mailOf(user, id).folder ?? RECOVERABLE) === folder;
    sendDelta(request, response, user.log.length, (since) => {
      const touched = user.log
        .slice(since)
        .filter(({ id, from, to = RECOVERABLE }) => id && (from === folder || to === folder));
      const ids = [...new Set(touched.map(({ id }) => id))];
      if (since === undefined) return ids.filter(isIn).map((id) => mailEntry(mailOf(user, id)));
      // A mail that has left the folder comes as removed, even if it is back.
      const hasLeft = (id) => touched.some((change) => change.id === id && change.from === folder);
      return ids.map((id) => (hasLeft(id) ? removed(id) : mailEntry(mailOf(user, id))));
    });
  });
  mailbox.get("/messages/:id", ({ params: { id } }, response) => {
    const mail = mailOf(response.locals.user, id);
    return mail ? response.json(mailEntry(mail)) : refuse(response, 404, "ErrorItemNotFound");
  });
  mailbox.get("/messages", ({ query: { $top = 10 } }, response) =>
    response.json({ value: [...response.locals.user.mails.keys()].slice(0, $top).map((id) => ({ id })) }),
  );
  mailbox.get("/messages/:id/$value", needs("ErrorAccessDenied", "Mail.Read"), ({ params: { id } }, response) => {
    const { user } = response.locals;
    if (user.brokenMails.has(id)) return refuse(response, user.brokenMails.get(id), "ErrorMimeContentConversionFailed");
    const mail = mailOf(user, id);
    return mail ? response.type("text/plain").send(mail.mime) : refuse(response, 404, "ErrorItemNotFound");
  });

  await listen();
  return Object.assign(company, { settings: { MICROSOFT_API_URL: company.url } });
}
