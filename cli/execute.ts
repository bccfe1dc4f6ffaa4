// What happens around every command: its database is opened, the call is audited, and its result is printed.
import type { CommandUnknownOpts } from "@commander-js/extra-typings";
import { recordCall, terminalActor } from "../accounts/audit.ts";
import { adoptDatabase } from "../core/home.ts";
import { type Context, openContext, terminalSettings } from "./context.ts";
import { type Output, print, terminalProgress } from "./output.ts";
import { settle } from "./settle.ts";

/** The commands that fill an empty database, and so may give the home another one. */
const FILLING = ["restore", "move-database"];

/** An address may have been typed with its password. */
const withoutPassword = (text: string): string => text.replace(/(?<=:\/\/[^\s:/]*):\S*(?=@)/, "");

const pathOf = (command: CommandUnknownOpts): string[] =>
  command.parent ? [...pathOf(command.parent), command.name()] : [];

const typedWords = (command: CommandUnknownOpts): string[] =>
  command.parent ? typedWords(command.parent) : command.args.filter((word) => word !== "--json");

/** A command's arguments and options by their names. `yes` is false where `--yes` could have been given. */
function valuesOf(command: CommandUnknownOpts): Record<string, unknown> {
  const { json: _, ...options } = command.opts();
  const values = {
    ...(command.options.some(({ long }) => long === "--yes") && { yes: false }),
    ...options,
    ...Object.fromEntries(command.registeredArguments.map((given, at) => [given.name(), command.processedArgs[at]])),
  };
  return JSON.parse(JSON.stringify(values), (_, value) => (typeof value === "string" ? withoutPassword(value) : value));
}

export async function execute(
  command: CommandUnknownOpts,
  action: (context: Context) => Promise<Output | undefined>,
  isAudited = false,
): Promise<void> {
  const [settings, call] = [terminalSettings(), pathOf(command).join(" ")];
  const text = withoutPassword(typedWords(command).join(" "));
  const entry = { call, values: valuesOf(command) };

  async function inContext(): Promise<void> {
    const context = await openContext(settings, terminalProgress);
    const work = () => action(context);
    try {
      const output = await (isAudited
        ? recordCall(context.db, terminalActor(), { ...entry, otherwise: ["command", { command: call, text }] }, work)
        : work());
      if (output !== undefined) print(command.opts(), output);
    } finally {
      await settle(context).finally(() => context.db.destroy());
    }
  }
  if (!settings.DATABASE_URL || !FILLING.includes(call)) return inContext();
  return adoptDatabase(settings.POSTBAG_HOME, settings.DATABASE_URL, inContext);
}
