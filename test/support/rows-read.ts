import { expect } from 'vitest';
import { eventually } from './eventually.js';
import type { Site } from './site.js';

/** PostgreSQL reports a session's reads when the session ends, so this ends the site's processes. */
export async function rowsReadSoFar(site: Site, table: string) {
  const sessions = "pg_stat_activity where datname = current_database() and application_name like 'msgexchange%'";
  await site.processes.kill();
  await eventually(async () => expect(await site.db.count(sessions)).toBe(0));

  const query = 'select seq_tup_read + idx_tup_fetch as rows from pg_stat_user_tables where relname = $1';
  return Number((await site.db.query(query, table))[0].rows);
}
