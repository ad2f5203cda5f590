/** Whether PostgreSQL does our work, and the one fault of it that we can mend ourselves. */
import { sql } from 'drizzle-orm';
import { words } from '../../texts/words.js';
import { Outage } from '../failure.js';
import { type Db, epochMs, rowOf, rowsOf } from './connection.js';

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
      insert into pipeline_lock (name, holder, held_until) values ('probe', gen_random_uuid(), now())
      on conflict (name) do update set finished_at = now()`);
  } else if (isReadOnly) {
    throw new Outage('postgres', words('it is read-only'));
  }
}

/** When a probe last got its write through. */
export async function lastProbedAt(db: Db): Promise<number> {
  const { at } = await rowOf<{ at: number }>(
    db,
    sql`select ${epochMs(sql`coalesce(max(finished_at), now())`)} as at from pipeline_lock where name = 'probe'`,
  );
  return at;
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
