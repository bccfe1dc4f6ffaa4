import type { CheckupView } from "../../api/routes/requests.ts";
import { send } from "../client.ts";
import { Action } from "../parts/actions.tsx";
import { Load } from "../parts/data.tsx";
import { moment, percent, seconds } from "../parts/format.tsx";
import { isGoing, RequestProgress, watchWhileGoing } from "./review/progress.tsx";

/** With fewer questions than this, the shares may be more than 15 points off. */
const FEW_QUESTIONS = 40;

function Result({ checkup: { state, result, resultAt } }: { checkup: NonNullable<CheckupView["latest"]> }) {
  if (!result) return null;
  const { model, questions, accuracy, wrong, medianMs } = result;
  if (accuracy === null || wrong === null) return <p role="status">The judge could grade none of the answers.</p>;
  return (
    <p role="status">
      {state !== "done" && "Last result: "}Of {questions} golden questions, <b>{percent(accuracy)}</b> got the right
      answer, <b>{percent(wrong)}</b> a wrong one and <b>{percent(Math.max(0, 1 - accuracy - wrong))}</b> “I don't
      know”, typically in {seconds(medianMs)}.{" "}
      <span class="muted">
        The model was {model}, on {moment(resultAt ?? null)}.
        {questions < FEW_QUESTIONS && " So few questions give only a rough idea."}
      </span>
    </p>
  );
}

/** Measures the live model at one press, and shows the last result. */
export const Checkup = () => (
  <Load<CheckupView> from="/v1/admin/checkup" againMs={watchWhileGoing}>
    {({ latest, hasQuestions }) => (
      <article aria-label="Checkup">
        {latest ? (
          <>
            <RequestProgress request={latest} doing="Questions asked" route="/v1/admin/checkup" />
            <Result checkup={latest} />
          </>
        ) : (
          <p>Put the golden questions to the live model, and count its right answers. This trains nothing.</p>
        )}
        {!(latest && isGoing(latest)) && (
          // The key drops the error that there is no question, once there is one.
          <div key={hasQuestions} class="row">
            <Action label="How good is it?" primary run={() => send("POST /v1/admin/checkup")} />
          </div>
        )}
      </article>
    )}
  </Load>
);
