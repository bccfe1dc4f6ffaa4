// The state of work that the trainer does: a run, a checkup, or writing golden questions.
import type { CheckupView } from "../../../api/routes/requests.ts";
import { send } from "../../client.ts";
import { Action } from "../../parts/actions.tsx";
import { worded } from "../../parts/format.tsx";

const WATCH_MS = 1000;

type Request = Omit<NonNullable<CheckupView["latest"]>, "result">;

export const isGoing = ({ state }: { state: string }): boolean => state === "queued" || state === "running";

export const watchWhileGoing = ({ latest }: { latest: Request | null }): number | false =>
  latest !== null && isGoing(latest) && WATCH_MS;

export const NoTrainer = () => (
  <p role="alert" class="callout bad">
    No trainer is working on it. It goes on once the trainer is started again: on one machine, with{" "}
    <code>postbag up</code>.
  </p>
);

interface ProgressProps {
  request: Request;
  doing: string;
  /** The route that it was asked for at. */
  route: string;
}

/** Shows nothing for a request that is done. */
export function RequestProgress({ request, doing, route }: ProgressProps) {
  const { state, stalled, done, total, failure } = request;
  if (state === "done") return null;
  if (state === "cancelled")
    return (
      <p role="status" class="callout">
        It was cancelled. {`${doing}: ${done} of ${total}.`}
      </p>
    );
  if (state === "failed")
    return (
      <p role="alert" class="callout bad">
        It failed. {worded(failure ?? "")}
      </p>
    );
  return (
    <>
      {stalled ? (
        <NoTrainer />
      ) : (
        <label>
          {state === "queued" ? "Waiting for the trainer" : `${doing}: ${done} of ${total}`}
          <progress value={done} max={total} />
        </label>
      )}
      <div class="row">
        <Action label="Cancel" run={() => send(`DELETE ${route}`)} />
      </div>
    </>
  );
}
