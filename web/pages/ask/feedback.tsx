// Votes and corrections. A correction stays in its fields until it is saved, and comes back if its vote is taken back.
import { RefreshCw, ThumbsDown, ThumbsUp } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Turn } from "../../../api/past-answers.ts";
import type { CheckedCorrection } from "../../../core/chat-schemas.ts";
import type { Feedback } from "../../../core/schemas.ts";
import { path, send } from "../../client.ts";
import { Action, useWork } from "../../parts/actions.tsx";
import { Failure, Load } from "../../parts/data.tsx";
import { keep, kept, useKept } from "../../parts/kept.ts";
import { MailRow } from "../../parts/mail-row.tsx";

const LABELS = { correction: "The right answer", reason: "What was wrong" };
const FIELDS = ["correction", "reason"] as const;

const cast = ({ id }: Turn, feedback: Feedback): Promise<void> => send(path`PUT /v1/answers/${id}/feedback`, feedback);

export function Thumbs({ turn }: { turn: Turn }) {
  const { id, vote, correction, reason } = turn;
  const sure = correction || reason ? "This withdraws the correction that you saved. Go on?" : undefined;
  async function press(way: Feedback["vote"]): Promise<void> {
    for (const field of FIELDS) keep(`${field} ${id}`, kept(`${field} ${id}`) ?? turn[field] ?? undefined);
    await (way === vote ? send(path`DELETE /v1/answers/${id}/feedback`) : cast(turn, { vote: way }));
  }
  return (
    <>
      <Action label="Right" icon={ThumbsUp} iconOnly pressed={vote === "up"} sure={sure} run={() => press("up")} />
      <Action
        label="Wrong"
        icon={ThumbsDown}
        iconOnly
        pressed={vote === "down"}
        sure={sure}
        run={() => press("down")}
      />
    </>
  );
}

/** Asks the model, so it is shown after a correction is saved and not on every visit. */
export const Support = ({ id }: { id: string }) => (
  <Load<CheckedCorrection> from={path`/v1/answers/${id}/correction`}>
    {({ correction, support }) => (
      <div role="status">
        <p>
          {support
            ? "This mail supports your correction, so it is used the next time you ask:"
            : "No mail supports your correction."}
        </p>
        <ul class="mails">{support && <MailRow mail={support} words={[correction ?? ""]} />}</ul>
      </div>
    )}
  </Load>
);

/** `askAgain` is missing while another question is being answered. */
export function Correction({ turn, askAgain }: { turn: Turn; askAgain: (() => void) | undefined }) {
  const { id } = turn;
  const fields = {
    correction: useKept(`correction ${id}`, turn.correction ?? ""),
    reason: useKept(`reason ${id}`, turn.reason ?? ""),
  };
  const [saves, setSaves] = useState(0);
  const { busy, error, start } = useWork();
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    // After a press on the thumb, the form would open behind the box for the next question.
    if (form.current?.parentElement?.contains(document.activeElement))
      form.current.scrollIntoView({ block: "nearest" });
  }, []);
  const isSaved = FIELDS.every((field) => fields[field][0].trim() === (turn[field] ?? ""));
  const save = () =>
    start(() => cast(turn, { vote: "down", correction: fields.correction[0], reason: fields.reason[0] }));
  async function onSubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (await save()) setSaves(saves + 1);
  }
  return (
    <form ref={form} class="callout correction" onSubmit={onSubmit}>
      <div class="row">
        {FIELDS.map((field) => (
          <label key={field} class="wide">
            <span>{LABELS[field]} (optional)</span>
            <input
              autocomplete="off"
              value={fields[field][0]}
              onInput={({ currentTarget }) => fields[field][1](currentTarget.value)}
            />
          </label>
        ))}
      </div>
      <div class="row small pager">
        <button type="submit" aria-busy={busy}>
          Save
        </button>
        {askAgain && (
          <button type="button" class="outline" onClick={async () => (await save()) && askAgain()}>
            <RefreshCw /> Ask again
          </button>
        )}
        <span class="muted byline" role="status">
          {isSaved ? (turn.correction || turn.reason) && "Saved." : "Not saved yet."}
        </span>
      </div>
      <Failure error={error} labels={LABELS} />
      {saves > 0 && isSaved && turn.correction && <Support key={saves} id={id} />}
    </form>
  );
}
