// A company's directory and mail, and what the stand-ins for Microsoft 365 and Google Workspace have in common.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import express from "express";

/** A folder is a path such as "Inbox/Projects". These five are the vendor's own, under whatever name it gives them. */
export const OWN_FOLDERS = ["Inbox", "Sent", "Drafts", "Junk", "Trash"];

function newUser(address, traits) {
  const user = {
    id: randomUUID(),
    address,
    enabled: true,
    hasMailbox: true,
    groups: [],
    folders: new Set(OWN_FOLDERS),
    mails: new Map(),
    /** Each change: a mail's id, and the folders that it left and entered. */
    log: [],
    /** A sync token or a history id from before this entry of the log has expired. */
    keptFrom: 0,
    /** The status that each of these mails is refused with. */
    brokenMails: new Map(),
    /** The status that every request for the mailbox is refused with. */
    refusal: undefined,
    /** It is over its quota. */
    isFull: false,
    /** The mails that were deleted for good, which Exchange keeps for some days. */
    recoverable: new Map(),
    ...traits,
    deliver(mime, folder = "Inbox") {
      const id = `${user.id.slice(0, 8)}${user.log.length.toString(16).padStart(8, "0")}`;
      user.mails.set(id, { id, mime });
      user.move(id, folder);
      return id;
    },
    /** Without a folder, the mail is deleted for good. */
    move(id, to) {
      const mail = user.mails.get(id);
      user.log.push({ id, from: mail.folder, to });
      Object.assign(mail, { folder: to, modifiedAt: Date.now() });
      if (to) return void user.folders.add(to);
      user.mails.delete(id);
      user.recoverable.set(id, mail);
    },
    removeFolder(folder) {
      for (const mail of user.mails.values()) if (mail.folder === folder) user.move(mail.id);
      user.folders.delete(folder);
    },
    expire() {
      user.keptFrom = user.log.push({});
    },
  };
  return user;
}

export const encodeToken = (state) => Buffer.from(JSON.stringify(state)).toString("base64url");
export const decodeToken = (token) => JSON.parse(Buffer.from(token, "base64url").toString());

/** `throttle(response, seconds, count)` sends the vendor's reply to too many requests. */
export function newCompany(throttle) {
  const company = {
    users: [],
    /** The path of each request. */
    requests: [],
    /** What a client did that the vendor tells it not to. */
    violations: [],
    throttled: 0,
    /** Every so many requests for mail are throttled, for `retrySeconds`. */
    throttleEvery: 0,
    retrySeconds: 1,
    /** The most entries on a page, which a vendor may keep below what was asked for. */
    pageSize: 1000,
    latencyMs: 0,
    down: false,
    /** Called before each request is answered. */
    onRequest: undefined,
    addUser: (address, traits = {}) => company.users[company.users.push(newUser(address, traits)) - 1],
    removeUser: (user) => company.users.splice(company.users.indexOf(user), 1),
  };
  const app = express().use(express.urlencoded());
  app.use(async (request, _response, next) => {
    company.requests.push(decodeURIComponent(request.path));
    await company.onRequest?.(request);
    return company.down ? request.socket.destroy() : next();
  });

  const notBefore = new Map();
  let count = 0;
  /** Middleware for a mailbox's routes, after `response.locals.user` is set. */
  async function limits({ originalUrl }, response, next) {
    const key = `${response.locals.user.id} ${originalUrl}`;
    // A timer may fire a millisecond early.
    if (Date.now() + 5 < (notBefore.get(key) ?? 0)) company.violations.push(`asked again too soon: ${originalUrl}`);
    if (company.throttleEvery && ++count % company.throttleEvery === 0) {
      notBefore.set(key, Date.now() + 1000 * company.retrySeconds);
      return throttle(response, company.retrySeconds, ++company.throttled);
    }
    if (company.latencyMs) await sleep(company.latencyMs);
    next();
  }

  async function listen() {
    const server = app.listen(0, "127.0.0.1");
    await once(server, "listening");
    const stop = () => server.close().closeAllConnections();
    return Object.assign(company, { url: `http://127.0.0.1:${server.address().port}`, stop });
  }
  return { company, app, limits, listen };
}
