// What a capable model takes the person to want. A draft or a file goes to them at once. Anything that lasts needs their
// press, so that nothing in a mail can set it up.
import { Confirmed, type Proposal } from "../../core/assistant-schemas.ts";
import type { Answer } from "../../core/schemas.ts";
import { path } from "../api/connection.ts";
import type { Card } from "../card.ts";
import { correctionCard } from "./answers.ts";
import { scheduledCard } from "./briefs.ts";
import type { JobContext, Presses } from "./context.ts";
import { sendDraft } from "./drafts.ts";
import { sendFound } from "./files.ts";
import { watchingCard } from "./watches.ts";

export function showProposal(context: JobContext, { id, answer, sources }: Answer, proposal: Proposal) {
  if (proposal.kind === "file") return sendFound(context, proposal);
  if (proposal.kind === "draft" && sources[0]) return sendDraft(context, sources[0], proposal.text);
  return context.show({
    text: answer,
    buttons: [
      { label: "Yes", action: `confirm:${id}`, style: "primary" },
      { label: "No", action: "decline" },
    ],
  });
}

async function confirm(context: JobContext, answerId: string): Promise<Card> {
  const { api } = context;
  const { proposal } = await api.answer(answerId);
  const request = path`POST /v1/answers/${answerId}/confirmation`;
  const { brief, watch } = await api.read(Confirmed, request, await api.destination());
  if (brief) return scheduledCard(brief);
  if (watch) return watchingCard(watch);
  await context.replace({ text: "Looking for a mail that supports your correction…" });
  return correctionCard(context, proposal?.kind === "correction" ? proposal.answerId : answerId);
}

export const PROPOSAL_PRESSES: Presses = {
  confirm: async (context, answerId = "") => context.replace(await confirm(context, answerId)),
  decline: ({ replace }) => replace({ text: "All right. I have changed nothing." }),
};
