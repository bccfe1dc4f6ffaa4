import { Check, Download } from "lucide-preact";
import type { Proposal } from "../../../core/assistant-schemas.ts";
import { path, saveReply, send, timeZone } from "../../client.ts";
import { Action } from "../../parts/actions.tsx";
import { Draft } from "../../parts/draft.tsx";
import { useKept } from "../../parts/kept.ts";

const CONFIRMATIONS = {
  brief: { label: "Send me the brief", done: "Your brief is set up.", page: <a href="#/brief">Change it</a> },
  watch: { label: "Start watching", done: "You are watching for it.", page: <a href="#/watches">See your watches</a> },
  correction: { label: "Save my correction", done: "Your correction is saved.", page: null },
};

/** What the model takes the person to want. Only their own press does it, so that no mail can. */
export function Proposed({ id, proposal }: { id: string; proposal: Proposal }) {
  const [confirmed, setConfirmed] = useKept(`confirmed ${id}`);
  if (proposal.kind === "draft") return <Draft keptAs={id} mailId={proposal.mailId} proposed={proposal.text} />;
  if (proposal.kind === "file") {
    const { name, mail, position } = proposal;
    const save = () => saveReply(name, path`GET /v1/messages/${mail.id}/attachments/${position}`);
    return <Action label={`Download ${name}`} icon={Download} primary run={save} />;
  }
  const { label, done, page } = CONFIRMATIONS[proposal.kind];
  const confirm = () => send(path`POST /v1/answers/${id}/confirmation`, { timeZone }).then(() => setConfirmed("yes"));
  return confirmed ? (
    <p class="callout good" role="status">
      <Check /> {done} {page}
    </p>
  ) : (
    <Action label={label} icon={Check} primary run={confirm} />
  );
}
