/** How much waits at each stage of the pipeline, as PostgreSQL sees it. */
import { sql } from 'drizzle-orm';
import type { Stage } from '../../rules/status.js';
import { ageMs, type Db, epochMs, rowOf } from './connection.js';
import { IS_WAITING } from './events.js';
import { CURRENT_GENERATION } from './mailbox-cursor.js';

export interface LedgerFigures {
  processing: Stage;
  projection: Stage;
  writeBack: Stage;
  msg: Stage;
  schd: Stage;
  deadLetters: number;
  hasSnapshot: boolean;
  asOf: number | null;
  dataAgeMs: number | null;
  silentMs: number;
  head: number;
}

export function loadFigures(db: Db): Promise<LedgerFigures> {
  const stage = (count: string, since: string, source: string, condition = sql`true`): ReturnType<typeof sql> =>
    sql`(select json_build_object('count', ${sql.raw(count)}, 'oldestMs', ${ageMs(sql.raw(`min(${since})`))})
         from ${sql.raw(source)} where ${condition})`;

  return rowOf(
    db,
    sql`select
      ${stage('count(*)', 'waiting_since', 'proc_state', sql`state = 'pending'`)} as processing,
      ${stage('coalesce(sum(cardinality(flids)), 0)', 'created_at', 'projection_due')} as projection,
      ${stage('count(*)', 'finished_at', 'proc_state', sql`state <> 'pending' and written_back_at is null`)} as "writeBack",
      ${stage('count(*)', 'created_at', 'msg_event', IS_WAITING)} as msg,
      ${stage('coalesce(sum(cardinality(flids)), 0)', 'created_at', 'schd_due')} as schd,
      (select count(*) from proc_state where state = 'dead' and not dismissed) as "deadLetters",
      exists (select from schd_snap_log) as "hasSnapshot",
      ${epochMs(sql`as_of`)} as "asOf",
      ${ageMs(sql`as_of`)} as "dataAgeMs",
      ${ageMs(sql`last_row_at`)} as "silentMs",
      head
    from mailbox_cursor where generation = ${CURRENT_GENERATION}`,
  );
}
