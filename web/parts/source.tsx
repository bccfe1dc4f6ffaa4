import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { MessageView } from "../../core/mail-schemas.ts";
import type { Source as CitedMail } from "../../core/schemas.ts";
import { path } from "../client.ts";
import { splitAtWords } from "../highlight.ts";
import { Load } from "./data.tsx";
import { moment } from "./format.tsx";
import { MailBody, marked } from "./mail.tsx";

interface SourceProps {
  source: CitedMail;
  /** The number by which an answer cites the source. */
  mark?: string;
  /** The words to mark in the passage. */
  words?: string[];
  /** Shows only the passage, until the mail is opened. */
  folded?: boolean;
}

/** A mail with the passage that matters. The mail is fetched only once it is opened, since each read may be audited. */
export function Source({ source, mark = "", words = [], folded }: SourceProps): VNode {
  const { id, subject, from, date, passage, attachment, quoted, cautions = [] } = source;
  const [isOpen, setOpen] = useState(!folded);
  return (
    <article class="mail">
      <a class="text subject" href={path`#/mail/${id}`}>
        {mark + (subject || "(no subject)")}
      </a>
      <div class="muted text byline">
        {from} · {moment(date)}
        {attachment && ` · in ${attachment}`}
        {quoted && ` · the passage quotes ${quoted.author || "an earlier mail"}`}
      </div>
      {cautions.map((caution) => (
        <p key={caution} class="text" role="note">
          ⚠️ {caution}
        </p>
      ))}
      {passage && <blockquote class="text">{marked(splitAtWords(passage, words))}</blockquote>}
      <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>The whole mail</summary>
        {isOpen && (
          <Load<MessageView> from={path`/v1/messages/${id}`}>
            {(mail) => (
              <>
                <MailBody mail={mail} source={source} />
                <a class="byline" href={path`#/mail/${id}`}>
                  Read its thread
                </a>
              </>
            )}
          </Load>
        )}
      </details>
    </article>
  );
}
