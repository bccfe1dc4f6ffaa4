// A message, before a platform has laid it out.

/** Discord's limit for a button's id. */
export const MAX_ACTION_CHARACTERS = 100;
/** Discord's limit for the entries of a menu. */
export const MAX_LIST_LINES = 25;

export interface Button {
  label: string;
  /** Comes back when the button is pressed. */
  action: string;
  style?: "primary" | "danger";
}

export interface Quote {
  heading: string;
  text: string;
  button?: Button;
}

/** Short lines under a heading. A platform may put a line's buttons in a menu. */
export interface List {
  heading: string;
  lines: { text: string; buttons?: Button[] }[];
}

/** All of a card's texts are shown as they are: nothing in them pings, links or formats. */
export interface Card {
  text: string;
  /** The text is a delivered answer, whose web links the agent has found in a cited mail. Those are made to work. */
  linksWork?: boolean;
  /** Rows of cells, shown in aligned columns. */
  table?: string[][];
  quotes?: Quote[];
  /** Not together with quotes. In all, at most `MAX_LIST_LINES` lines with buttons, and four different labels on those. */
  lists?: List[];
  buttons?: Button[];
  /** A button that opens a page. It never holds an address from a mail's text. */
  link?: { label: string; url: string };
}

export function clip(text: string, max: number): string {
  return text.length > max ? `${text.slice(0, max - 1).toWellFormed()}…` : text;
}
