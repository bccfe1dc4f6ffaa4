const NONE = "–";

export const percent = (share: number | null): string => (share === null ? NONE : `${Math.round(100 * share)}%`);
export const signed = (value: number | null): string => (value && value > 0 ? "+" : "") + (value?.toFixed(2) ?? NONE);
export const seconds = (ms: number | null): string =>
  ms === null ? NONE : `${(ms / 1000).toFixed(ms < 1000 ? 2 : 1)} s`;
export const whole = (count: number): string => count.toLocaleString("en");

export const counted = (count: number, noun: string): string => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export const moment = (iso: string | null) =>
  iso ? (
    <time dateTime={iso}>{new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" })}</time>
  ) : (
    NONE
  );

/** Text from a mailbox, which the API leaves out for someone who may not read it. */
export const guarded = (text: string | null | undefined) =>
  typeof text === "string" ? <span class="text">{text}</span> : <i class="muted">Hidden from you</i>;

/** A sentence from the server, with what it has in backticks set as code. */
export const worded = (text: string) =>
  text.split(/`([^`]*)`/).map((piece, at) => (at % 2 ? <code key={piece}>{piece}</code> : piece));

export const judged = (isGood: boolean, good: string, bad: string) => (
  <span class={isGood ? "good" : "bad"}>{isGood ? good : bad}</span>
);
