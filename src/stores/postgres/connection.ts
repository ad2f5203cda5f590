import { type SQL, sql } from 'drizzle-orm';
import { drizzle, type NodePgDatabase } from 'drizzle-orm/node-postgres';
import pg from 'pg';
import { WordedError, words } from '../../texts/words.js';
import { within } from '../failure.js';
import type { TlsOptions } from '../sockets.js';
import { inTransaction, type TransactionOptions, type Work } from './transaction.js';

/** The pool, or one transaction. */
export type Db = NodePgDatabase;

const CONNECT_TIMEOUT_MS = 3000;
const STATEMENT_TIMEOUT_MS = 10_000;

/** Shorter than a query's timeout: when one connection turns out to be dead, its idle neighbours are gone already. */
const IDLE_MS = 8000;

/** Every service asks for a connection far more often than this. */
const LONGEST_UNSERVED_MS = 15_000;

/**
 * Sent as statements, because PgBouncer refuses them as start-up parameters. It keeps the zone and the date style for
 * each client, and each transaction sets its own limits again. Without parallel workers, a connection takes at most one
 * of the server's cores, so the size of a pool also bounds the CPU that its users can take.
 */
const SESSION_SETTINGS = `set timezone = 'UTC'; set datestyle = ISO; set jit = off;
  set max_parallel_workers_per_gather = 0; set statement_timeout = ${STATEMENT_TIMEOUT_MS}`;

/** The first key of our advisory locks. The second is a lane's bucket, or zero. */
export const LOCKS = { migration: 7301, barrier: 7302, lane: 7303, requests: 7304, screens: 7305 } as const;

const ignore = (): void => {};

/** A standby is refused even for reading: what it shows may be older than what we have just committed. */
async function prepare(client: pg.ClientBase): Promise<void> {
  const asking = client.query(`${SESSION_SETTINGS}; select 1 where pg_is_in_recovery()`);
  const results = (await within('postgres', CONNECT_TIMEOUT_MS, asking)) as unknown as pg.QueryResult[];

  if (results.at(-1)?.rowCount) throw new WordedError(words('it is a standby, and not the primary'));
}

