// An open mail: the writer's own words, with quotations, boilerplate and attachments folded.
import { Download, Ellipsis, ExternalLink, type LucideIcon, Paperclip, Quote, Reply } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { MessageView, Section } from "../../core/mail-schemas.ts";
import { path, saveReply } from "../client.ts";
import type { Span } from "../highlight.ts";
import { Action } from "./actions.tsx";
import { Avatar, nameIn } from "./avatar.tsx";
import { Draft } from "./draft.tsx";
import { moment } from "./format.tsx";
import { kept } from "./kept.ts";
import { Cautions } from "./mail-row.tsx";
import { RichText } from "./rich-text.tsx";

const MAX_SHOWN_RECIPIENTS = 4;
const FIRST_LINE_CHARACTERS = 200;
/** Folding fewer characters would save no room, and would cut an answer off from the line that it answers. */
const MIN_FOLDED_CHARACTERS = 200;

type Envelope = Pick<MessageView, "from" | "date">;

const sectionsIn = ({ sections, text }: MessageView): Section[] => sections ?? [{ kind: "own", text }];

/** How a mail begins in its writer's own words, or else in those that it forwards. */
export function firstLineOf(mail: MessageView): string {
  const { text } = sectionsIn(mail).find(({ kind }) => kind === "own") ?? mail;
  return text.slice(0, FIRST_LINE_CHARACTERS).toWellFormed();
}

export const Sender = ({ mail: { from, date }, firstLine }: { mail: Envelope; firstLine?: string }) => (
  <>
    <Avatar name={from} />
    <span class="sender">
      <span class="mail-line">
        <b class="clipped">{nameIn(from)}</b> {moment(date)}
      </span>
      <span class="muted byline text address">{from.match(/ <([^<]*)>$/)?.[1]}</span>
      {firstLine && <span class="muted byline clipped first-line">{firstLine}</span>}
    </span>
  </>
);

interface FoldProps {
  summary: ComponentChildren;
  open: boolean;
  children: ComponentChildren;
}

/** What is folded is drawn only once it is opened. */
export function Fold({ summary, open, children }: FoldProps) {
  const [isOpen, setOpen] = useState(open);
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children}
    </details>
  );
}

const labelled = (Icon: LucideIcon, label: string) => (
  <>
    <Icon />
    <span class="text">{label}</span>
  </>
);

function Recipients({ label, names }: { label: string; names: string[] }) {
  const [showsAll, setShowsAll] = useState(names.length <= MAX_SHOWN_RECIPIENTS + 1);
  if (!names.length) return null;
  return (
    <div class="muted text byline recipients">
      {label} {(showsAll ? names : names.slice(0, MAX_SHOWN_RECIPIENTS)).join(", ")}{" "}
      {!showsAll && (
        <button type="button" class="chip" onClick={() => setShowsAll(true)}>
          and {names.length - MAX_SHOWN_RECIPIENTS} more
        </button>
      )}
    </div>
  );
}

function Ways({ mail }: { mail: MessageView }) {
  const { id, subject, attachments, hasOriginal, link } = mail;
  const [isDrafting, setDrafting] = useState(() => !!kept(`draft ${id}`));
  const files = [
    ...attachments.map(({ name, type }, at) => ({
      label: name || type,
      name: name || `attachment-${at}`,
      route: path`/v1/messages/${id}/attachments/${at}`,
    })),
    { label: "the original", name: `${subject || "mail"}.eml`, route: path`/v1/messages/${id}/original` },
  ];
  return (
    <>
      <div class="row small ways">
        <button type="button" class="outline" aria-expanded={isDrafting} onClick={() => setDrafting(!isDrafting)}>
          <Reply /> Draft a reply
        </button>
        {link?.startsWith("https://") && (
          <a class="button outline" href={link} target="_blank" rel="noreferrer">
            <ExternalLink /> Open in {link.startsWith("https://mail.google.com/") ? "Gmail" : "Outlook"}
          </a>
        )}
        {hasOriginal ? (
          files.map(({ label, name, route }) => (
            <Action
              key={route}
              label={`Download ${label}`}
              icon={Download}
              run={() => saveReply(name, `GET ${route}`)}
            />
          ))
        ) : (
          <span class="muted byline">This mail has no stored original.</span>
        )}
      </div>
      {isDrafting && <Draft keptAs={id} mailId={id} />}
    </>
  );
}

