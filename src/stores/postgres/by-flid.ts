/** Looking many flights up in a table that grows with the site's age. */
import { type SQL, sql } from 'drizzle-orm';
import { texts } from './connection.js';

/**
 * For `flid = …`. Given a long list, the planner would rather read the whole table than use the index. The subquery
 * hides the list's length from it.
 */
export function anyOf(flids: Iterable<string>): SQL {
  return sql`any((select ${texts(flids)})::text[])`;
}
