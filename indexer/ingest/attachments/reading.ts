/** What a file says. */
export interface Reading {
  /** What its reader sees. */
  text: string;
  /** What exact search finds besides, such as hidden rows. It is never shown as a passage or to a model. */
  hidden?: string | undefined;
  /** Why a part of it was not read. */
  unreadable?: string | undefined;
}

export const PASSWORD = "protected by a password";

export const paragraphs = (texts: (string | undefined)[]): string => texts.filter((text) => text?.trim()).join("\n\n");
