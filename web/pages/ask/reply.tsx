// What stands below a question: its answer, or how far the work on it has come.
import { Pencil, RefreshCw, SearchX } from "lucide-preact";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Turn } from "../../../api/past-answers.ts";
import type { Source, Step } from "../../../core/schemas.ts";
import { Refusal } from "../../client.ts";
import { Copy } from "../../parts/copy.tsx";
import { Failure } from "../../parts/data.tsx";
import { moment, seconds } from "../../parts/format.tsx";
import { MailRow, subjectOf } from "../../parts/mail-row.tsx";
import { RichText } from "../../parts/rich-text.tsx";
import { Correction, Thumbs } from "./feedback.tsx";
import type { Pending } from "./pending.ts";
import { Proposed } from "./proposal.tsx";
import type { Citation } from "./source-panel.tsx";

const MARK = / ?\[\d+\]/g;
const FIGURE = /\p{Sc}?\d(?:[\d.,:]*\d)?/gu;
const CLOSEST = "These mails come closest";

/** The source that is open beside the conversation. */
export const OpenSource = createContext<[Citation | undefined, (citation: Citation) => void]>([
  undefined,
  () => undefined,
]);

interface SourcesProps {
  title: string;
  sources: Source[];
  /** Without its marks. */
  answer?: string;
  isNumbered?: boolean;
}

function Sources({ title, sources, answer = "", isNumbered }: SourcesProps) {
  const [shown, show] = useContext(OpenSource);
  if (!sources.length) return null;
  return (
    <>
      <h3>{title}</h3>
      <ul class="mails sources">
        {sources.map((source, at) => (
          <MailRow
            key={source.id}
            mail={source}
            sought={answer}
            words={[answer.replace(/\.$/, ""), ...(answer.match(FIGURE) ?? [])]}
            number={isNumbered ? at + 1 : undefined}
            isOpen={source === shown?.source}
            onOpen={() => show({ source, answer })}
          />
        ))}
      </ul>
    </>
  );
}

/** The marks in a copied answer would mean nothing without their mails. */
function copyOf({ answer, sources }: Turn): string {
  const lines = sources.map((source, at) => `[${at + 1}] ${subjectOf(source)}, ${source.from}`);
  return answer.match(MARK) ? `${answer}\n\n${lines.join("\n")}` : answer;
}

export function Reply({ turn, askAgain }: { turn: Turn; askAgain: (() => void) | undefined }) {
  const { id, answer, status, sources, proposal, vote, askedAt, ms } = turn;
  const [shown, show] = useContext(OpenSource);
  const isAnswered = status === "answered";
  // An answer with one source comes without a mark.
  const text =
    isAnswered && !proposal && sources.length === 1 && !answer.match(MARK)
      ? `${answer}${answer.endsWith("|") ? "\n" : " "}[1]`
      : answer;
  const isCited = !!text.match(MARK);
  function cite(number: number) {
    const source = sources[number - 1];
    return (
      source && (
        <button
          type="button"
          class="citation"
          aria-label={`Source ${number}`}
          aria-expanded={source === shown?.source}
          title={subjectOf(source)}
          onClick={() => show({ source, answer })}
        >
          {number}
        </button>
      )
    );
  }
  return (
    <article class="reply" aria-label={isAnswered ? "Answer" : "No answer"}>
      <div class={isAnswered ? "answer" : "answer callout warn"}>
        {!isAnswered && <SearchX />}
        {proposal?.kind !== "draft" && <RichText text={text} cite={cite} />}
      </div>
      {proposal && <Proposed id={id} proposal={proposal} />}
      <Sources
        title={isAnswered || isCited ? (sources.length > 1 ? "Sources" : "Source") : CLOSEST}
        sources={sources}
        answer={isAnswered ? answer.replace(MARK, "") : ""}
        isNumbered={isCited}
      />
      {!proposal && (
        <div class="row tools">
          <Copy text={copyOf(turn)} iconOnly />
          {sources.length > 0 && <Thumbs turn={turn} />}
          <span class="muted" title={`Answered in ${seconds(ms)}`}>
            {moment(askedAt)}
          </span>
        </div>
      )}
      {vote === "down" && <Correction turn={turn} askAgain={askAgain} />}
    </article>
  );
}

const wordsFor = ({ doing, detail }: Step): string =>
  doing === "thinking"
    ? "Thinking"
    : doing === "searching"
      ? "Searching your mail"
      : `Reading${detail && ` “${detail}”`}`;

/** The steps so far or, after a failure, the reason. With the model down, that comes with the mails that match best. */
export function Waiting({ pending: { progress }, retry, edit }: { pending: Pending; retry(): void; edit(): void }) {
  const { steps = [], error } = progress ?? {};
  if (!error)
    return (
      <div class="steps" role="status">
        {(steps.length ? steps.map(wordsFor) : ["Waiting"]).map((step, at, all) => (
          <div key={at} class={at === all.length - 1 ? "clipped current" : "clipped"}>
            {step}
          </div>
        ))}
      </div>
    );
  return (
    <div class="reply">
      <div class="callout bad">
        <Failure error={error} />
        <div class="row small">
          <button type="button" class="outline" onClick={retry}>
            <RefreshCw /> Try again
          </button>
          <button type="button" class="outline" onClick={edit}>
            <Pencil /> Edit the question
          </button>
        </div>
      </div>
      <Sources title={CLOSEST} sources={(error instanceof Refusal && error.problem.sources) || []} />
    </div>
  );
}
