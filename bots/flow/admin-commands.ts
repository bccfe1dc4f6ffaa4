// The API decides who is an admin and keeps the audit log, so each admin command starts by calling it.

import { randomBytes, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { GROUP_PREFIX, Overview } from "../../core/chat-schemas.ts";
import { counted } from "../../core/counted.ts";
import { describeNextRun, NextRun } from "../../core/next-run.ts";
import { isUnderWay, Registry, RunView } from "../../core/training-schemas.ts";
import { path } from "../api/connection.ts";
import { type Card, MAX_ACTION_CHARACTERS } from "../card.ts";
import { runCard } from "./cards.ts";
import type { Command, JobContext, Presses } from "./context.ts";

const WATCH_MS = 5000;
const GRANTEE = String.raw`(\S+@\S+|group:\S+)\s+(.+)`;

async function status({ api }: JobContext): Promise<Card> {
  const overview = await api.read(Overview, "GET /v1/admin/status");
  const { mailboxes, messages, unindexed, liveModel, votesSinceLastRun, lastRun } = overview;
  const lines = [
    `Searchable: ${counted(messages - unindexed, "mail")} in ${counted(mailboxes, "mailbox", "mailboxes")}`,
    `Waiting to be indexed: ${unindexed.toLocaleString("en")}`,
    `Live model: ${liveModel ?? "none; the model server is down"}`,
    `Votes since the last run: ${votesSinceLastRun}`,
    lastRun ? runCard({ ...lastRun, gate: null }).text : "There has been no run yet.",
  ];
  return { text: lines.join("\n") };
}

async function retrain({ api }: JobContext, chosen?: string): Promise<Card> {
  const query = chosen ? path`?preset=${chosen.toLowerCase()}` : "";
  const next = await api.read(NextRun, `GET /v1/admin/runs/next${query}`);
  const text = describeNextRun(next).join("\n");
  if (next.lacks.length) return { text };
  return {
    text: `${text}\nQuestions are still answered meanwhile, but more slowly.`,
    buttons: [{ label: "Start the run", action: `retrain:${next.preset}:${randomUUID()}` }],
  };
}

const liveCard = ({ live }: Registry): Card => ({ text: `${live === "base" ? "The base model" : live} is live.` });

async function promote({ api }: JobContext, name?: string): Promise<Card> {
  if (name) return liveCard(await api.read(Registry, path`POST /v1/admin/models/${name.toLowerCase()}/promote`));
  const { adapters } = await api.read(Registry, "GET /v1/admin/models");
  const passed = adapters.flatMap(({ name, state }) => (state === "passed" ? [name] : []));
  return {
    text: passed.length ? `Send promote with one of: ${passed.join(", ")}` : "No adapter waits to be promoted.",
  };
}

async function grant({ api }: JobContext, who: string, mailbox: string): Promise<Card> {
  await api.send(path`PUT /v1/admin/grants/${who}/${mailbox}`);
  return { text: `${who} can read ${mailbox}.` };
}

/** An admin who would gain the mailbox, by name or through a group, is asked first. */
async function grantOrAsk(context: JobContext, who = "", mailbox = ""): Promise<Card> {
  const me = await context.api.me();
  const name = who.normalize().toLowerCase();
  const isSelf = name === me.email;
  const gains = isSelf || me.groups.some((group) => name === GROUP_PREFIX + group);
  if (!me.admin || !gains) return grant(context, who, mailbox);
  const action = `grant:${randomBytes(6).toString("hex")}:${isSelf ? "" : encodeURIComponent(name)}:${mailbox}`;
  if (action.length > MAX_ACTION_CHARACTERS)
    return { text: "Those names are too long to confirm here. Use the People page. For a link, send: web" };
  return {
    text: `This lets you read all the mail in ${mailbox}${isSelf ? "" : `, as a member of ${who}`}. Its owner is told, and the audit log shows each search and read.`,
    buttons: [{ label: "Grant it", action, style: "danger" }],
  };
}

async function revoke({ api }: JobContext, who = "", mailbox = ""): Promise<Card> {
  const reply = z.object({ stillThrough: z.array(z.string()) });
  const groups = (await api.read(reply, path`DELETE /v1/admin/grants/${who}/${mailbox}`)).stillThrough.join(", ");
  return {
    text: groups ? `${who} can still read ${mailbox}, as a member of ${groups}.` : `${who} cannot read ${mailbox}.`,
  };
}

export const ADMIN_COMMANDS: Command[] = [
  { usage: "status – the mail, the model and the last run", pattern: /^status$/i, run: status },
  {
    usage: "retrain – start a run. Or: retrain PRESET",
    pattern: /^retrain(?:\s+(smoke|cpu|qwen-14b))?$/i,
    run: retrain,
  },
  {
    usage: "cancel – stop the run",
    pattern: /^cancel$/i,
    isOnce: true,
    run: async ({ api }) => runCard(await api.read(RunView, "POST /v1/admin/runs/active/cancel")),
  },
  { usage: "promote ADAPTER – make it the live model", pattern: /^promote(?:\s+(\S+))?$/i, run: promote },
  {
    usage: "rollback – go back to the model before",
    pattern: /^roll ?back$/i,
    isOnce: true,
    run: async ({ api }) => liveCard(await api.read(Registry, "POST /v1/admin/models/rollback")),
  },
  {
    usage: "grant ADDRESS MAILBOX – or: grant group:NAME MAILBOX",
    pattern: new RegExp(`^grant\\s+${GRANTEE}$`, "i"),
    run: grantOrAsk,
  },
  {
    usage: "revoke ADDRESS MAILBOX – or a group, likewise",
    pattern: new RegExp(`^revoke\\s+${GRANTEE}$`, "i"),
    run: revoke,
  },
];

export const ADMIN_PRESSES: Presses = {
  async grant(context, confirmation = "", group = "", ...mailbox) {
    const { api, show } = context;
    if (!(await api.claim(`grant:${confirmation}`))) return show({ text: "That button has been used." });
    return show(await grant(context, decodeURIComponent(group) || (await api.me()).email, mailbox.join(":")));
  },
  async retrain({ api, origin: { account }, platform, show, follow }, preset = "", confirmation = "") {
    if (!(await api.claim(`retrain:${confirmation}`)))
      return show({ text: "That button has been used. Send: retrain" });
    const { run } = await api.read(RunView, "POST /v1/admin/runs", { preset });
    // In a direct message, because a run outlasts the time for which other replies can be edited.
    await follow(`${platform.name}:watch:${confirmation}`, { kind: "watch", run, origin: { account } });
    return show({ text: `Run ${run} has started. Its progress is in our direct messages.` });
  },
};

/** Keeps one message up to date until the run ends. */
export async function watchRun({ api, show, signal }: JobContext, run: number): Promise<void> {
  for (let shown = ""; ; await sleep(WATCH_MS, undefined, { signal })) {
    const view = await api.read(RunView, path`GET /v1/admin/runs/${run}`);
    const card = runCard(view);
    if (card.text !== shown) await show(card);
    shown = card.text;
    if (!isUnderWay(view)) return;
  }
}
