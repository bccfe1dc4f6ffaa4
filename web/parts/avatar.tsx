/** "Ann Lee <ann@example.com>" is "Ann Lee". A bare address stays. */
export const nameIn = (correspondent: string): string => correspondent.replace(/ <[^<]*>$/, "");

/** A person's initials, in a colour that is always the same for them. `name` may be or hold an address. */
export function Avatar({ name }: { name: string }) {
  const shown = nameIn(name);
  const [first = "?", ...others] = shown.replace(/@.*|\(.*/, "").match(/(?<![\p{L}\p{M}'’])\p{L}/gu) ?? [];
  const hue = [...shown].reduce((hash, letter) => (31 * hash + (letter.codePointAt(0) ?? 0)) % 359, 0);
  return (
    <span class="avatar" style={{ "--hue": `${hue}` }} data-initials={(first + (others.at(-1) ?? "")).toUpperCase()} />
  );
}
