import { simpleParser } from "mailparser";
import { expect, onTestFinished, test } from "vitest";
import { grant } from "../../accounts/grants.ts";
import { addUser } from "../../accounts/users.ts";
import { startApi } from "../support/api.ts";
import { chatWith, labelsOf } from "../support/chat.ts";
import { HARRIET, importMail, turnClockToMorning, workingDay } from "../support/working-day.ts";

/** What the model replies at each step. It names the first mail that it was shown with these words. */
function repliesOf(model) {
  function handleOf(words) {
    const shown = model.requests.at(-1).messages.flatMap(({ content }) => content?.split(/^(?=\[\d+\])/m) ?? []);
    return Number(shown.find((mail) => /^\[\d+\]/.test(mail) && mail.includes(words)).match(/\d+/)[0]);
  }
  const citing = (answer, words) => ({
    answer,
    get sources() {
      return [handleOf(words)];
    },
  });
  const proposing = (values, words) => ({
    call: "propose",
    get with() {
      return { ...values, ...(words && { mail: handleOf(words) }) };
    },
  });
  return {
    proposedBrief: proposing({ kind: "brief", time: "8:30" }),
    brief: "Oskar needs your approval of Kofi's bill today.",
    question: citing("£425 a day.", "£425"),
    followUp: citing("£440 a day.", "£440"),
    file: proposing({ kind: "file" }, "PikeTully_RFP_2026.pdf"),
    draft: proposing(
      { kind: "draft", text: "Hi Megan,\n\nWe can fit it in from 11 January.\n\nHarriet" },
      "Broker kit",
    ),
    proposedWatch: proposing({ kind: "watch", query: "from:megan" }),
    wrong: citing("On 2 March.", "March 2"),
    proposedCorrection: proposing({ kind: "correction", text: "9 March" }),
    corrected: citing("Confirmed", "March 9"),
  };
}

test.each(["slack", "discord"])("a working day in %s", { timeout: 300_000 }, async (platform) => {
  onTestFinished(turnClockToMorning());
  const api = await startApi({ POSTBAG_CHAT_PER_MINUTE: "1000" });
  onTestFinished(api.stop);
  await importMail(api);
  await addUser(api.db, { email: HARRIET });
  await grant(api.db, HARRIET, "agency");
  const { chat, stop } = await chatWith(platform, api, { pace: 20, people: { harriet: HARRIET } });
  onTestFinished(stop);
  const replies = repliesOf(api.model);
  const day = await workingDay(api, chat, {
    print: process.env.TRANSCRIPT ? console.log : () => undefined,
    before: (step) => api.model.script(replies[step]),
  });

  expect(day.scheduled.text).toMatch(
    /^Your brief comes every weekday at 08:30 \(Europe\/London\), starting Monday, 21 Dec/,
  );
  expect(day.brief.text).toMatch(
    /^Your brief for Monday, 21 December\nOskar needs.*Awaiting your reply.*Oskar Lindahl · Approval needed: Kofi.*You are waiting for.*Font licence/s,
  );
  expect(day.opened.text).toMatch(/^From: Oskar Lindahl/);
  expect([day.brief.text.includes("Our 50th"), day.snoozed.text.includes("Our 50th")]).toEqual([true, false]);
  expect([day.snoozed.id, labelsOf(day.snoozed).at(-1)]).toEqual([day.brief.id, "Undo the snooze"]);

  expect([day.question.text, day.followUp.text]).toEqual([
    expect.stringMatching(/^£425 a day.\n.*“.*£425/s),
    expect.stringMatching(/^£440 a day.\n.*“.*£440/s),
  ]);
  expect(day.file.files).toMatchObject([{ name: "PikeTully_RFP_2026.pdf" }]);
  expect(day.file.files[0].bytes.toString("latin1")).toMatch(/^%PDF/);

  expect(day.draft.text).toMatch(/^Hi Megan,\n\nWe can fit it in from 11 January.\n\nHarriet\nIn reply to: Broker kit/);
  const draft = await simpleParser(day.draft.files[0].bytes);
  expect([draft.to.value[0].address, draft.inReplyTo, draft.headers.get("x-unsent"), draft.text]).toEqual([
    "megan.kowalczyk@larkmont.example",
    expect.stringContaining("MN2PR14MB42181E080F07A7D3B787089D9740"),
    "1",
    expect.stringMatching(/^Hi Megan,/),
  ]);

  expect(day.watching.text).toBe("I will tell you when new mail matches “from:megan”.");
  expect(day.alert.text).toMatch(/^A new mail matches “from:megan”:\nRE: Broker kit.*\n“11 January works/);
  expect([day.alert.messages, day.later.messages]).toEqual([1, 0]);

  expect(day.corrected.text).toMatch(/This mail supports your correction.*Launch timing/s);
  expect(await api.db.selectFrom("votes").selectAll().execute()).toMatchObject([
    { vote: "down", correction: "9 March" },
  ]);
  expect(new Set([...chat.messages, ...chat.files].map(({ audience }) => audience))).toEqual(new Set(["harriet"]));
  expect(chat.violations).toEqual([]);
});
