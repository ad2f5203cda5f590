import type { VNode } from 'preact';
import { call, type Loading, type Query, queryText } from './api.js';
import { type Text, t } from './language.js';
import { Loaded } from './parts.js';
import { type Columns, Table } from './table.js';

/** As the service has them. */
export const LIMITS = { shown: 200, all: 100_000 };

export function ShowAll({ query }: { query: Query }): VNode {
  return <a href={queryText({ ...query, limit: String(LIMITS.all) })}>{t('Show all')}</a>;
}

interface ListingProps<Row> {
  path: string;
  query: Query;
  from: Loading<Row[]>;
  columns: Columns<Row>;
  keyOf: (row: Row) => string | number;
  empty: Text;
}

/** For an endpoint that gives its first rows, and all of them with a higher `limit`. */
export function Listing<Row>({ path, query, from, ...table }: ListingProps<Row>): VNode {
  const all = async (): Promise<{ rows: Row[]; isCut: boolean }> => {
    const rows = await call<Row[]>(path + queryText({ ...query, limit: String(LIMITS.all) }));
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
