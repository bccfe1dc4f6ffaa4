// Back, Forward and a reload return to where one was. The browser would try that before a page has its data.
const STORED = "scroll";
/** A page may grow for this long after one has come back to it. */
const RESTORE_MS = 15_000;

const positions: Record<string, number> = JSON.parse(sessionStorage.getItem(STORED) ?? "{}");
let entry = "";
let restoring: AbortSignal | undefined;

/** Whether the page is being scrolled to where it was left, and so should not scroll itself. */
export const isRestoring = (): boolean => restoring?.aborted === false;

function restore(top: number): void {
  const done = new AbortController();
  const growth = new ResizeObserver(() => scrollTo(0, top));
  restoring = AbortSignal.any([done.signal, AbortSignal.timeout(RESTORE_MS)]);
  restoring.onabort = () => growth.disconnect();
  for (const event of ["hashchange", "wheel", "pointerdown", "keydown"])
    addEventListener(event, () => done.abort(), { signal: restoring, capture: true, passive: true });
  growth.observe(document.body);
}

function arrive(): void {
  entry = history.state ?? `${Math.random()}`;
  history.replaceState(entry, "");
  const top = positions[entry];
  if (top === undefined) scrollTo(0, 0);
  else restore(top);
}

function leave(): void {
  positions[entry] = scrollY;
  sessionStorage.setItem(STORED, JSON.stringify(positions));
}

export function keepScrollPositions(): void {
  history.scrollRestoration = "manual";
  addEventListener("hashchange", leave);
  addEventListener("hashchange", arrive);
  addEventListener("pagehide", leave);
  arrive();
}
