// A conversation: its turns on one page, the box below them, and a source beside them.
import { Lock } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { AnswerView, Conversation, Turn } from "../../api/past-answers.ts";
import type { AskRequest } from "../../core/schemas.ts";
import { path } from "../client.ts";
import { Load } from "../parts/data.tsx";
import { Heading } from "../parts/heading.tsx";
import { keep, useKept } from "../parts/kept.ts";
import { atEmployeesPace, MailboxChoice, WithMailboxes } from "../parts/own-mailboxes.tsx";
import { isRestoring } from "../scroll.ts";
import { Composer } from "./ask/composer.tsx";
import { askQuestion, forgetQuestion, type Pending, usePending } from "./ask/pending.ts";
import { OpenSource, Reply, Waiting } from "./ask/reply.tsx";
import { type Citation, SourcePanel } from "./ask/source-panel.tsx";
import { Start } from "./ask/start.tsx";
import "./ask/ask.css";

/** `crypto.randomUUID` is missing over plain HTTP. */
const newId = (): string => [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");

/** The conversation's pending question, until its answer is among the turns. One that a reload broke off is asked again. */
function usePendingIn(id: string, turns: Conversation["turns"]): Pending | undefined {
  const pending = usePending().get(id);
  const hasArrived = turns.slice(pending?.turns).some((turn) => turn?.question === pending?.request.question);
  useEffect(() => {
    if (!pending) return;
    if (hasArrived || pending.progress?.isAnswered) forgetQuestion(id);
    else if (!pending.progress) void askQuestion(id, pending);
  }, [turns]);
  return hasArrived ? undefined : pending;
}

interface ChatProps extends Conversation {
  /** Empty until the first question is asked. */
  id: string;
  mailboxes: string[];
  /** The answer to scroll to, if not the last. */
  wanted?: string | undefined;
}

function Chat({ id, turns, mailboxes, wanted }: ChatProps) {
  const pending = usePendingIn(id, turns);
  const [citation, setCitation] = useState<Citation>();
  const [text, setText] = useKept(`question ${id}`);
  const last = turns.findLast(Boolean);
  const [chosen, choose] = useKept(`mailbox ${id}`, last?.mailbox ?? "");
  const mailbox = mailboxes.length > 1 && mailboxes.includes(chosen) ? chosen : undefined;
  const isBusy = !!pending && !pending.progress?.error;
  const title = turns.find(Boolean)?.question ?? pending?.request.question ?? (turns.length ? "Conversation" : "");

  const list = useRef<HTMLDivElement>(null);
  const openedWith = useRef(turns.length);
  useEffect(() => {
    const place = pending || turns.length !== openedWith.current ? -1 : turns.findIndex((turn) => turn?.id === wanted);
    if (!isRestoring()) [...(list.current?.children ?? [])].at(wanted ? place : -1)?.scrollIntoView();
  }, [turns.length, isBusy]);

  function ask(request: AskRequest): void {
    const conversation = id || newId();
    keep(`mailbox ${conversation}`, mailbox ?? "");
    void askQuestion(conversation, { request, turns: turns.length });
    if (!id) location.hash = path`/ask/${conversation}`;
  }
  const askNext = (question: string): void => ask({ question, follows: last?.id, mailbox });
  const askAgain = ({ question, follows, mailbox }: Turn): void =>
    ask({ question, follows: follows ?? undefined, mailbox: mailbox ?? undefined });
  function takeBack(): void {
    setText(`${pending?.request.question} ${text}`.trim());
    forgetQuestion(id);
  }

  return (
    <OpenSource.Provider value={[citation, setCitation]}>
      <div class="chat">
        {title ? (
          <div class="sr-only">
            <Heading>{title}</Heading>
          </div>
        ) : (
          <Start onAsk={askNext} />
        )}
        <div ref={list} class="turns" role="log">
          {turns.map((turn, at) =>
            turn ? (
              <section key={turn.id}>
                <h2 class="text asked" dir="auto">
                  {turn.question}
                </h2>
                <Reply turn={turn} askAgain={isBusy ? undefined : () => askAgain(turn)} />
              </section>
            ) : (
              <p key={at} class="callout muted">
                <Lock /> An answer from mail that you can no longer read
              </p>
            ),
          )}
          {pending && (
            <section>
              <h2 class="text asked" dir="auto">
                {pending.request.question}
              </h2>
              <Waiting pending={pending} retry={() => ask(pending.request)} edit={takeBack} />
            </section>
          )}
        </div>
        <Composer
          text={text}
          placeholder={title ? "Ask a follow-up" : "Ask about your mail"}
          onInput={setText}
          onAsk={askNext}
          onStop={isBusy ? takeBack : undefined}
        >
          <MailboxChoice mailboxes={mailboxes} value={mailbox} onChoose={choose} />
        </Composer>
      </div>
      {citation && (
        <SourcePanel key={citation.source.id + citation.answer} {...citation} close={() => setCitation(undefined)} />
      )}
    </OpenSource.Provider>
  );
}

export const Ask = ({ id, wanted }: { id: string; wanted?: string }) => (
  <WithMailboxes title="New conversation">
    {(mailboxes) =>
      id ? (
        <Load<Conversation> key={id} from={path`/v1/conversations/${id}`} againMs={atEmployeesPace}>
          {({ turns }) => <Chat id={id} turns={turns} mailboxes={mailboxes} wanted={wanted} />}
        </Load>
      ) : (
        <Chat id="" turns={[]} mailboxes={mailboxes} />
      )
    }
  </WithMailboxes>
);

/** An answer's own address shows it in its conversation. */
export const AnswerPage = ({ id }: { id: string }) => (
  <Load<AnswerView> key={id} from={path`/v1/answers/${id || "-"}`} once>
    {({ conversation }) => <Ask id={conversation} wanted={id} />}
  </Load>
);
