/** Every list is one of these. On a narrow screen its rows become cards. */
import { type ComponentChildren, render, type VNode } from 'preact';
import { call, type Loading, PAGE_NAME, pageQuery, type Query, queryText } from './api.js';
import { csvOf } from './csv.js';
import { Action } from './forms.js';
import { type Text, t } from './language.js';
import { Empty, Loaded, timeText } from './parts.js';

type Cell<Row> = (row: Row) => ComponentChildren;

/** By heading. The column with no heading is for buttons. */
export type Columns<Row> = Partial<Record<Text | '', Cell<Row>>>;

function cellsOf<Row>(columns: Columns<Row>): { heading: string; cell: Cell<Row> }[] {
  return Object.entries(columns as Record<string, Cell<Row>>).map(([name, cell]) => ({
    heading: name && t(name as Text),
    cell,
  }));
}

/** A cell is exported as it reads on the page, but with its times in full. */
function textOf(content: ComponentChildren): string {
  const holder = document.createElement('div');
  render(content, holder);

  for (const extra of holder.querySelectorAll('summary, button')) extra.remove();
  for (const time of holder.querySelectorAll('time')) time.textContent = time.dateTime || time.textContent;
  for (const block of holder.querySelectorAll('div, .item > span')) block.append(' ');
  return holder.textContent.replace(/ {2,}/g, ' ').trim();
}

function download(csv: string): void {
  const href = URL.createObjectURL(new Blob([csv], { type: 'text/csv' }));
  const page = PAGE_NAME || 'overview';

  Object.assign(document.createElement('a'), {
    href,
    download: `${page}-${timeText(Date.now(), 'yyyyMMdd-HHmmss')}.csv`,
  }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The whole of a list that is shown in part. `isCut` if even that has more. */
type AllRows<Row> = () => Promise<{ rows: readonly Row[]; isCut?: boolean }>;

/** It stands above its list, so that the keyboard reaches it before the list's links. */
export function Export<Row>({ all, columns }: { all: AllRows<Row>; columns: Columns<Row> }): VNode {
  const save = async (): Promise<string> => {
    const { rows, isCut } = await all();
    const cells = cellsOf(columns).filter(({ heading }) => heading);
    const lines = rows.map((row) => cells.map(({ cell }) => textOf(cell(row))));

    download(csvOf([cells.map(({ heading }) => heading), ...lines]));
    return t(isCut ? 'Exported the first {0}. Narrow the search for the rest.' : 'Exported {0}.', rows.length);
  };

  return (
    <div class="export">
      <Action label={t('Export CSV')} run={save} needs="viewer" />
    </div>
  );
}

interface TableProps<Row> {
  rows: readonly Row[];
  columns: Columns<Row>;
  keyOf?: (row: Row) => string | number;
  empty?: Text;
  all?: AllRows<Row>;
  /** For a table that is part of something else, and so is not exported by itself. */
  isPart?: true;
  /** What else stands beneath it, such as a link to more. */
  children?: ComponentChildren;
}

export function Table<Row>({ rows, columns, keyOf, empty, all, isPart, children }: TableProps<Row>): VNode {
  const cells = cellsOf(columns);

  return (
    <>
      {rows.length === 0 && empty && <Empty text={empty} />}
      {rows.length > 0 && !isPart && <Export all={all ?? (() => Promise.resolve({ rows }))} columns={columns} />}
      {rows.length > 0 && (
        <div class="scroll">
          <table>
            <thead>
              <tr>
                {cells.map(({ heading }) => (
                  <th key={heading} scope="col">
                    {heading}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map((row, at) => (
                <tr key={keyOf?.(row) ?? at}>
                  {cells.map(({ heading, cell }) => (
                    <td key={heading} data-heading={heading}>
                      <div>{cell(row)}</div>
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {children && <p class="bar">{children}</p>}
    </>
  );
}

/** The default and the highest `limit` of the service's lists. */
export const LIMITS = { shown: 200, all: 100_000 };

export function ShowAll({ query }: { query: Query }): VNode {
  return <a href={queryText({ ...query, limit: String(LIMITS.all) })}>{t('Show all')}</a>;
}

type ListingProps<Row> = { from: Loading<Row[]> } & Pick<TableProps<Row>, 'columns' | 'keyOf' | 'empty'>;

/** For an endpoint that takes the page's own search. It gives its first rows, and all of them with a higher `limit`. */
export function Listing<Row>({ from, ...table }: ListingProps<Row>): VNode {
  const query = pageQuery();

  const all = async (): Promise<{ rows: Row[]; isCut: boolean }> => {
    const rows = await call<Row[]>(from.path.replace(/\?.*/, queryText({ ...query, limit: String(LIMITS.all) })));
    return { rows, isCut: rows.length === LIMITS.all };
  };

  return (
    <Loaded from={from}>
      {(rows) => (
        <Table rows={rows} all={all} {...table}>
          {!query.limit && rows.length === LIMITS.shown && <ShowAll query={query} />}
        </Table>
      )}
    </Loaded>
  );
}
