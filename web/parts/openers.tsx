import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

/** A row of buttons, each of which opens a form. A form that is closed again keeps what was typed, and its error. */
export function Openers({ forms }: { forms: Record<string, (close: () => void) => ComponentChildren> }) {
  const [open, setOpen] = useState<string>();
  const [opened] = useState(() => new Set<string>());
  if (open) opened.add(open);
  // An upload may end while another form is being filled in.
  const closing = (label: string) => () => setOpen((open) => (open === label ? undefined : open));
  return (
    <>
      <div class="row">
        {Object.keys(forms).map((label) => (
          <button
            key={label}
            type="button"
            class="outline opener"
            aria-expanded={label === open}
            onClick={() => setOpen(label === open ? undefined : label)}
          >
            {label}
          </button>
        ))}
      </div>
      {[...opened].map((label) => (
        <article key={label} aria-label={label} hidden={label !== open}>
          {forms[label]?.(closing(label))}
        </article>
      ))}
    </>
  );
}
