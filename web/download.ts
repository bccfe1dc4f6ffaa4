import { csrfToken } from "./client.ts";

/** Has the browser itself fetch a route's file, so that it streams to disk however large it is. */
export function download(route: string): void {
  const href = `..${route}${route.includes("?") ? "&" : "?"}csrf=${csrfToken()}`;
  Object.assign(document.createElement("a"), { href, download: "" }).click();
}
