import { useEffect, useRef } from "preact/hooks";
import type { MessageView, ThreadView } from "../../core/mail-schemas.ts";
import { path } from "../client.ts";
import { findWords } from "../highlight.ts";
import { Load } from "../parts/data.tsx";
import { Heading } from "../parts/heading.tsx";
import { Fold, firstLineOf, MailBody, Sender } from "../parts/mail.tsx";
import { subjectOf } from "../parts/mail-row.tsx";
import { isRestoring } from "../scroll.ts";

function Mails({ id, words, messages }: { id: string; words: string[]; messages: MessageView[] }) {
  const wanted = messages.find((mail) => mail.id === id) ?? (messages[0] as MessageView);
  const shown = useRef<HTMLElement>(null);
  useEffect(() => {
    const top = shown.current?.getBoundingClientRect().top ?? 0;
    if (top > innerHeight / 2 && !isRestoring()) shown.current?.scrollIntoView();
  }, []);
  return (
    <div class="thread">
      <hgroup>
        <Heading>{subjectOf(wanted)}</Heading>
        <p class="text">
          {messages.length > 1 ? `A thread of ${messages.length} mails` : "One mail"} in the mailbox {wanted.mailbox}
        </p>
      </hgroup>
      {messages.map((mail) => (
        <article
          key={mail.id}
          ref={mail === wanted ? shown : undefined}
          aria-current={(mail === wanted && messages.length > 1) || undefined}
        >
          <Fold open={mail === wanted} summary={<Sender mail={mail} firstLine={firstLineOf(mail)} />}>
            <MailBody mail={mail} find={(texts) => texts.map((text) => findWords(text, words))} />
          </Fold>
        </article>
      ))}
    </div>
  );
}

/** After the mail's id may come a question mark and the words to mark. */
export function Thread({ id: place }: { id: string }) {
  const [id = "", query] = place.split("?");
  const words = [...new URLSearchParams(query).keys()].flatMap((words) => words.split(" "));
  return (
    <Load<ThreadView> key={id} from={path`/v1/messages/${id || "-"}/thread`}>
      {({ messages }) => <Mails id={id} words={words} messages={messages} />}
    </Load>
  );
}
