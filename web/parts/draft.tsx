import { Download } from "lucide-preact";
import { useState } from "preact/hooks";
import { path, saveReply } from "../client.ts";
import { Action } from "./actions.tsx";
import { Copy } from "./copy.tsx";
import { useKept } from "./kept.ts";

/** A reply to copy, or to open in one's mail program. `keptAs` is the id under which the typed text is kept. */
export function Draft({ keptAs, mailId, proposed }: { keptAs: string; mailId: string; proposed?: string }) {
  const [text, setText] = useKept(`draft ${keptAs}`, proposed);
  const [replyAll, setReplyAll] = useState(false);
  const save = () => saveReply("reply.eml", path`POST /v1/messages/${mailId}/draft`, { text, replyAll });
  return (
    <div class="draft">
      <label>
        <span>Your reply</span>
        <textarea rows={5} value={text} onInput={({ currentTarget }) => setText(currentTarget.value)} />
      </label>
      <div class="row small">
        <Action label="Download as a draft" icon={Download} primary run={save} />
        <Copy text={text} />
        <label>
          <input type="checkbox" checked={replyAll} onChange={() => setReplyAll(!replyAll)} /> Reply to all
        </label>
      </div>
      <p class="muted byline">The draft opens in your mail program, in the right thread. Postbag sends no mail.</p>
    </div>
  );
}
