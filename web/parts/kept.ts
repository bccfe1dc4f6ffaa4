// What someone has typed and not sent. It lasts as long as their tab, also over a reload or an expired session.
import { useReducer } from "preact/hooks";
import { signedInAs } from "../client.ts";

const storedAs = (key: string): string => `${signedInAs()} ${key}`;

export const kept = (key: string): string | undefined => sessionStorage.getItem(storedAs(key)) ?? undefined;

export function keep(key: string, text: string | undefined): void {
  if (text === undefined) sessionStorage.removeItem(storedAs(key));
  else sessionStorage.setItem(storedAs(key), text);
}

/** A field's text, and how to change it or, with `undefined`, forget it. */
export function useKept(key: string, otherwise = ""): [string, (text: string | undefined) => void] {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  function change(text: string | undefined): void {
    keep(key, text);
    redraw();
  }
  return [kept(key) ?? otherwise, change];
}