/** How many different words the marks hold. */
const coverageOf = (text: string, marks: Span[]): number =>
  new Set(
    marks.flatMap((span) =>
      text
        .slice(...span)
        .toLowerCase()
        .split(/\s+/),
    ),
  ).size;

/** A mail below its sender's line. What `find` finds is marked, and the part with most of it is unfolded. */
export function MailBody({ mail, find }: { mail: MessageView; find(texts: string[]): Span[][] }) {
  const { attachments, cautions } = mail;
  const sections = sectionsIn(mail);
  const texts = [...sections, ...attachments].map(({ text = "" }) => text);
  const marks = useMemo(() => find(texts), [mail]);
  const coverages = texts.map((text, at) => coverageOf(text, marks[at] ?? []));
  const best = coverages.indexOf(Math.max(1, ...coverages));
  const lastOwn = sections.findLastIndex(({ kind }) => kind === "own");
  const body = (at: number) => (
    <div key={at} class={at === best ? "best" : undefined}>
      <RichText text={texts[at] ?? ""} marks={marks[at]} withoutLinks={!!cautions} />
    </div>
  );
  const placesOf = (isWanted: (section: Section, at: number) => boolean): number[] =>
    sections.flatMap((section, at) => (isWanted(section, at) ? [at] : []));
  const written = placesOf(({ kind }, at) => kind !== "boilerplate" && at <= lastOwn);
  const earlier = placesOf(({ kind }, at) => kind === "quoted" && at > lastOwn);
  const repeated = placesOf(({ kind }) => kind === "boilerplate");
  const speakerAt = (at: number): string =>
    [sections[at]?.author || "Quoted mail", sections[at]?.date].filter(Boolean).join(", ");
  const quotation = (at: number, open: boolean) => (
    <Fold key={at} summary={labelled(Quote, speakerAt(at))} open={open}>
      {body(at)}
    </Fold>
  );
  // A forward without a word of its own is all quotation.
  const opensEarlier = earlier.includes(best) || !written.length;
  return (
    <div class="mail-body">
      <Recipients label="To" names={mail.to} />
      <Recipients label="Cc" names={mail.cc} />
      <Recipients label="Bcc" names={mail.bcc} />
      <Cautions cautions={cautions} />
      <div class="mail-text">
        {written.map((at) =>
          sections[at]?.kind === "own"
            ? body(at)
            : quotation(at, at === best || (texts[at]?.length ?? 0) < MIN_FOLDED_CHARACTERS),
        )}
        {earlier.length > 1 ? (
          <Fold summary={labelled(Quote, `${earlier.length} earlier mails`)} open={opensEarlier}>
            {earlier.map((at) => quotation(at, true))}
          </Fold>
        ) : (
          earlier.map((at) => quotation(at, opensEarlier))
        )}
        {repeated.length > 0 && (
          <Fold summary={labelled(Ellipsis, "Banners and footers")} open={repeated.includes(best)}>
            {repeated.map(body)}
          </Fold>
        )}
      </div>
      {mail.parts && <p class="muted">The text goes on in the original.</p>}
      {attachments.map(({ name, type, text, unreadable }, at) => (
        <Fold key={at} summary={labelled(Paperclip, name || type)} open={sections.length + at === best}>
          {text ? body(sections.length + at) : <p class="muted">Not read: {unreadable ?? "it has no text"}.</p>}
        </Fold>
      ))}
      <Ways mail={mail} />
    </div>
  );
}
