interface Labelled {
  label: string;
  name: string;
  /** What the field holds at first. */
  value?: string | undefined;
}

interface FieldProps extends Labelled {
  wide?: boolean;
  optional?: boolean;
  placeholder?: string;
  type?: "search" | "email" | "password" | "number";
}

export const Field = ({ label, name, value, optional, wide, placeholder, type }: FieldProps) => (
  <label class={wide ? "wide" : undefined}>
    <span>{label}</span>
    <input
      name={name}
      defaultValue={value}
      required={!optional}
      placeholder={placeholder}
      autocomplete="off"
      type={type as "text"}
    />
  </label>
);

/** The form's value of this name is a `File`. */
export const FileField = ({ label, name, accept }: { label: string; name: string; accept?: string }) => (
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

export function Choice({ label, name, value, options, none }: ChoiceProps) {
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

export const QueryInput = (props: { placeholder: string; value: string; onType(text: string): void }) => (
  <input
    aria-label="Query"
    placeholder={props.placeholder}
    autocomplete="off"
    value={props.value}
    onInput={({ currentTarget }) => props.onType(currentTarget.value)}
  />
);
