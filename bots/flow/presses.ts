// What each button does. Anyone who sees a button can press it, so each asks the API afresh as the one who did.
import { UserSummary } from "../../core/chat-schemas.ts";
import { PostbagError } from "../../core/errors.ts";
import { MessageView } from "../../core/mail-schemas.ts";
import { RunView } from "../../core/training-schemas.ts";
import { path } from "../api/connection.ts";
import { noLongerYours } from "../api/person.ts";
import { keyOf } from "../platform.ts";
import { grant } from "./admin-commands.ts";
import { answerCard, mailCard } from "./cards.ts";
import type { JobContext } from "./context.ts";
import { download } from "./files.ts";
import { askAgain } from "./questions.ts";
import { vote } from "./votes.ts";

/** A button's action is the handler's name and its arguments, joined by colons. */
const PRESSES = new Map<string, (context: JobContext, ...values: string[]) => Promise<unknown>>(
  Object.entries({
    async open({ api, platform, sender, show }: JobContext, id = "", page = "0") {
      const message = await api.read(MessageView, path`GET /v1/messages/${id}`).catch(noLongerYours("mail"));
      await show(mailCard(message, Number(page), platform.pageCharacters, await api.timeZone(sender)));
    },
    download,
    async up(context: JobContext, answerId = "") {
      await vote(context, answerId, "up");
      await context.show({ text: "Thank you. Your 👍 is noted." });
    },
    down: (context: JobContext, answerId = "") => vote(context, answerId, "down"),
    retry: askAgain,
    async share({ api, platform, show }: JobContext, answerId = "", channel = "", thread = "") {
      const answer = await api.answer(answerId);
      if (!(await platform.isInternal(channel)))
        throw new PostbagError("forbidden", "I don't post in a channel that people outside the company may read.");
      const key = `shared:${answerId}:${keyOf(platform.name, channel, thread)}`;
      if (await api.linkedAnswer(key)) return show({ text: "You have already shared that." });
      const { text, quotes } = answerCard(answer, { opens: false });
      const card = { text: `${answer.question}\n\n${text}`, quotes };
      await platform.share({ channel, thread: thread || undefined }, card);
      await api.link([key], answerId);
      return show({ text: "Shared." });
    },
    async forget({ api, show }: JobContext) {
      await api.send("DELETE /v1/me/history");
      await show({
        text: "Your questions, answers and votes are deleted. The messages in this chat stay until you delete them.",
      });
    },
    async grant(context: JobContext, confirmation = "", group = "", ...mailbox: string[]) {
      const { api, show } = context;
      if (!(await api.claim(`grant:${confirmation}`))) return show({ text: "That button has been used." });
      const who = decodeURIComponent(group) || (await api.read(UserSummary, "GET /v1/me")).email;
      return show(await grant(context, who, mailbox.join(":")));
    },
    async retrain({ api, origin, platform, show, follow }: JobContext, preset = "", confirmation = "") {
      if (!(await api.claim(`retrain:${confirmation}`)))
        return show({ text: "That button has been used. Send: retrain" });
      const { run } = await api.read(RunView, "POST /v1/admin/runs", { preset });
      // In a direct message, because a run outlasts the time for which other replies can be edited.
      await follow(`${platform.name}:watch:${confirmation}`, {
        kind: "watch",
        run,
        origin: { account: origin.account },
      });
      return show({ text: `Run ${run} has started. Its progress is in our direct messages.` });
    },
  }),
);

export async function press(context: JobContext, action: string): Promise<void> {
  const [name = "", ...values] = action.split(":");
  const handle = PRESSES.get(name);
  if (!handle) throw new PostbagError("invalid", "That button no longer works.");
  await handle(context, ...values);
}
