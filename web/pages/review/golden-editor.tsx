// Rewording a golden question, and writing a new one from picked mail.
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { GoldenRow } from "../../../api/review/golden.ts";
import type { Support } from "../../../api/review/golden-edits.ts";
import type { ListedMail, SearchPage, SearchResult } from "../../../core/mail-schemas.ts";
import { path, send } from "../../client.ts";
import { Choice, Done, Field, Form } from "../../parts/actions.tsx";
import { Load } from "../../parts/data.tsx";
import { Passage } from "./passage.tsx";

const LISTED_MAILS = 5;

type Wording = Record<"question" | "answer", string>;

interface CheckedFormProps {
  submit: string;
  sources: SearchResult[];
  /** What else the check depends on. A change of it ends the warning, as typing does. */
  basis?: unknown;
  check(wording: Wording): Promise<Support>;
  save(wording: Wording): Promise<unknown>;
  children: ComponentChildren;
}

/** Saves an answer that its mail supports. Any other gets a warning, and takes a second press. */
function CheckedForm({ submit, sources, basis, check, save, children }: CheckedFormProps) {
  const [doubted, setDoubted] = useState<SearchResult[]>();
  useEffect(() => setDoubted(undefined), [basis]);
  async function run(wording: Wording): Promise<unknown> {
    const found = doubted ? undefined : await check(wording);
    return found && !found.supported ? setDoubted(found.sources) : save(wording);
  }
  return (
    <div onInput={() => setDoubted(undefined)}>
      <Form submit={doubted ? `${submit} anyway` : submit} keeps run={run}>
        {children}
      </Form>
      {doubted && (
        <p role="alert" class="callout bad">
          Not saved yet: this mail does not seem to support the answer. Check it against the passage.
        </p>
      )}
      {(doubted ?? sources).map((source) => (
        <Passage key={source.id} source={source} />
      ))}
    </div>
  );
}

interface EditorProps {
  id: string;
  text: NonNullable<GoldenRow["text"]>;
  onDone(): void;
}

export function GoldenEditor({ id, text, onDone }: EditorProps) {
  const [opened] = useState(text);
  // Only what was retyped is sent, so that a colleague's change to the other field stays.
  const editOf = ({ question, answer }: Wording) => ({
    question: question === opened.question ? undefined : question,
    answer: answer === opened.answer ? undefined : answer,
    version: text.version,
  });
  return (
    <>
      {text.version !== opened.version && (
        <p role="status" class="text">
          Someone has just changed it to: {text.question} <b>{text.answer}</b>
        </p>
      )}
      <CheckedForm
        submit="Save"
        sources={text.sources}
        check={(wording) => send(path`POST /v1/admin/golden/${id}/check`, editOf(wording))}
        save={(wording) => send(path`PUT /v1/admin/golden/${id}`, editOf(wording)).then(onDone)}
      >
        <Field label="Question" name="question" value={opened.question} wide />
        {opened.answer && <Field label="Answer" name="answer" value={opened.answer} />}
      </CheckedForm>
    </>
  );
}

export function NewGolden({ mailboxes }: { mailboxes: string[] }) {
  const [search, setSearch] = useState<Record<"mailbox" | "q", string>>();
  const [picked, setPicked] = useState<ListedMail[]>([]);
  const [added, setAdded] = useState<string>();
  async function find(wanted: Record<"mailbox" | "q", string>): Promise<void> {
    if (wanted.mailbox !== search?.mailbox) setPicked([]);
    setSearch(wanted);
    setAdded(undefined);
  }
  function pickable(mail: ListedMail) {
    const others = picked.filter(({ id }) => id !== mail.id);
    const isPicked = others.length < picked.length;
    return (
      <div key={mail.id}>
        <label class="text">
          <input type="checkbox" checked={isPicked} onChange={() => setPicked(isPicked ? others : [...others, mail])} />
          {mail.subject || "(no subject)"}
        </label>
        <Passage source={mail} />
      </div>
    );
  }
  const draftOf = ({ question, answer }: Wording) => ({
    mailbox: search?.mailbox,
    question,
    answer: answer.trim() || null,
    mails: picked.map(({ id }) => id),
  });
  async function add(wording: Wording): Promise<void> {
    await send("POST /v1/admin/golden", draftOf(wording));
    setSearch(undefined);
    setAdded(wording.question);
  }
  return (
    <>
      <Form submit="Find the mail" keeps run={find}>
        <Choice label="Mailbox" name="mailbox" options={mailboxes} value={mailboxes[0]} />
        <Field label="Words in the mail that holds the answer" name="q" type="search" wide />
      </Form>
      <Done text={added && `Added: ${added}`} />
      {search && (
        <>
          <Load<SearchPage> from={path`/v1/search?q=${search.q}&mailbox=${search.mailbox}&limit=${LISTED_MAILS}`}>
            {({ results }) => {
              const earlier = picked.filter(({ id }) => !results.some((mail) => mail.id === id));
              return results.length || earlier.length ? (
                [...earlier, ...results].map(pickable)
              ) : (
                <p>No mail matches.</p>
              );
            }}
          </Load>
          <p class="muted">
            Tick each mail that the answer needs. If the mailbox has no answer, tick none and leave the answer empty.
          </p>
          <CheckedForm
            basis={picked}
            submit="Add"
            sources={[]}
            check={(wording) => send("POST /v1/admin/golden/check", draftOf(wording))}
            save={add}
          >
            <Field label="Question" name="question" wide />
            <Field label="Answer" name="answer" optional />
          </CheckedForm>
        </>
      )}
    </>
  );
}
