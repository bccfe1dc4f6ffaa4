import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

const MAX_TITLE_CHARACTERS = 80;

/** Names the browser's tab. */
export function useTitle(title: string): void {
  useLayoutEffect(() => {
    document.title = `${title.slice(0, MAX_TITLE_CHARACTERS).toWellFormed()} · Postbag`;
    return () => {
      document.title = "Postbag";
    };
  }, [title]);
}

/** A page's heading. It takes the focus, so that the keyboard and a screen reader go on from there, not from the menu. */
export function Heading({ children, title = children }: { children: string; title?: string }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useTitle(title);
  useEffect(() => {
    if (!document.activeElement?.closest("main")) heading.current?.focus({ preventScroll: true });
  }, [children]);
  return (
    <h1 ref={heading} class="text" tabIndex={-1}>
      {children}
    </h1>
  );
}
