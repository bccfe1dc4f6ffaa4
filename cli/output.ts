import cliProgress from "cli-progress";
import type { Progress } from "../core/log.ts";
import type { SearchResult } from "../core/mail-schemas.ts";
import type { Answer } from "../core/schemas.ts";

const LOG_INTERVAL_MS = 10_000;

/** Mail could otherwise send escape codes to the terminal. */
export const printable = (text: string): string => text.replace(/[^\P{Cc}\n\t]/gu, "");

/** A command's result: `value` for --json, or else `text`. A command that has only to say that it worked gives a string. */
export type Output = string | { value: unknown; text: string };

export function print({ json }: { json?: unknown }, output: Output): void {
  const { value, text } = typeof output === "string" ? { value: { ok: true }, text: output } : output;
  process.stdout.write(`${json ? JSON.stringify(value) : printable(text)}\n`);
}

export const terminalProgress: Progress = {
  note: (text) => void process.stderr.write(`${printable(text)}\n`),
  start(label, total) {
    const format = total ? `${label} {bar} {value}/{total}, {duration_formatted}` : `${label}: {value}`;
    const options = { format, barsize: 24, noTTYOutput: true, notTTYSchedule: LOG_INTERVAL_MS, linewrap: true };
    const bar = new cliProgress.SingleBar(options, cliProgress.Presets.shades_classic);
    // Work that is over in a moment needs no bar.
    let [reached, shown] = [0, false];
    const delay = setTimeout(() => {
      shown = true;
      bar.start(total || Number.MAX_SAFE_INTEGER, reached);
    }, 1000);
    return {
      update(value) {
        reached = value;
        if (shown) bar.update(value);
      },
      stop() {
        clearTimeout(delay);
        bar.stop();
      },
    };
  },
};

export function resultText({ id, subject, from, date, passage, attachment }: SearchResult): string {
  return `${subject || "(no subject)"}\n  ${from}, ${date?.slice(0, 10) ?? "undated"}, id ${id}${attachment ? `, in ${attachment}` : ""}\n  "${passage}"`;
}

export function answerText({ status, answer, sources }: Answer): string {
  const heading = status === "unknown" ? "Closest mails:" : sources.length > 1 ? "Sources:" : "Source:";
  const texts = sources.map((source) => [resultText(source), ...(source.cautions ?? [])].join("\n  Caution: "));
  return [answer, ...(sources.length ? [`${heading}\n${texts.join("\n\n")}`] : [])].join("\n\n");
}
