// A real Dovecot on loopback. It checks OAuth2 tokens with the token server here, which also hands them out.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import express from "express";
import getPort from "get-port";
import { ImapFlow } from "imapflow";
import { vi } from "vitest";
import { listen } from "../stand-ins/chat.ts";
import { debianProgram, isRoot } from "./tools.ts";

export const PASSWORD = "pässword with spaces";

async function startTokenServer() {
  const oauth = { refreshToken: "refresh-0", accessToken: undefined, grants: 0 };
  const app = express().use(express.urlencoded());
  app.post("/token", ({ body }, response) => {
    if (body.refresh_token !== oauth.refreshToken) return response.status(400).json({ error: "invalid_grant" });
    Object.assign(oauth, { refreshToken: `refresh-${++oauth.grants}`, accessToken: `access-${oauth.grants}` });
    response.json({ access_token: oauth.accessToken, refresh_token: oauth.refreshToken });
  });
  app.get("/info", ({ query }, response) =>
    query.token === oauth.accessToken ? response.json({ email: "token@corp.example" }) : response.status(401).json({}),
  );
  const { server, host } = await listen(app);
  return Object.assign(oauth, { host, stop: () => server.close().closeAllConnections() });
}

export async function startDovecot() {
  const [folder, port, oauth] = [
    mkdtempSync(join(tmpdir(), "postbag-imap-")),
    await getPort({ host: "127.0.0.1" }),
    await startTokenServer(),
  ];
  const [user, group] = isRoot
    ? ["nobody", "nogroup"]
    : [userInfo().username, execFileSync("id", ["-gn"], { encoding: "utf8" }).trim()];
  mkdirSync(join(folder, "mail"));
  chmodSync(folder, 0o755);
  chmodSync(join(folder, "mail"), 0o777);
  writeFileSync(
    join(folder, "oauth.conf"),
    `tokeninfo_url = http://${oauth.host}/info?token=\nusername_attribute = email\n`,
  );
  const config = `
    base_dir = ${folder}/run
    state_dir = ${folder}/state
    log_path = ${folder}/log
    protocols = imap
    listen = 127.0.0.1
    ssl = no
    auth_mechanisms = plain xoauth2 oauthbearer
    auth_failure_delay = 0
    first_valid_uid = 1
    mail_fsync = never
    mail_location = maildir:${folder}/mail/%n
    ${isRoot ? "" : `default_internal_user = ${user}\ndefault_internal_group = ${group}\ndefault_login_user = ${user}`}
    passdb {\n driver = oauth2\n mechanisms = xoauth2 oauthbearer\n args = ${folder}/oauth.conf\n }
    passdb {\n driver = passwd-file\n mechanisms = plain\n args = ${folder}/users\n }
    userdb {\n driver = static\n args = uid=${user} gid=${group} allow_all_users=yes\n }
    service anvil {\n chroot =\n unix_listener anvil-auth-penalty {\n mode = 0\n }\n }
    service imap-login {\n chroot =\n inet_listener imap {\n port = ${port}\n }\n }
  `;
  writeFileSync(
    join(folder, "users"),
    ["ann", "bo", "cy", "di", "ed", "eva", "token", "drops", "refuses"]
      // Over a mail that it cannot read, Dovecot drops the connection. With this it answers NO once, as Gmail does.
      .map(
        (name) =>
          `${name}@corp.example:{PLAIN}${PASSWORD}${name === "refuses" ? "::::::userdb_imap_fetch_failure=no-after" : ""}\n`,
      )
      .join(""),
  );
  writeFileSync(join(folder, "dovecot.conf"), config);
  const server = spawn(await debianProgram("dovecot", "dovecot-imapd"), ["-F", "-c", join(folder, "dovecot.conf")], {
    stdio: ["ignore", "inherit", "inherit"],
  });

  /** Does something as the person's own mail program. */
  async function as(name, work) {
    const client = new ImapFlow({
      host: "127.0.0.1",
      port,
      auth: { user: `${name}@corp.example`, pass: PASSWORD },
      logger: false,
    });
    await client.on("error", () => undefined).connect();
    return work(client).finally(() => client.logout());
  }
  await vi.waitFor(() => as("ann", async () => undefined), { timeout: 30_000 });

  // Postbag connects through this, which drops a connection once `cutAfterBytes` have come from the server.
  // `rewrite` changes what the server says, to give it the manners of another.
  const line = { cutAfterBytes: Number.POSITIVE_INFINITY, cuts: 0, bytes: 0, rewrite: undefined };
  const proxy = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const [one, other] of [
      [near, far],
      [far, near],
    ])
      one.on("error", () => undefined).on("close", () => other.destroy());
    near.pipe(far);
    far.on("data", (chunk) => {
      const { length } = chunk;
      near.write(line.rewrite ? Buffer.from(line.rewrite(chunk.toString("latin1")), "latin1") : chunk);
      line.bytes += length;
      line.cutAfterBytes -= length;
      if (line.cutAfterBytes >= 0) return;
      Object.assign(line, { cutAfterBytes: Number.POSITIVE_INFINITY, cuts: line.cuts + 1 });
      near.destroy();
    });
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");

  return {
    as,
    line,
    oauth,
    /** Makes the mail in the inbox that has this text unreadable for the server. */
    damage(name, text) {
      const maildir = join(folder, "mail", name);
      for (const file of readdirSync(maildir, { recursive: true }).filter((path) => /^(cur|new)\//.test(path)))
        if (readFileSync(join(maildir, file)).includes(text)) chmodSync(join(maildir, file), 0);
    },
    urlOf: (name) => `imap://${name}%40corp.example@127.0.0.1:${proxy.address().port}`,
    deliver: (name, mails, path = "INBOX") =>
      as(name, async (client) => {
        if (path !== "INBOX") await client.mailboxCreate(path);
        for (const mail of mails) await client.append(path, mail);
      }),
    async stop() {
      proxy.close();
      oauth.stop();
      server.kill();
      await once(server, "exit");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
