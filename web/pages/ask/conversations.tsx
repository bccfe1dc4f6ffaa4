import type { Conversations } from "../../../api/past-answers.ts";
import { path } from "../../client.ts";
import { Load } from "../../parts/data.tsx";
import { usePending } from "./pending.ts";

const LISTED = 20;
/** The list is on every page of every employee, and their own questions reload it at once. */
const REFRESH_MS = 60_000;

function List({ rows, current }: Conversations & { current: string }) {
  const unsaved = [...usePending()].filter(([id]) => !rows.some((row) => row.id === id));
  const all = [...unsaved.map(([id, { request }]) => ({ id, title: request.question })), ...rows];
  const links = all.flatMap(({ id, title }) =>
    title ? (
      <a key={id} href={path`#/ask/${id}`} title={title} aria-current={id === current ? "page" : undefined}>
        <span class="clipped">{title}</span>
      </a>
    ) : (
      []
    ),
  );
  return links.length ? (
    <nav aria-label="Conversations">
      <h2>Conversations</h2>
      {links}
    </nav>
  ) : null;
}

/** The latest conversations, and those whose first question has no answer yet. */
export const RecentConversations = ({ current }: { current: string }) => (
  <Load<Conversations> from={`/v1/conversations?limit=${LISTED}`} againMs={() => REFRESH_MS} quiet>
    {({ rows }) => <List rows={rows} current={current} />}
  </Load>
);
