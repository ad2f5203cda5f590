/** What the leading poller asks PostgreSQL every second or two. It is one statement, so all its parts are of one instant. */
import { desc, sql } from 'drizzle-orm';
import type { Phase } from '../../rules/phase.js';
import { scaled } from '../../timers.js';
import type { IdChecksum } from '../mailbox.js';
import { firstUndelivered, LOG_END, positionOf } from './change-log.js';
import { type Db, epochMs, hasAged } from './connection.js';
import type { MailboxCursor } from './mailbox-cursor.js';
import { REUSE_SUBJECTS } from './reused-ids.js';
import { mailboxCursor } from './schema/pipeline.js';
import { IS_WAITING } from './set-aside.js';

/** One statement looks at no more ids than this, however many rows a table holds. */
export const SPAN = 20_000;

/** A message that has been pending this long should have a job by now. */
export const JOB_GRACE_MS = scaled(1500);

export interface Look {
  /** By PostgreSQL's clock. */
  now: number;
  /** By `performance.now()`. */
  askedAt: number;
  cursor: MailboxCursor;
  phase: Phase;
  /** Of the ledger's ids between the floor and the head. Null if they are too many, or while messages are pending. */
  recentIds: IdChecksum | null;
  reuseSubjects: string[];

  /** The projection's. */
  epoch: string | null;
  firstUnshownSeq: number | null;
  logEnd: number;
  outputsWithWork: string[];

  hasLongPending: boolean;
  hasOpenRequests: boolean;
  hasReplaysAsked: boolean;
}

/**
 * The ledger is asked with aggregates, since with `exists` old statistics can make the planner read all of it in the
 * hope of an early match. For the same reason, zero is added to `seq`.
 */
const PENDING = sql`(select min(waiting_since) as since, min(seq + 0) filter (where not has_run) as first_seq
                     from proc_state where state = 'pending') as pending`;

/** `projection` names that output. The statement is built once, which takes longer than running it. */
export function lookerOf(db: Db, projection: string): () => Promise<Look> {
  const statement = db
    .select({
      now: sql<number>`${epochMs(sql`now()`)}`,
      cursor: mailboxCursor,
      phase: sql<Phase>`(select phase from site)`,
      recentIds: sql<IdChecksum | null>`case when head - floor <= ${SPAN} and pending.since is null then (
        select json_build_object('count', count(*), 'sum', coalesce(sum(seq - base - floor - 1), 0))
        from proc_state where seq between base + floor + 1 and base + head) end`,
      reuseSubjects: sql<string[]>`array(${REUSE_SUBJECTS})`,
      epoch: sql<string | null>`(select epoch from log_cursor where name = ${projection})`,
      firstUnshownSeq: sql<number | null>`${firstUndelivered(projection, sql`pending.first_seq`)}`,
      logEnd: sql<number>`${positionOf(LOG_END)}`,
      outputsWithWork: sql<string[]>`array(
        select name from log_cursor
        where position < ${positionOf(LOG_END)} or exists (select from msg_event where output = name and ${IS_WAITING}))`,
      hasLongPending: sql<boolean>`coalesce(${hasAged(sql`pending.since`, JOB_GRACE_MS)}, false)`,
      hasOpenRequests: sql<boolean>`exists (select from req_track where in_flight or state = 'queued')`,
      hasReplaysAsked: sql<boolean>`(select min(seq + 0) from proc_state where replay_asked) is not null`,
    })
    .from(mailboxCursor)
    .crossJoin(PENDING)
    .orderBy(desc(mailboxCursor.generation))
    .limit(1)
    // Without a name, since a pooler may give each statement another session.
    .prepare('');

  return async () => {
    const askedAt = performance.now();
    const [look] = await statement.execute();
    if (!look) throw new Error('MAILBOX_CURSOR is empty: the database was not made by `msgexchange migrate`');

    return { ...look, askedAt };
  };
}
