import { ArrowUp, Square } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

interface ComposerProps {
  text: string;
  placeholder: string;
  onInput(text: string): void;
  onAsk(question: string): void;
  /** Given while a question is being answered. */
  onStop: (() => void) | undefined;
  children: ComponentChildren;
}

/** The box in which one types a question. Enter sends it, and Shift with Enter starts a new line. */
export function Composer({ text, placeholder, onInput, onAsk, onStop, children }: ComposerProps) {
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    // On a phone, the keyboard would cover the page.
    if (!matchMedia("(pointer: coarse)").matches) field.current?.focus({ preventScroll: true });
  }, []);
  function submit(event: Event): void {
    event.preventDefault();
    if (onStop || !text.trim()) return;
    onInput("");
    onAsk(text.trim());
  }
  return (
    <form class="composer" onSubmit={submit}>
      <div class="box">
        <textarea
          ref={field}
          aria-label="Question"
          rows={1}
          placeholder={placeholder}
          enterkeyhint="send"
          value={text}
          onInput={({ currentTarget }) => onInput(currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event)}
        />
        {children}
        {onStop ? (
          <button key="stop" type="button" aria-label="Stop" title="Stop" onClick={onStop}>
            <Square />
          </button>
        ) : (
          <button key="ask" type="submit" aria-label="Ask" title="Ask">
            <ArrowUp />
          </button>
        )}
      </div>
    </form>
  );
}
