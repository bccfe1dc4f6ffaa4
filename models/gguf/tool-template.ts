// The chat templates of SmolLM2 and SmolLM3 leave out a model's own tool calls, and SmolLM2's the tools too. A model
// would then read results without the calls that brought them, and llama.cpp could not tell how a call is written.

/** These rewrite `messages` for the template that follows them, in the Hermes form that Qwen and SmolLM3 know. */
const LIST_TOOLS = String.raw`
{%- if tools and messages[0].role == "system" -%}
  {%- set listed = "\n\n<tools>\n" ~ (tools | map(attribute="function") | list | tojson) ~ "\n</tools>" -%}
  {%- set messages = [{"role": "system", "content": messages[0].content ~ listed}] + messages[1:] -%}
{%- endif -%}`;

const WRITE_CALLS = String.raw`
{%- set turns = namespace(all=[], text="") -%}
{%- for message in messages -%}
  {%- set turns.text = message.content or "" -%}
  {%- for call in message.tool_calls or [] -%}
    {%- set values = call.function.arguments if call.function.arguments is string else call.function.arguments | tojson -%}
    {%- set turns.text = turns.text ~ ("\n" if turns.text else "") ~ '<tool_call>\n{"name": "' ~ call.function.name ~ '", "arguments": ' ~ values ~ '}\n</tool_call>' -%}
  {%- endfor -%}
  {%- set turns.all = turns.all + [{"role": message.role, "content": turns.text}] -%}
{%- endfor -%}
{%- set messages = turns.all -%}`;

/** The template, made to show tools and their calls if it does not. */
export const withToolCalls = (template: string): string =>
  (template.includes("tools") ? "" : LIST_TOOLS) + (template.includes("tool_calls") ? "" : WRITE_CALLS) + template;
