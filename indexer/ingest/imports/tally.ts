import * as z from "zod";

export const Failure = z.object({ name: z.string(), cause: z.string() });
export type Failure = z.output<typeof Failure>;

export const Tally = z.object({
  imported: z.number(),
  duplicates: z.number(),
  skipped: z.record(z.string(), z.number()).describe("How many items were left out on purpose, by reason."),
  unreadableAttachments: z.number(),
  mailboxes: z.array(z.string()).describe("Those that mail was found for."),
});
export type Tally = z.output<typeof Tally>;

export interface ImportReport extends Tally {
  failed: number;
  failures: Failure[];
}

export function sumOf(tallies: Tally[]): Tally {
  const total = (key: "imported" | "duplicates" | "unreadableAttachments"): number =>
    tallies.reduce((sum, tally) => sum + tally[key], 0);
  const skipped: Tally["skipped"] = {};
  for (const [reason, count] of tallies.flatMap((tally) => Object.entries(tally.skipped)))
    skipped[reason] = (skipped[reason] ?? 0) + count;
  return {
    imported: total("imported"),
    duplicates: total("duplicates"),
    skipped,
    unreadableAttachments: total("unreadableAttachments"),
    mailboxes: [...new Set(tallies.flatMap(({ mailboxes }) => mailboxes))],
  };
}

export function skip({ skipped }: Tally, reason: string): void {
  skipped[reason] = (skipped[reason] ?? 0) + 1;
}
