import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { send } from "../client.ts";
import { csvOf } from "../csv.ts";
import { saveFile } from "../save.ts";
import { Action } from "./actions.tsx";
import { Load } from "./data.tsx";
import { counted } from "./format.tsx";
import { Pager } from "./pager.tsx";
import "./table.css";

const PAGE_ROWS = 25;
const EXPORT_ROWS = 500;
/** On a phone each row is a card, and each cell but that of the actions is labelled with its heading. */
const ACTIONS = /^Actions?$/;

interface TableProps<Row> {
  rows: Row[];
  /** What each column shows, by its heading. */
  columns: Record<string, (row: Row) => ComponentChildren>;
  empty: string | VNode;
  keyOf?(row: Row): string | number;
}

export const Headings = ({ names }: { names: string[] }) => (
  <thead>
    <tr>
      {names.map((name) => (
        <th key={name} scope="col">
          {name}
        </th>
      ))}
    </tr>
  </thead>
);

export function Table<Row>({ rows, columns, empty, keyOf }: TableProps<Row>) {
  if (!rows.length) return typeof empty === "string" ? <p class="muted">{empty}</p> : empty;
  return (
    <div class="table">
      <table>
        <Headings names={Object.keys(columns)} />
        <tbody>
          {rows.map((row, at) => (
            <tr key={keyOf?.(row) ?? at}>
              {Object.entries(columns).map(([heading, cell]) => (
                <td key={heading} data-label={ACTIONS.test(heading) ? undefined : heading}>
                  <div>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface FindingProps<Row> extends TableProps<Row> {
  /** The label of the field, which only a list of more than one page has. */
  find: string;
  wordsOf(row: Row): (string | null)[];
}

/** Pages through rows that are all loaded, and finds among them. */
export function FindingTable<Row>({ rows, find, wordsOf, empty, ...table }: FindingProps<Row>) {
  const [{ typed, turned }, setView] = useState({ typed: "", turned: 0 });
  const found = rows.filter((row) => wordsOf(row).join("\n").toLowerCase().includes(typed.trim().toLowerCase()));
  const offset = turned < found.length ? turned : 0;
  const shown = found.slice(offset, offset + PAGE_ROWS);
  return (
    <>
      {(typed || rows.length > PAGE_ROWS) && (
        <label>
          <span>{find}</span>
          <input type="search" onInput={({ currentTarget }) => setView({ typed: currentTarget.value, turned: 0 })} />
        </label>
      )}
      <Table {...table} rows={shown} empty={typed ? "Nothing matches." : empty} />
      <Pager
        offset={offset}
        size={PAGE_ROWS}
        shown={shown.length}
        total={found.length}
        onTurn={(turned) => setView({ typed, turned })}
      />
    </>
  );
}

interface PagedProps<Row> extends Omit<TableProps<Row>, "rows"> {
  from: string;
  /** The field of the reply that holds the rows. */
  field?: string;
  /** `rowOf` gives null for a row that the user may not read. */
  csv?: { file: string; rowOf(row: Row): object | null };
}

export function PagedTable<Row>({ from, field = "rows", csv, empty, ...table }: PagedProps<Row>) {
  const [view, setView] = useState<{ from: string; offset: number; exported?: string }>({ from, offset: 0 });
  // Another filter starts at its first page.
  const { offset, exported } = view.from === from ? view : { offset: 0, exported: undefined };
  const pageAt = (offset: number, limit: number): string =>
    `${from}${from.includes("?") ? "&" : "?"}limit=${limit}&offset=${offset}`;

  async function save({ file, rowOf }: NonNullable<typeof csv>): Promise<void> {
    const all: Row[] = [];
    for (let start = 0; all.length === start; start += EXPORT_ROWS)
      all.push(...((await send<Record<string, Row[]>>(`GET ${pageAt(start, EXPORT_ROWS)}`))[field] ?? []));
    const rows = all.flatMap((row) => rowOf(row) ?? []);
    if (!rows.length) throw new Error("There is no row that you may read, so there is nothing to export.");
    saveFile(file, csvOf(rows));
    const hidden = all.length > rows.length ? `, without ${all.length - rows.length} that you may not read` : "";
    setView({ from, offset, exported: `Exported ${counted(rows.length, "row")}${hidden}.` });
  }
  return (
    <Load<Record<string, Row[]>> from={pageAt(offset, PAGE_ROWS + 1)}>
      {({ [field]: rows = [] }) => (
        <>
          <Table {...table} rows={rows.slice(0, PAGE_ROWS)} empty={offset ? "There are no more." : empty} />
          <Pager
            offset={offset}
            size={PAGE_ROWS}
            shown={Math.min(rows.length, PAGE_ROWS)}
            total={rows.length > PAGE_ROWS ? undefined : offset + rows.length}
            hasMore={rows.length > PAGE_ROWS}
            onTurn={(offset) => setView({ from, offset })}
          />
          {csv && rows.length > 0 && (
            <div class="row small centred">
              <Action label="Export CSV" run={() => save(csv)} />
              <span role="status">{exported}</span>
            </div>
          )}
        </>
      )}
    </Load>
  );
}
