import { ChevronLeft, ChevronRight } from "lucide-preact";
import { whole } from "./format.tsx";

interface PagerProps {
  offset: number;
  /** How many rows a full page has, and how many this one has. */
  size: number;
  shown: number;
  total?: number | undefined;
  /** Needed where the total is unknown. */
  hasMore?: boolean;
  onTurn(offset: number): void;
}

/** "21–30 of 37". */
export const rangeOf = ({ offset, shown, total }: Pick<PagerProps, "offset" | "shown" | "total">): string =>
  `${whole(offset + 1)}${shown > 1 ? `–${whole(offset + shown)}` : ""}${total === undefined ? "" : ` of ${whole(total)}`}`;

/** Shows nothing where all rows fit on one page. */
export function Pager(props: PagerProps) {
  const { offset, size, shown, total, hasMore = offset + size < (total ?? 0), onTurn } = props;
  if (!offset && !hasMore) return null;
  const lastPage = total === undefined ? offset : size * Math.floor((total - 1) / size);
  return (
    <div class="row small pager">
      <span class="muted byline">{shown > 0 && rangeOf(props)}</span>
      {offset > 0 && (
        <button
          type="button"
          class="outline"
          aria-label="Previous page"
          onClick={() => onTurn(Math.max(0, Math.min(offset - size, lastPage)))}
        >
          <ChevronLeft /> Previous
        </button>
      )}
      {hasMore && (
        <button type="button" class="outline" aria-label="Next page" onClick={() => onTurn(offset + size)}>
          Next <ChevronRight />
        </button>
      )}
    </div>
  );
}
