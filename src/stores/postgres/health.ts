/** Whether PostgreSQL does our work, and the one fault of it that we can mend ourselves. */
import { sql } from 'drizzle-orm';
import { words } from '../../texts/words.js';
import { Outage } from '../failure.js';
import { type Db, rowOf, rowsOf } from './connection.js';

/** The row that probes write. Its `finished_at` says when one last got through. */
export const PROBE_LEASE = 'probe';

/**
 * Commits a write, since a server that is read-only, full or without its synchronous standby still answers reads. All
 * callers write one row, so commits that hang cannot pile up.
 */
export async function probeDatabase(db: Db): Promise<void> {
  const { isReadOnly, hasTables } = await rowOf<{ isReadOnly: boolean; hasTables: boolean }>(
    db,
    sql`select current_setting('transaction_read_only')::boolean as "isReadOnly",
               to_regclass('pipeline_lock') is not null as "hasTables"`,
  );

  // The write is tried even then: its failure drops the connection, and a new one may find a writable server.
  if (hasTables) {
    await db.execute(sql`
      insert into pipeline_lock (name, holder, held_until) values (${PROBE_LEASE}, gen_random_uuid(), now())
      on conflict (name) do update set finished_at = now()`);
  } else if (isReadOnly) {
    throw new Outage('postgres', words('it is read-only'));
  }
}

const TABLES_WITH_SEQUENCES: readonly string[] = ['req_track', 'alert', 'operator_action'];

/** Logical replication and some restores copy rows without their sequences. Returns those that it had to move on. */
export async function repairSequences(db: Db): Promise<string[]> {
  const repairs = TABLES_WITH_SEQUENCES.map(
    (table) => `
      select '${table}_id_seq' as name, setval('${table}_id_seq', highest)
      from ${table}_id_seq, (select max(id) as highest from ${table}) as used
      where highest >= last_value + is_called::int`,
  );
  const repaired = await rowsOf<{ name: string }>(db, sql.raw(repairs.join(' union all ')));

  return repaired.map(({ name }) => name);
}

export function installation(db: Db): Promise<{ major: number; encoding: string }> {
  return rowOf(
    db,
    sql`select current_setting('server_version_num')::int / 10000 as major,
               current_setting('server_encoding') as encoding`,
  );
}

/** The least of the server's limit, the database's and our user's. */
export async function connectionLimit(db: Db): Promise<number> {
  const { allowed } = await rowOf<{ allowed: number }>(
    db,
    sql`select least(current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int,
                     (select nullif(datconnlimit, -1) from pg_database where datname = current_database()),
                     (select nullif(rolconnlimit, -1) from pg_roles where rolname = session_user)) as allowed`,
  );
  return allowed;
}
