/** One transaction, with its time limits. */
import { sql } from 'drizzle-orm';
import { drizzle, type NodePgDatabase } from 'drizzle-orm/node-postgres';
import pg from 'pg';
import { words } from '../../texts/words.js';
import { codeOf, Outage, TimedOut } from '../failure.js';

const LONGEST_LOCK_WAIT_MS = 5000;

/** How much longer than the server's own limit we wait for it to say so, before we call it absent. */
const REPLY_GRACE_MS = 1000;

const CANCELLED = '57014';
const SILENT_TOO_LONG = '25P03';

export interface TransactionOptions {
  /** For each statement, and for each silence between two. So a frozen process loses its locks. */
  limitMs: number;
  /** How it shows in `pg_stat_activity`. */
  name: string;
}

/** Gives the rest of the transaction a longer limit. */
export type ExtendLimit = (limitMs: number) => Promise<void>;

export type Work<T> = (tx: NodePgDatabase, extendLimit: ExtendLimit) => Promise<T>;

/** A wait for a lock has the shortest limit, so that it is never taken for slow work. */
const limitsOf = (limitMs: number): string => `
  set local statement_timeout = ${limitMs};
  set local idle_in_transaction_session_timeout = ${limitMs};
  set local lock_timeout = ${Math.min(LONGEST_LOCK_WAIT_MS, Math.ceil(limitMs / 2))}`;

const beginning = ({ limitMs, name }: TransactionOptions): string => `
  begin isolation level read committed;
  set local jit = off;
  set local application_name = ${pg.escapeLiteral(name)};
  ${limitsOf(limitMs)}`;

type CommitListener = (isConfirmed: boolean) => void;

const commitListeners = new WeakMap<NodePgDatabase, CommitListener[]>();

/**
 * Calls back once the transaction has committed, or may have, because the answer to its COMMIT was lost. Outside a
 * transaction it calls back at once.
 */
export function onceCommitted(db: NodePgDatabase, listener: CommitListener): void {
  const listeners = commitListeners.get(db);

  if (listeners) listeners.push(listener);
  else listener(true);
}

/** Throws `TimedOut` when the server ends it for its slowness. It always releases the client. */
export async function inTransaction<T>(client: pg.PoolClient, work: Work<T>, options: TransactionOptions): Promise<T> {
  let { limitMs } = options;
  let lastStatement: Promise<unknown> = Promise.resolve();
  let unanswered = 0;
  let hasTimedOut = false;

  const watch = (error: unknown, tookMs = 0): void => {
    // An administrator's cancellation has the same code as a timeout, but comes sooner.
    hasTimedOut ||= codeOf(error) === SILENT_TOO_LONG || (codeOf(error) === CANCELLED && tookMs >= limitMs);
  };

  const send = async (config: pg.QueryConfig, values?: unknown[]): Promise<pg.QueryResult> => {
    const sentAt = performance.now();
    const limited = { ...config, query_timeout: limitMs + REPLY_GRACE_MS };

    try {
      return await client.query(limited, values);
    } catch (error) {
      watch(error, performance.now() - sentAt);
      throw error;
    } finally {
      unanswered -= 1;
    }
  };

  // Statements take turns, since the heartbeat may come at any moment.
  const query: typeof send = (config, values) => {
    const answer = lastStatement.then(() => send(config, values));
    lastStatement = answer.catch(() => {});
    unanswered += 1;
    return answer;
  };

  const heartbeat = setInterval(() => {
    if (unanswered === 0) query({ text: 'select 1' }).catch(() => {});
  }, limitMs / 4);

  const tx = drizzle({ client: { query } as pg.Client });
  const extendLimit: ExtendLimit = async (longerMs) => {
    if (longerMs <= limitMs) return;

    limitMs = longerMs;
    await tx.execute(sql.raw(limitsOf(limitMs)));
  };

  const listeners: CommitListener[] = [];
  commitListeners.set(tx, listeners);

  let isCommitted = false;
  let mayHaveCommitted = false;
  client.on('error', watch);

  try {
    await tx.execute(sql.raw(beginning(options)));
    const result = await work(tx, extendLimit);
    clearInterval(heartbeat);

    // After a failed heartbeat, the server answers COMMIT with ROLLBACK and no error.
    mayHaveCommitted = true;
    isCommitted = (await tx.execute(sql`commit`)).command === 'COMMIT';
    mayHaveCommitted = isCommitted;
    if (!isCommitted) throw new Outage('postgres', words('the transaction was rolled back'));

    return result;
  } catch (error) {
    throw hasTimedOut ? new TimedOut(limitMs) : error;
  } finally {
    clearInterval(heartbeat);
    client.off('error', watch).release(!isCommitted);
    if (mayHaveCommitted) for (const listener of listeners) listener(isCommitted);
  }
}
