import { Check, Copy as CopyIcon } from "lucide-preact";
import { useState } from "preact/hooks";

const CONFIRMATION_MS = 2000;

/** `navigator.clipboard` is missing over plain HTTP, by which an intranet may serve the app. */
function copyToClipboard(text: string): boolean {
  function fill(event: ClipboardEvent): void {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  }
  addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  removeEventListener("copy", fill);
  return isCopied;
}

export function Copy({ text, iconOnly }: { text: string; iconOnly?: boolean }) {
  const [isCopied, setCopied] = useState(false);
  const label = isCopied ? "Copied" : "Copy";
  function copy(): void {
    setCopied(copyToClipboard(text));
    setTimeout(() => setCopied(false), CONFIRMATION_MS);
  }
  return (
    <button type="button" class={iconOnly ? "icon" : "outline"} aria-label={label} title={label} onClick={copy}>
      {isCopied ? <Check /> : <CopyIcon />}
      {!iconOnly && label}
    </button>
  );
}
