import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { Refusal } from "../client.ts";
import { Failure } from "./data.tsx";
import { announceChange } from "./refresh.ts";

export { Choice, Field, FileField } from "./fields.tsx";

/** Runs one piece of work at a time, and returns whether it succeeded. */
export function useWork() {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  async function start(work: () => Promise<unknown>): Promise<boolean> {
    if (state.busy) return false;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
      return announceChange();
    } catch (error) {
      setState({ busy: false, error: error as Error });
      return false;
    }
  }
  return { ...state, start };
}

interface ActionProps {
  label: string;
  icon?: LucideIcon;
  /** Shows only the icon, with the label as its name and tooltip. */
  iconOnly?: boolean;
  /** For a screen reader, where the label alone does not say what it acts on. */
  name?: string;
  /** A question that the user must confirm before the action runs. */
  sure?: string | undefined;
  /** Marks the one action that a page leads to. */
  primary?: boolean;
  /** Makes it a toggle, which is on or off. */
  pressed?: boolean;
  run(): Promise<unknown>;
}

export function Action({ label, icon: Icon, iconOnly, name, sure, primary, pressed, run }: ActionProps) {
  const { busy, error, start } = useWork();
  return (
    <>
      <button
        type="button"
        class={iconOnly ? "icon" : primary ? undefined : "outline"}
        title={iconOnly ? label : undefined}
        aria-label={name ?? (iconOnly ? label : undefined)}
        aria-pressed={pressed}
        aria-busy={busy}
        onClick={() => (!sure || confirm(sure)) && start(run)}
      >
        {Icon && <Icon />}
        {!iconOnly && label}
      </button>
      <Failure error={error} />
    </>
  );
}

interface FormProps<Name extends string, Values> {
  submit: string;
  /** Whether what was typed stays after it has been sent. */
  keeps?: boolean;
  run(values: Record<Name, string> & Values): Promise<unknown>;
  children: ComponentChildren;
}

/** The label of each of a form's fields, by the field's name. */
const labelsOf = (form: HTMLFormElement | null): Record<string, string> =>
  Object.fromEntries(
    [...(form?.querySelectorAll("label") ?? [])].map((label) => [
      label.control?.getAttribute("name"),
      label.firstChild?.textContent?.replace(/ \(.*\)$/, ""),
    ]),
  );

export function Form<Name extends string, Values = unknown>(props: FormProps<Name, Values>) {
  const { submit, keeps, run, children } = props;
  const { busy, error, start } = useWork();
  const element = useRef<HTMLFormElement>(null);
  async function onSubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    const values = Object.fromEntries(new FormData(form)) as Record<Name, string> & Values;
    // After a conflict the page shows what has changed, and the next press is based on that.
    const work = () =>
      run(values).catch((error) => {
        if (error instanceof Refusal && error.problem.code === "conflict") announceChange();
        throw error;
      });
    if ((await start(work)) && !keeps) form.reset();
  }
  return (
    <>
      <form ref={element} class="row" onSubmit={onSubmit}>
        {children}
        <button type="submit" aria-busy={busy}>
          {submit}
        </button>
      </form>
      <Failure error={error} labels={error && labelsOf(element.current)} />
    </>
  );
}

/** Says what a form has done, once it has. */
export const Done = ({ text }: { text: string | undefined }) =>
  text ? (
    <p role="status" class="good text">
      {text}
    </p>
  ) : null;

/** A filter's values as a query string, without those that were left empty. */
export const queryOf = (values: Record<string, string>): string =>
  `${new URLSearchParams(Object.entries(values).filter(([, value]) => value.trim()))}`;
