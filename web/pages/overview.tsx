import type { ComponentChildren } from "preact";
import type { PartHealth } from "../../api/health.ts";
import type { Usage } from "../../api/review/usage.ts";
import type { Condition, Trouble } from "../../api/troubles.ts";
import type { MailboxSummary } from "../../indexer/mailboxes.ts";
import { Load } from "../parts/data.tsx";
import { worded } from "../parts/format.tsx";
import { Figures } from "../parts/usage.tsx";
import { WithAllMailboxes } from "./mailboxes/all.tsx";
import "./admin.css";

const STATES = {
  up: ["good", "up"],
  down: ["bad", "down"],
  absent: ["muted", "not running"],
  unknown: ["muted", "unknown"],
};

const Troubles = ({ troubles }: { troubles: Trouble[] }) => (
  <section aria-label="Trouble">
    <h2>{troubles.length === 1 ? "One thing needs" : `${troubles.length} things need`} your attention</h2>
    {troubles.map(({ title, effect, cure, page }) => (
      <article key={title} class="callout bad trouble">
        <h3>{title}</h3>
        <p>{worded(effect)}</p>
        <p>
          <b>What to do.</b> {worded(cure)} {page && <a href={`#/${page.path}`}>{page.label}</a>}
        </p>
      </article>
    ))}
  </section>
);

function nextStep(mailboxes: MailboxSummary[], { questions }: Usage): ComponentChildren {
  if (!mailboxes.length)
    return (
      <>
        There is no mail yet. <a href="#/mailboxes">Upload a mail file, or add a source</a>.
      </>
    );
  if (!questions)
    return (
      <>
        Nobody has asked anything lately. <a href="#/people">Grant people their mailboxes</a>, and{" "}
        <a href="#/ask">try a question</a>.
      </>
    );
  if (!mailboxes.some(({ optedIn }) => optedIn))
    return (
      <>
        To train the model on your mail, <a href="#/mailboxes">opt some mailboxes in</a>.
      </>
    );
  return null;
}

const NextStep = ({ usage }: { usage: Usage }) => (
  <WithAllMailboxes>
    {(mailboxes) => {
      const step = nextStep(mailboxes, usage);
      return (
        step && (
          <p class="callout">
            <b>Next step.</b> {step}
          </p>
        )
      );
    }}
  </WithAllMailboxes>
);

function LiveModel({ model }: Pick<Condition, "model">) {
  if (!model) return <p>The live model is unknown while its server is down.</p>;
  const { base, adapter } = model;
  return (
    <p class="text">
      The live model is{" "}
      {adapter?.run === null ? (
        <>
          <b>{base}</b> with {adapter.name}, an adapter that came with Postbag and has not seen your mail.
        </>
      ) : adapter ? (
        <>
          <a href={`#/run/${adapter.run}`}>{adapter.name}</a>, which is <b>{base}</b> trained on your mail.
        </>
      ) : (
        <>
          <b>{base}</b>, with prompts alone.
        </>
      )}{" "}
      <a href="#/golden">How good is it?</a>
    </p>
  );
}

const Parts = ({ parts }: { parts: PartHealth[] }) => (
  <ul class="tags" aria-label="Health">
    {parts.map(({ part, state }) => (
      <li key={part} class="tag">
        {part.replace(/^./, (first) => first.toUpperCase())}: <b class={STATES[state][0]}>{STATES[state][1]}</b>
      </li>
    ))}
  </ul>
);

export const Overview = () => (
  <Load<Condition> from="/v1/admin/troubles">
    {({ troubles, parts, model }) => (
      <>
        {troubles.length ? <Troubles troubles={troubles} /> : <p class="callout good">Nothing is broken.</p>}
        <Load<Usage> from="/v1/admin/usage">
          {(usage) => (
            <>
              {parts.every(({ state }) => state !== "down") && <NextStep usage={usage} />}
              <h2>Model and services</h2>
              <LiveModel model={model} />
              <Parts parts={parts} />
              <h2>The last {usage.days.length} days</h2>
              <Figures usage={usage} />
            </>
          )}
        </Load>
      </>
    )}
  </Load>
);
