import type { VNode } from "preact";

interface Labelled {
  label: string;
  name: string;
  /** What the field holds at first. */
  value?: string | undefined;
  wide?: boolean;
}

interface FieldProps extends Labelled {
  optional?: boolean;
  placeholder?: string;
  type?: "text" | "search" | "email" | "url" | "password" | "number" | "date";
  /** Makes it a text area with this many lines. */
  lines?: number;
}

export function Field({ label, name, value, optional, wide, placeholder, type, lines }: FieldProps): VNode {
  const shared = { name, defaultValue: value, required: !optional, placeholder, autocomplete: "off" };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the rule does not look inside a condition.
    <label class={wide ? "wide" : undefined}>
      <span>{label}</span>
      {lines ? <textarea {...shared} rows={lines} /> : <input {...shared} type={type as "text"} />}
    </label>
  );
}

/** The form's value of this name is a `File`. */
export const FileField = ({ label, name, accept }: { label: string; name: string; accept?: string }): VNode => (
  <label>
    <span>{label}</span>
    <input type="file" name={name} accept={accept} required />
  </label>
);

interface ChoiceProps extends Labelled {
  /** The values, or each value with its label. */
  options: string[] | Record<string, string>;
  /** The label of the empty value, which makes the choice optional. */
  none?: string;
}

export function Choice({ label, name, value, options, none }: ChoiceProps): VNode {
  const entries = Array.isArray(options) ? options.map((option) => [option, option]) : Object.entries(options);
  // The browser would choose the first, which a hasty press would then act on.
  const isOpen = value === undefined;
  return (
    <label>
      <span>{label}</span>
      <select name={name} required={!none}>
        {(none || isOpen) && <option value="">{none ?? "Choose…"}</option>}
        {entries.map(([option, text]) => (
          // Preact would set `selected` again on each render, and so undo the user's choice.
          <option key={option} value={option} {...{ defaultSelected: option === value }}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}
