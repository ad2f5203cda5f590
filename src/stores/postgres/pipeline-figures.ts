/** How much waits at each stage of the pipeline, as PostgreSQL sees it. */

import { type SQL, sql } from 'drizzle-orm';
import type { Part } from '../../rules/log-items.js';
import type { Phase } from '../../rules/phase.js';
import type { Backlog } from '../../rules/status.js';
import { COLUMNS, MAX_ENTRIES_SEEN, positionOf } from './change-log.js';
import { ageMs, type Db, epochMs, rowOf } from './connection.js';
import { CURRENT_GENERATION } from './mailbox-cursor.js';
import { IS_WAITING } from './set-aside.js';
import { LAST_SNAPSHOT_SEQ } from './snapshots.js';

export interface PipelineFigures {
  processing: Backlog;
  /** In the order of the outputs that were asked about. */
  lags: Backlog[];
  deadLetters: number;
  hasSnapshot: boolean;
  asOf: number | null;
  dataAgeMs: number | null;
  silentMs: number;
  now: number;
  head: number;
  startId: number | null;
  isShadow: boolean;
  isPaused: boolean;
  phase: Phase;
}

/** `rows` gives a count of items, and since when they have waited. */
function backlogIn(rows: SQL): SQL {
  return sql`(select json_build_object('count', coalesce(sum(items), 0), 'oldestMs', ${ageMs(sql`min(since)`)})
              from (${rows}) as waiting(items, since) where items > 0)`;
}

function lagOf({ name, follows }: { name: string; follows: Part }): SQL {
  return backlogIn(sql`
    select json_array_length(${COLUMNS[follows].items}), committed_at from change_log
    where position > ${positionOf(name)} and position <= ${positionOf(name)} + ${MAX_ENTRIES_SEEN}
    union all select 1, committed_at from msg_event where output = ${name} and ${IS_WAITING}`);
}

export function loadFigures(db: Db, outputs: readonly { name: string; follows: Part }[]): Promise<PipelineFigures> {
  return rowOf(
    db,
    sql`select
      ${backlogIn(sql`select 1, waiting_since from proc_state where state = 'pending'`)} as processing,
      json_build_array(${sql.join(outputs.map(lagOf), sql`, `)}) as lags,
      (select count(*) from proc_state where state = 'dead' and not dismissed) as "deadLetters",
      ${LAST_SNAPSHOT_SEQ} is not null as "hasSnapshot",
      ${epochMs(sql`as_of`)} as "asOf",
      ${ageMs(sql`as_of`)} as "dataAgeMs",
      ${ageMs(sql`last_row_at`)} as "silentMs",
      ${epochMs(sql`now()`)} as now, head, start_id as "startId", is_shadow as "isShadow", is_paused as "isPaused", phase
    from site, mailbox_cursor where generation = ${CURRENT_GENERATION}`,
  );
}
