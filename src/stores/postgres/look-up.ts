/** Looking many flights up in a table that grows with the site's age. */
import { type SQL, sql } from 'drizzle-orm';
import { texts } from './connection.js';

/**
 * For a `from` clause: the table's rows whose key is one of these. Given a long list, the planner would rather read the
 * whole table. `offset 0` makes it look each one up in the index.
 */
export function rowsWith(table: string, key: SQL, flids: Iterable<string>): SQL {
  return sql`unnest(${texts(flids)}) as wanted(key),
             lateral (select * from ${sql.identifier(table)} where ${key} = wanted.key offset 0) as found`;
}
