// What a command is declared with: commander, with arguments and options typed from their usage, and a typed action.
import { Command as Commander, type InferCommandArguments, type OptionValues } from "@commander-js/extra-typings";
import type { Context } from "./context.ts";
import type { Output } from "./output.ts";

/** Gets the command's arguments and then its options. What it returns is printed. */
type Action<Args extends unknown[], Options> = (
  context: Context,
  ...given: [...Args, Options & { json?: true }]
) => Promise<Output | undefined>;

declare module "@commander-js/extra-typings" {
  interface Command<Args, Opts, GlobalOpts> {
    subcommand<Usage extends string>(usage: Usage, description: string): Command<[...InferCommandArguments<Usage>]>;
    /** Sets the action, which runs with the home's database open, and adds `--json`. */
    run(action: Action<Args, Opts>): void;
    /** Like `run`, and the audit log records the call. */
    audited(action: Action<Args, Opts>): void;
  }
}

export class Command extends Commander {
  override createCommand(name?: string): Commander {
    return new Command(name);
  }

  override subcommand<Usage extends string>(usage: Usage, description: string) {
    return this.command(usage).description(description);
  }

  override run(action: Action<[], OptionValues>, isAudited = false): void {
    this.option("--json", "print one JSON value").action(async (...given) => {
      const { execute } = await import("./execute.ts");
      await execute(this, (context) => action(context, ...(given.slice(0, -1) as [OptionValues])), isAudited);
    });
  }

  override audited(action: Action<[], OptionValues>): void {
    this.run(action, true);
  }
}

/** Parses an option that may be given several times. */
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
