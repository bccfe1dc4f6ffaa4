import type { SearchResult } from "../../../core/mail-schemas.ts";
import { moment } from "../../parts/format.tsx";

/** A passage with who wrote it. It does not lead to the whole mail, which a reviewer may not read. */
export const Passage = ({ source: { passage, from, date, subject, quoted, attachment } }: { source: SearchResult }) => (
  <blockquote class="passage">
    <p class="text">{passage}</p>
    <small class="muted text">
      {quoted ? `${quoted.author || "An earlier mail"}, as quoted by ${from}` : from} · {moment(date)} ·{" "}
      {subject || "(no subject)"}
      {attachment && ` · in ${attachment}`}
    </small>
  </blockquote>
);
