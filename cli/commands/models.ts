import type { Command } from "@commander-js/extra-typings";
import { columns } from "../../core/columns.ts";
import type { Registry } from "../../core/training-schemas.ts";
import { rememberedModel } from "../../deploy/local/llama-cpp.ts";
import { withLocalAddresses } from "../../deploy/local/stack.ts";
import { BASE, readRegistry } from "../../models/registry.ts";
import type { Models } from "../../models/serving.ts";
import { type Context, modelsOf, withServices } from "../context.ts";
import type { Output } from "../output.ts";

const liveText = ({ live }: Registry): string => `${live === BASE ? "The base model" : live} is live.`;

/** Starts nothing. Undefined before the home has run a model, and while a server that is not local does not answer. */
export async function baseModelName(context: Context): Promise<string | undefined> {
  const { POSTBAG_MODEL, POSTBAG_HOME, MODEL_URL } = withLocalAddresses(context.settings);
  if (POSTBAG_MODEL) return POSTBAG_MODEL;
  if (!MODEL_URL) return rememberedModel(context.db, POSTBAG_HOME);
  const models = modelsOf(context);
  return (await models.base().catch(() => undefined))?.name;
}

export const registryOf = ({ db, settings }: Context): Promise<Registry> =>
  readRegistry(db, withLocalAddresses(settings).POSTBAG_MODEL);

async function change(context: Context, work: (models: Models) => Promise<unknown>): Promise<Output> {
  const models = modelsOf(await withServices(context, ["model"]));
  await work(models);
  const value = await models.registry();
  return { value, text: liveText(value) };
}

export function models(command: Command): void {
  command.subcommand("list", "list the adapters").run(async (context) => {
    const value = await registryOf(context);
    const rows = value.adapters.map(({ name, createdAt, state, reason, needsRetraining }) => [
      name,
      createdAt.slice(0, 16),
      state,
      [reason, needsRetraining && "it trained on mail that has been deleted; train again"].filter(Boolean).join("; "),
    ]);
    const table = rows.length ? columns([["ADAPTER", "MADE", "STATE", ""], ...rows]) : "There is no adapter yet.";
    return { value, text: `${table}\n\n${liveText(value)}` };
  });
  command
    .subcommand("promote <name>", 'make an adapter live, or "base"')
    .option("--force", "although it has not passed the gate")
    .audited((context, name, options) => change(context, (models) => models.promote(name, options)));
  command
    .subcommand("rollback", "go back to the model that was live before")
    .audited((context) => change(context, (models) => models.rollBack()));
}
