import { useState } from "preact/hooks";
import type { GroupView, RolloutView } from "../../api/review/group.ts";
import { path, send } from "../client.ts";
import { Action } from "../parts/actions.tsx";
import { Load } from "../parts/data.tsx";
import { WhyHidden } from "./review/changes.tsx";
import { Rollout } from "./review/rollout.tsx";

function Rollouts({ group: { episodes, meanings, purpose, text } }: { group: GroupView }) {
  const [better, setBetter] = useState<string>();
  const nameOf = (id: string): string => {
    const at = episodes.findIndex((each) => each.id === id);
    if (purpose === "rollout") return `Attempt ${at + 1}`;
    const side = episodes.length > 1 ? (at ? "After: " : "Before: ") : "";
    return `${side}${episodes[at]?.model}`;
  };
  const choicesOn = ({ id, beats }: RolloutView) => (
    <>
      {beats.map((worse) => (
        <div key={worse} class="row">
          <span>Preferred to {nameOf(worse)}</span>
          <Action
            label="Undo"
            name={`Undo the preference to ${nameOf(worse)}`}
            run={() => send(path`DELETE /v1/admin/preferences?better=${id}&worse=${worse}`)}
          />
        </div>
      ))}
      {better && better !== id ? (
        <Action
          label={`Worse than ${nameOf(better)}`}
          primary
          run={() => send("POST /v1/admin/preferences", { better, worse: id }).then(() => setBetter(undefined))}
        />
      ) : (
        <Action
          label={better ? "Now choose the worse one, or cancel" : "This is better than…"}
          run={async () => setBetter(better ? undefined : id)}
        />
      )}
    </>
  );
  return (
    <section class="cards rollouts">
      {episodes.map((each) => (
        <Rollout key={each.id} episode={each} name={nameOf(each.id)} meanings={meanings}>
          {purpose === "rollout" && text !== null && choicesOn(each)}
        </Rollout>
      ))}
    </section>
  );
}

function Question({ group: { text, hasGolden } }: { group: GroupView }) {
  if (!text) return <WhyHidden />;
  const without = hasGolden ? "The mail holds no answer." : "No right answer is known.";
  return (
    <article>
      <h2 class="text">{text.question}</h2>
      <p class="text">{text.golden === null ? without : `Golden answer: ${text.golden}`}</p>
      <details>
        <summary>The mail that the model was shown</summary>
        <blockquote class="passage text">{text.mails}</blockquote>
      </details>
    </article>
  );
}

export const Group = ({ id }: { id: string }) => (
  <Load<GroupView> from={path`/v1/admin/episodes/${id}`}>
    {(group) => (
      <>
        <p>
          <a href={`#/episodes/${group.run}`}>Run {group.run}</a>,{" "}
          {group.purpose.startsWith("gate") ? "in its test" : `step ${group.step}`}
        </p>
        <Question group={group} />
        <Rollouts key={id} group={group} />
        {group.text && (
          <p class="muted">
            Right means that an answer matches the golden one, and supported that the mail it cites bears it out.
            Changing either changes the stored reward, but not a step that the run has already taken.
          </p>
        )}
      </>
    )}
  </Load>
);