/** A pool gives its clients its own limit on the wait for a turn. A server that is silent must show sooner than that. */
class PromptClient extends pg.Client {
  constructor(config?: pg.ClientConfig) {
    super({ ...config, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  }
}

/** Whether a call found every connection of its pool in use for as long as it could wait. */
export function isPoolFull(error: unknown): boolean {
  if (!(error instanceof Error)) return false;

  return error.message === 'timeout exceeded when trying to connect' || isPoolFull(error.cause);
}

export interface PoolOptions {
  connections: number;
  /** How long a call waits for one of them. */
  waitMs?: number;
  /** After this long without an answer to a lone statement, its connection is dropped. */
  answerMs?: number;
  reserve?: Postgres;
}

/** One pool of connections. */
export class Postgres {
  readonly db: Db;
  /** The pool for short work that must not queue behind this one's, such as the renewal of a lease. By default, itself. */
  readonly reserve: Postgres;
  readonly #pool: pg.Pool;
  readonly #address: pg.ClientConfig;
  readonly #waitMs: number;
  #servedAt = performance.now();

  constructor(url: string, tls: TlsOptions | undefined, options: PoolOptions) {
    const { connections, waitMs = CONNECT_TIMEOUT_MS, answerMs = STATEMENT_TIMEOUT_MS + 1000, reserve } = options;

    // Our bigints are mailbox ids and counts. The poller refuses an id that a number cannot hold.
    pg.types.setTypeParser(pg.types.builtins.INT8, Number);

    this.#waitMs = waitMs;
    this.#address = { connectionString: url, ssl: tls, application_name: 'msgexchange', keepAlive: true };
    this.#pool = new pg.Pool({
      ...this.#address,
      Client: PromptClient,
      max: connections,
      connectionTimeoutMillis: waitMs,
      idleTimeoutMillis: IDLE_MS,
      query_timeout: answerMs,
      // A broken connection fails its next query. Without listeners, it would end the process instead.
      // oxlint-disable-next-line typescript/no-misused-promises -- the pool awaits this, though its type says void
      onConnect: (client) => prepare(client.on('error', ignore)),
    }).on('error', ignore);

    this.#pool.on('acquire', () => (this.#servedAt = performance.now()));
    this.db = drizzle(this.#pool);
    this.reserve = reserve ?? this;
  }

  /**
   * False once it has given out no connection for a while, as when the server admits no new ones. The reserve's may still
   * work then, but must not keep a lease for a process that can do nothing.
   */
  get isServing(): boolean {
    return performance.now() - this.#servedAt < LONGEST_UNSERVED_MS;
  }

  /** Drizzle's own transactions leak a pool slot when BEGIN fails, so the client is checked out here. */
  async transaction<T>(work: Work<T>, options: Partial<TransactionOptions> = {}): Promise<T> {
    const client = await within('postgres', this.#waitMs + CONNECT_TIMEOUT_MS * 2, this.#pool.connect());

    return inTransaction(client, work, { limitMs: STATEMENT_TIMEOUT_MS, name: 'msgexchange', ...options });
  }

  /** For work that may be long: a connection outside the pool. Its end rolls back a transaction that was left open. */
  async withoutDeadline<T>(work: (db: Db) => Promise<T>): Promise<T> {
    const client = new PromptClient(this.#address).on('error', ignore);

    try {
      await within('postgres', CONNECT_TIMEOUT_MS * 2, client.connect());
      return await work(drizzle(client));
    } finally {
      void client.end().catch(ignore);
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.#pool.end(), this.reserve === this ? undefined : this.reserve.close()]);
  }
}

export async function rowsOf<Row>(db: Db, query: SQL): Promise<Row[]> {
  return (await db.execute(query)).rows as Row[];
}

/** For a query that always gives one row. */
export async function rowOf<Row>(db: Db, query: SQL): Promise<Row> {
  const [row] = await rowsOf<Row>(db, query);
  if (!row) throw new Error('a query gave no row');
  return row;
}

/** One parameter for a whole array, however long it is. */
export const texts = (values: Iterable<string>): SQL => sql`${sql.param([...values])}::text[]`;
export const bigints = (values: Iterable<number>): SQL => sql`${sql.param([...values])}::bigint[]`;
export const asJson = (value: unknown): SQL => sql`${JSON.stringify(value)}::json`;

export const milliseconds = (count: number): SQL => sql`(${count}::float8 * interval '1 millisecond')`;
export const epochMs = (instant: SQL): SQL => sql`(date_part('epoch', ${instant}) * 1000)::bigint`;

/** How long ago something was, in milliseconds; null for null. After the clock has gone back, it errs on the old side. */
export const ageMs = (instant: SQL): SQL => sql`abs(${epochMs(sql`(now() - ${instant})`)})`;

/**
 * Whether this long has passed since an instant. One that lies ahead was written before the clock went back, or by a
 * server that has failed over since, and counts as long ago: nothing may wait for the clock to catch up.
 */
export const hasAged = (instant: SQL, ms: number): SQL =>
  sql`(${instant} not between now() - ${milliseconds(ms - 1)} and clock_timestamp() + interval '1 second')`;

/** Runs writes as one statement. They must touch different rows, since none sees the others' work. */
export async function inOneStatement(db: Db, writes: readonly (SQL | undefined)[]): Promise<void> {
  const steps = writes
    .filter((write) => write !== undefined)
    .map((write, at) => sql`${sql.raw(`w${at}`)} as (${write})`);

  if (steps.length > 0) await db.execute(sql`with ${sql.join(steps, sql`, `)} select`);
}

/** Large sets go a page to a statement. Between statements, the process can answer other calls. */
export function pagesOf<T>(all: readonly T[], size = 1000): T[][] {
  return Array.from({ length: Math.ceil(all.length / size) }, (_, page) => all.slice(page * size, (page + 1) * size));
}

export async function databaseNow(db: Db): Promise<number> {
  return (await rowOf<{ now: number }>(db, sql`select ${epochMs(sql`now()`)} as now`)).now;
}
