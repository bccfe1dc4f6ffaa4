// One episode as a conversation, with its verdicts and its reward.
import type { ComponentChildren, VNode } from "preact";
import type { RolloutView } from "../../../api/review/group.ts";
import { path, send } from "../../client.ts";
import { Action } from "../../parts/actions.tsx";
import { judged, signed } from "../../parts/format.tsx";

const GRADES: Record<string, VNode> = {
  right: <b class="badge good">Right</b>,
  wrong: <b class="badge bad">Wrong</b>,
  unknown: <b class="badge">No answer</b>,
};

const Conversation = ({ text: { turns, delivered } }: { text: NonNullable<RolloutView["text"]> }) => (
  <ol class="conversation">
    {turns.map(({ sentence, result }) => (
      <>
        <li class="model text">
          <small class="muted">The model</small>
          {sentence}
        </li>
        {result && (
          <li class="postbag">
            <details>
              <summary>What it got back</summary>
              <p class="text byline">{result}</p>
            </details>
          </li>
        )}
      </>
    ))}
    <li class="postbag text">
      <small class="muted">The asker would get</small>
      {delivered}
    </li>
  </ol>
);

const FINDERS = { correct: "The judge", supported: "The check" };

interface VerdictProps {
  id: string;
  field: "correct" | "supported";
  words: [good: string, bad: string];
  found: boolean;
  label: boolean | null;
  mayChange: boolean;
}

function Verdict({ id, field, words: [good, bad], found, label, mayChange }: VerdictProps) {
  const word = (value: boolean): string => (value ? good : bad).toLowerCase();
  const say = (value: boolean | null) => () => send(path`PUT /v1/admin/episodes/${id}/label`, { [field]: value });
  return (
    <div class="row">
      <span>
        {label === null ? FINDERS[field] : "A reviewer"}: {judged(label ?? found, good, bad)}
        {label !== null && (label === found ? ", confirmed" : `, overruling “${word(found)}”`)}
      </span>
      {mayChange &&
        (label === null ? (
          <>
            <Action label="Confirm" name={`Confirm ${word(found)}`} run={say(found)} />
            <Action label={`Mark ${word(!found)}`} run={say(!found)} />
          </>
        ) : (
          <Action label="Undo" name={`Undo ${word(label)}`} run={say(null)} />
        ))}
    </div>
  );
}

function Verdicts({ episode }: { episode: RolloutView }) {
  const { id, verdict, label, supportLabel, canBeLabelled, text } = episode;
  if (!verdict || !canBeLabelled) return null;
  const shared = { id, mayChange: text !== null };
  return (
    <>
      <Verdict {...shared} field="correct" words={["Right", "Wrong"]} found={verdict.correct} label={label} />
      <Verdict
        {...shared}
        field="supported"
        words={["Supported", "Unsupported"]}
        found={verdict.supported}
        label={supportLabel}
      />
    </>
  );
}

function lessonOf(advantage: number): string {
  if (!advantage) return "Training learned nothing from this attempt.";
  return `Training moved the model ${advantage > 0 ? "towards" : "away from"} this attempt (advantage ${signed(advantage)}).`;
}

interface RolloutProps {
  episode: RolloutView;
  name: string;
  meanings: Record<string, string>;
  children: ComponentChildren;
}

export function Rollout({ episode, name, meanings, children }: RolloutProps) {
  const { text, tools, grade, reward, advantage, terms } = episode;
  const scored = Object.entries(terms).filter(([, value]) => value);
  return (
    <article aria-label={name}>
      <header>
        <b class="text">{name}</b> {GRADES[grade ?? ""]}
        <br />
        {reward === null ? "No reward, since the judge gave no verdict" : `Reward ${signed(reward)}`}
      </header>
      {text ? (
        <Conversation text={text} />
      ) : (
        <p>Its turns: {tools.map((tool) => tool ?? "an invalid reply").join(", ")}</p>
      )}
      <Verdicts episode={episode} />
      {reward !== null && (
        <details>
          <summary>Why this reward</summary>
          <table class="numbers">
            <tbody>
              {scored.map(([term, value]) => (
                <tr key={term}>
                  <td>{meanings[term] ?? term}</td>
                  <td>{signed(value)}</td>
                </tr>
              ))}
            </tbody>
          </table>
          {advantage !== null && <p class="muted">{lessonOf(advantage)}</p>}
        </details>
      )}
      {children}
    </article>
  );
}
