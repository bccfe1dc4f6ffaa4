import { MessagesSquare, X } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import type { MessageView } from "../../../core/mail-schemas.ts";
import type { Source } from "../../../core/schemas.ts";
import { path } from "../../client.ts";
import { findProof } from "../../highlight.ts";
import { Load } from "../../parts/data.tsx";
import { MailBody, Sender } from "../../parts/mail.tsx";
import { subjectOf } from "../../parts/mail-row.tsx";

/** A source, and the answer that rests on it. */
export interface Citation {
  source: Source;
  answer: string;
}

function Passage({ mail, source, answer }: Citation & { mail: MessageView }) {
  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const [panel, mark] = [body.current?.parentElement, body.current?.querySelector<HTMLElement>(".best mark")];
    const below = mark && panel ? mark.getBoundingClientRect().top - panel.getBoundingClientRect().top : 0;
    if (panel && below > panel.clientHeight / 2) panel.scrollTop = below - panel.clientHeight / 3;
  }, []);
  return (
    <div ref={body}>
      <MailBody mail={mail} find={(texts) => findProof(texts, source.passage, answer)} />
    </div>
  );
}

/** A source beside the conversation, at its passage. The mail is fetched only now, since each read may be audited. */
export function SourcePanel({ source, answer, close }: Citation & { close(): void }) {
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    const onKey = ({ key }: KeyboardEvent): unknown => key === "Escape" && close();
    panel.current?.focus({ preventScroll: true });
    // The conversation has just become narrower, or has been partly covered.
    opener?.scrollIntoView({ block: "nearest" });
    addEventListener("keydown", onKey);
    return () => {
      removeEventListener("keydown", onKey);
      if (!document.activeElement?.matches(".citation, .subject")) opener?.focus({ preventScroll: true });
    };
  }, []);
  return (
    <section ref={panel} class="source-panel" aria-label="Source" tabIndex={-1}>
      <header>
        <h2 class="text">{subjectOf(source)}</h2>
        <a class="button icon" href={path`#/mail/${source.id}`} aria-label="Read its thread" title="Read its thread">
          <MessagesSquare />
        </a>
        <button type="button" class="icon" aria-label="Close" title="Close" onClick={close}>
          <X />
        </button>
      </header>
      <div class="from">
        <Sender mail={source} />
      </div>
      <Load<MessageView> from={path`/v1/messages/${source.id}`}>
        {(mail) => <Passage mail={mail} source={source} answer={answer} />}
      </Load>
    </section>
  );
}
