import type { VNode } from 'preact';
import { call, type Loading, pageQuery, type Query, queryText } from './api.js';
import { t } from './language.js';
import { Loaded } from './parts.js';
import { Table, type TableProps } from './table.js';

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
