import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Refusal, send } from "../client.ts";
import { wordsOf } from "../errors.ts";
import { worded } from "./format.tsx";
import { isEditing, onChange, refreshAfter } from "./refresh.ts";

const REFRESH_MS = 4000;
/** A slow route is asked less often: a page waits at least this many times as long as the reply took. */
const REST_FACTOR = 5;
/** Each call of these routes goes in the audit log or counts towards the rate limit, and a mail does not change. */
const READS_MAIL = /^\/v1\/(search|messages\/|answers\/[^/]+\/correction)/;

/** `labels` has the label of each field that the error may name. */
export const Failure = ({ error, labels }: { error: Error | undefined; labels?: Record<string, string> }) =>
  error ? (
    <p role="alert" class="bad failure">
      {worded(wordsOf(error, labels))}
    </p>
  ) : null;

/** Asking again would get the same refusal, and what was loaded before may no longer be shown. */
const isFinal = (error: unknown): boolean =>
  error instanceof Refusal && error.problem.status < 500 && error.problem.status !== 429;

interface LoadProps<Data> {
  from: string;
  /** Milliseconds until the data is loaded again, where the usual pace does not fit. */
  againMs?: (data: Data) => number | false;
  /** For a route that is audited or rate-limited: only the user's "Try again" loads it again. */
  once?: boolean;
  /** For something that a page can do without: nothing is shown until it has loaded. */
  quiet?: boolean;
  children(data: Data): ComponentChildren;
}

/** Shows what a route returns and keeps it current. Until then it shows that it is loading, or why it failed. */
export function Load<Data>({ from, againMs, once = READS_MAIL.test(from), quiet, children }: LoadProps<Data>) {
  const [state, setState] = useState<{ from: string; data?: Data; error?: Error }>({ from });
  const [attempts, setAttempts] = useState(0);
  const pace = useRef(againMs);
  pace.current = againMs;
  const { data, error } = state.from === from ? state : { data: undefined, error: undefined };

  useEffect(() => {
    let shown = data;
    let latest = 0;
    let cancel: (() => void) | undefined;
    async function load(isRefresh = false): Promise<void> {
      cancel?.();
      const [round, start] = [++latest, Date.now()];
      const reply = await send<Data>(`GET ${from}`).then(
        (data) => ({ data, error: undefined }),
        (error: Error) => ({ data: isFinal(error) ? undefined : shown, error }),
      );
      if (round !== latest) return;
      if (!(isRefresh && isEditing())) {
        // Equal data keeps its identity, so that nothing is drawn again.
        if (JSON.stringify(reply.data) !== JSON.stringify(shown)) shown = reply.data;
        setState((was) =>
          was.from === from && was.data === shown && was.error === reply.error ? was : { ...reply, from, data: shown },
        );
      }
      if (once || isFinal(reply.error)) return;
      const wanted = (shown !== undefined && pace.current?.(shown)) || REFRESH_MS;
      cancel = refreshAfter(Math.max(wanted, REST_FACTOR * Math.min(Date.now() - start, REFRESH_MS)), () => load(true));
    }
    const leaving = new AbortController();
    if (!once) onChange(() => load(), leaving.signal);
    void load();
    return () => {
      latest++;
      leaving.abort();
      cancel?.();
    };
  }, [from, attempts]);

  if (quiet) return <>{data !== undefined && children(data)}</>;
  return (
    <>
      {error && (
        <div class="row">
          <Failure error={error} />
          {!isFinal(error) && (
            <button type="button" class="outline secondary" onClick={() => setAttempts(attempts + 1)}>
              Try again
            </button>
          )}
        </div>
      )}
      {data === undefined ? !error && <p aria-busy="true">Loading…</p> : children(data)}
    </>
  );
}
