// What commands are declared with. A command's code is loaded only when it runs, which keeps start-up short.
import type { Command } from "commander";
import type { Settings } from "../../core/settings.ts";
import type { Context } from "../context.ts";
import { terminalProgress } from "../output.ts";

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

type Action = (context: Context, ...args: never[]) => Promise<void>;

/** The commands that fill an empty database, and so may give the home another one. */
const FILLING = ["restore", "move-database"];

/** An address may have been typed with its password. */
const withoutPassword = (text: string): string => text.replace(/(?<=:\/\/[^\s:/]*):\S*(?=@)/, "");

const pathOf = (command: Command): string[] => (command.parent ? [...pathOf(command.parent), command.name()] : []);

/** A command's arguments and options by their names. `yes` is false where `--yes` could have been given. */
function valuesOf(command: Command): Record<string, unknown> {
  const { json: _, ...options } = command.opts();
  const values = {
    ...(command.options.some(({ long }) => long === "--yes") && { yes: false }),
    ...options,
    ...Object.fromEntries(command.registeredArguments.map((given, at) => [given.name(), command.processedArgs[at]])),
  };
  return JSON.parse(JSON.stringify(values), (_, value) => (typeof value === "string" ? withoutPassword(value) : value));
}

async function inAuditLog(
  { db }: Context,
  command: Command,
  typed: string[],
  work: () => Promise<void>,
): Promise<void> {
  const { recordCall, terminalActor } = await import("../../accounts/audit.ts");
  const call = { call: pathOf(command).join(" "), values: valuesOf(command) };
  const text = withoutPassword(typed.filter((word) => word !== "--json").join(" "));
  await recordCall(db, terminalActor(), { ...call, otherwise: ["command", { command: call.call, text }] }, work);
}

export type Declarer = ReturnType<typeof declarerFor>;

export function declarerFor(program: Command, readSettings: () => Settings) {
  /** Calls a function of a command module with the context, then the command's arguments, then its options. */
  function run<Name extends string>(
    module: () => Promise<Record<NoInfer<Name>, Action>>,
    name: Name,
    isAudited = false,
  ) {
    return async (...args: unknown[]): Promise<void> => {
      const [settings, command] = [readSettings(), args.at(-1) as Command];
      const [{ openContext }, { settle }, commands] = await Promise.all([
        import("../context.ts"),
        import("../settle.ts"),
        module(),
      ]);
      async function inContext(): Promise<void> {
        const context = await openContext(settings, terminalProgress);
        const work = (): Promise<void> => commands[name](context, ...(args as never[]));
        await (isAudited ? inAuditLog(context, command, program.args, work) : work()).finally(() =>
          settle(context).finally(() => context.db.destroy()),
        );
      }
      if (!settings.DATABASE_URL || !FILLING.includes(pathOf(command).join(" "))) return inContext();
      const { adoptDatabase } = await import("../../core/home.ts");
      return adoptDatabase(settings.POSTBAG_HOME, settings.DATABASE_URL, inContext);
    };
  }
  const audited: typeof run = (module, name) => run(module, name, true);
  const command = (usage: string, description: string, parent = program): Command =>
    parent.command(usage).description(description).option("--json", "print one JSON value");
  return { program, readSettings, command, run, audited };
}

/** Adds the options that say whose mail a command looks at, and on which day. */
export const inMailbox = (command: Command): Command =>
  command
    .requiredOption("--mailbox <name>", "the mailbox to look in")
    .option("--as-of <date>", "take this day (YYYY-MM-DD) as today, and hide mail from it on");
