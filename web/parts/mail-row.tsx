import { Paperclip, Quote, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Source } from "../../core/schemas.ts";
import { path } from "../client.ts";
import { excerptOf, findWords } from "../highlight.ts";
import { Avatar, nameIn } from "./avatar.tsx";
import { moment } from "./format.tsx";
import { marked } from "./rich-text.tsx";
import "./mail.css";

export const subjectOf = ({ subject }: { subject: string }): string => subject || "(no subject)";

export const Cautions = ({ cautions = [] }: { cautions?: string[] | undefined }) => (
  <>
    {cautions.map((caution) => (
      <p key={caution} class="callout warn byline" role="note">
        <TriangleAlert /> {caution}
      </p>
    ))}
  </>
);

interface MailRowProps {
  mail: Source;
  /** The words to mark, here and in the thread that the row leads to. */
  words?: string[];
  /** What the excerpt should start near, if not those words. */
  sought?: string;
  /** The number by which an answer cites the mail. */
  number?: number | undefined;
  /** Stands in place of the sender. */
  person?: string;
  /** What pressing the row does, where that is not to go to its thread. */
  onOpen?(): void;
  isOpen?: boolean;
  children?: ComponentChildren;
}

/** A mail in a list, with the passage that matters. */
export function MailRow({
  mail,
  words = [],
  sought = words.join(" "),
  number,
  person = mail.from,
  onOpen,
  isOpen,
  children,
}: MailRowProps) {
  const { id, date, passage, attachment, quoted, cautions } = mail;
  const withMarks = (text: string): ComponentChildren => marked(text, findWords(text, words));
  function open(event: MouseEvent): void {
    if (!onOpen || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    onOpen();
  }
  return (
    <li class="mail-row" aria-current={isOpen || undefined}>
      <Avatar name={person} />
      <div>
        <div class="mail-line">
          {number && <span class="citation">{number}</span>}
          <span class="clipped" title={person}>
            {nameIn(person)}
          </span>
          {moment(date)}
        </div>
        <a
          class="subject"
          href={words.length && !onOpen ? path`#/mail/${id}?${words.join(" ")}` : path`#/mail/${id}`}
          onClick={open}
        >
          {withMarks(subjectOf(mail))}
        </a>
        {passage && <p class="excerpt gist">{withMarks(excerptOf(passage, sought))}</p>}
        {attachment && (
          <span class="badge">
            <Paperclip /> {attachment}
          </span>
        )}
        {quoted && (
          <span class="badge">
            <Quote /> Quotes {quoted.author || "an earlier mail"}
          </span>
        )}
        <Cautions cautions={cautions} />
        {children && <div class="row small">{children}</div>}
      </div>
    </li>
  );
}
