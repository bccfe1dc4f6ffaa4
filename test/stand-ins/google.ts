// Google's token endpoint for service accounts, and the Directory and Gmail APIs, after their reference pages.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import express from "express";
import { jwtVerify } from "jose";
import { decodeToken, encodeToken, newCompany } from "./company.ts";

const SCOPE = "https://www.googleapis.com/auth/";
const LABELS = { Inbox: "INBOX", Sent: "SENT", Drafts: "DRAFT", Junk: "SPAM", Trash: "TRASH" };
const FIRST_HISTORY_ID = 7000;
/** A user's quota for one minute. */
const MAX_UNITS = 6000;
const RAW_UNITS = 60;
const UNITS = { profile: 1, labels: 1, history: 2, messages: 5 };

const refuse = (response, code, reason, message = reason) =>
  response.status(code).json({ error: { code, message, errors: [{ domain: "global", reason, message }] } });
const labelOf = (folder) => LABELS[folder] ?? `Label_${Buffer.from(folder).toString("hex")}`;

let keys;

export async function startGoogle() {
  // Gmail names the time in a header, or only in words, and with either status.
  const { company, app, limits, listen } = newCompany((response, seconds, count) => {
    const until = new Date(Date.now() + 1000 * seconds).toISOString();
    if (count % 2) return refuse(response.set("retry-after", `${seconds}`), 429, "rateLimitExceeded");
    refuse(response, count % 4 ? 403 : 429, "userRateLimitExceeded", `User-rate limit exceeded.  Retry after ${until}`);
  });
  keys ??= generateKeyPairSync("rsa", { modulusLength: 2048 });
  const key = {
    type: "service_account",
    client_email: `postbag-${randomUUID()}@corp.iam.gserviceaccount.com`,
    private_key: keys.privateKey.export({ type: "pkcs8", format: "pem" }),
    token_uri: "https://oauth2.googleapis.com/token",
  };
  const admin = "it@corp.example";
  Object.assign(company, {
    app: { kind: "google", admin, key },
    maxUnits: MAX_UNITS,
    /** Whether a request is refused with a 400 that passes. */
    stumbles: () => false,
    /** The scopes under domain-wide delegation. */
    permissions: new Set(["admin.directory.user.readonly", "admin.directory.group.member.readonly", "gmail.readonly"]),
  });

  const tokens = new Map();
  app.post("/token", async ({ body }, response) => {
    const deny = (status, error, error_description) => response.status(status).json({ error, error_description });
    const expected = { issuer: key.client_email, audience: key.token_uri };
    const { payload } = await jwtVerify(body.assertion, keys.publicKey, expected).catch(() => ({}));
    if (!payload) return deny(400, "invalid_grant", "Invalid JWT Signature.");
    const scopes = payload.scope.split(" ").map((scope) => scope.replace(SCOPE, ""));
    const user = company.users.find(({ address, enabled }) => enabled && address.toLowerCase() === payload.sub);
    if (!user && payload.sub !== admin) return deny(400, "invalid_grant", "Invalid email or User ID");
    if (!scopes.every((scope) => company.permissions.has(scope)))
      return deny(401, "unauthorized_client", "Client is unauthorized to retrieve access tokens using this method.");
    const access_token = randomUUID();
    tokens.set(access_token, { scopes, user, isAdmin: payload.sub === admin });
    response.json({ access_token, expires_in: 3599, token_type: "Bearer" });
  });

  const needs = (scope) => (request, response, next) => {
    const token = tokens.get(request.get("authorization")?.replace("Bearer ", ""));
    if (!token) return refuse(response, 401, "authError", "Invalid Credentials");
    if (!token.scopes.includes(scope)) return refuse(response, 403, "insufficientPermissions");
    if (scope.startsWith("admin") && !token.isAdmin) return refuse(response, 403, "forbidden", "Not Authorized");
    response.locals.user = token.user;
    next();
  };

  /** A page has 100 entries unless `maxResults` asks for more. An empty list is left out of the reply. */
  function sendPage({ query }, response, { field, entries, most, more }) {
    const { maxResults = 100, pageToken } = query;
    if (maxResults > most) return refuse(response, 400, "invalid", "Invalid value for maxResults");
    const { log = [], keptFrom = 0 } = response.locals.user ?? {};
    const { after, issued = keptFrom } = pageToken ? decodeToken(pageToken) : {};
    if (issued < keptFrom) return refuse(response, 400, "invalidArgument", "Invalid pageToken");
    const rest = entries.filter(({ id }) => !after || id > after).sort((a, b) => (a.id < b.id ? -1 : 1));
    const page = rest.slice(0, Math.min(maxResults, company.pageSize));
    const nextPageToken =
      rest.length > page.length ? encodeToken({ after: page.at(-1).id, issued: log.length }) : undefined;
    response.json({ [field]: page.length ? page : undefined, nextPageToken, ...more });
  }

  app.get("/admin/directory/v1/users", needs("admin.directory.user.readonly"), (request, response) => {
    if (!request.query.customer && !request.query.domain) return refuse(response, 400, "badRequest");
    const entries = company.users.map(({ id, address, enabled }) => ({
      id,
      primaryEmail: address,
      suspended: !enabled,
    }));
    sendPage(request, response, { field: "users", entries, most: 500 });
  });
  app.get("/admin/directory/v1/users/:key", needs("admin.directory.user.readonly"), ({ params }, response) => {
    const user = company.users.find(({ id }) => id === params.key);
    return user ? response.json({ id: user.id, primaryEmail: user.address }) : refuse(response, 404, "notFound");
  });
  app.get(
    "/admin/directory/v1/groups/:key/members",
    needs("admin.directory.group.member.readonly"),
    (request, response) => {
      const members = company.users.filter(({ groups }) => groups.includes(request.params.key));
      if (!members.length) return refuse(response, 404, "notFound", "Resource Not Found: groupKey");
      const entries = members.map(({ id, address }) => ({ id, email: address, type: "USER" }));
      sendPage(request, response, { field: "members", entries, most: 200 });
    },
  );

  const mailbox = express.Router();
  const spent = new Map();
  app.use(
    "/gmail/v1/users/me",
    needs("gmail.readonly"),
    ({ path, query }, response, next) => {
      const { id, hasMailbox, refusal } = response.locals.user;
      if (!hasMailbox || company.stumbles(path))
        return refuse(response, 400, "failedPrecondition", "Precondition check failed.");
      if (refusal)
        return refuse(response, refusal, "domainPolicy", "The domain administrators have disabled Gmail apps.");
      const minute = `${id} ${Math.floor(Date.now() / 60_000)}`;
      spent.set(minute, (spent.get(minute) ?? 0) + (query.format === "raw" ? RAW_UNITS : UNITS[path.split("/")[1]]));
      return spent.get(minute) > company.maxUnits
        ? refuse(response, 403, "rateLimitExceeded", "Quota exceeded")
        : next();
    },
    limits,
    mailbox,
  );
  const historyIdOf = ({ log }) => `${FIRST_HISTORY_ID + log.length}`;
  mailbox.get("/profile", (_request, response) => response.json({ historyId: historyIdOf(response.locals.user) }));
  mailbox.get("/labels", (_request, response) =>
    response.json({
      labels: [...response.locals.user.folders].map((name) => ({ id: labelOf(name), name: LABELS[name] ?? name })),
    }),
  );
  mailbox.get("/messages", (request, response) => {
    const { q, labelIds, includeSpamTrash } = request.query;
    const hidden = [
      ...(includeSpamTrash === "true" ? [] : ["Junk", "Trash"]),
      ...(q?.includes("-in:drafts") ? ["Drafts"] : []),
    ];
    const mails = [...response.locals.user.mails.values()].filter(
      ({ folder }) => !hidden.includes(folder) && (!labelIds || labelIds === labelOf(folder)),
    );
    sendPage(request, response, {
      field: "messages",
      entries: mails.map(({ id }) => ({ id, threadId: id })),
      most: 500,
    });
  });
  mailbox.get("/messages/:id", ({ params: { id }, query }, response) => {
    const { mails, brokenMails } = response.locals.user;
    if (brokenMails.has(id)) return refuse(response, brokenMails.get(id), "backendError", "Backend Error");
    if (!mails.has(id)) return refuse(response, 404, "notFound", "Requested entity was not found.");
    const { folder, mime } = mails.get(id);
    const raw = query.format === "raw" ? Buffer.from(mime).toString("base64url") : undefined;
    response.json({ id, labelIds: [labelOf(folder)], raw });
  });
  mailbox.get("/history", (request, response) => {
    const { user } = response.locals;
    const since = request.query.startHistoryId - FIRST_HISTORY_ID;
    if (!(since >= user.keptFrom)) return refuse(response, 404, "notFound", "Requested entity was not found.");
    // A record promises only a mail's id.
    const entries = user.log.slice(since).map(({ id, from, to }, at) => {
      const [record, message] = [{ id: `${FIRST_HISTORY_ID + since + at + 1}`.padStart(12, "0") }, { id }];
      if (!from || !to) return { ...record, [to ? "messagesAdded" : "messagesDeleted"]: [{ message }] };
      const [labelsAdded, labelsRemoved] = [to, from].map((folder) => [{ message, labelIds: [labelOf(folder)] }]);
      return { ...record, labelsAdded, labelsRemoved };
    });
    sendPage(request, response, { field: "history", entries, most: 500, more: { historyId: historyIdOf(user) } });
  });

  await listen();
  return Object.assign(company, { settings: { GOOGLE_API_URL: company.url } });
}
