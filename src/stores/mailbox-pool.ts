/** Connections to the mailbox's server, which is someone else's and may be set up in any way. */
import type { Socket } from 'node:net';
import mysql, { type Pool, type PoolConnection, type PoolOptions, type RowDataPacket } from 'mysql2/promise';
import { WordedError, words } from '../texts/words.js';
import { codeOf, Outage, within } from './failure.js';
import type { TlsOptions } from './sockets.js';

const CONNECT_TIMEOUT_MS = 3000;

/** A statement may take as long as its bytes keep moving. */
const SILENCE_LIMIT_MS = 8000;

/** Shorter than that limit: when one connection turns out to be dead, its idle neighbours are gone already. */
const IDLE_MS = 6000;

/** A former primary goes on answering reads. Only a new connection finds where the host name points now. */
const LIFETIME_MS = 10_000;

/** The second is an old server whose TLS is too old for Node. */
const NO_TLS: readonly string[] = ['HANDSHAKE_NO_SSL_SUPPORT', 'HANDSHAKE_SSL_ERROR'];

const PLAIN_REFUSALS: readonly string[] = ['ER_OPTION_PREVENTS_STATEMENT', 'ER_NO_DEFAULT_FOR_FIELD'];

/** The statement may have run: the connection failed after it was sent. */
export class UncertainWrite extends Outage {}

/** Errors after which the same statement may succeed for other rows. */
export function isAboutOneRow(error: unknown): boolean {
  return ['ER_LOCK_WAIT_TIMEOUT', 'ER_LOCK_DEADLOCK', 'ER_SIGNAL_EXCEPTION'].includes(codeOf(error) ?? '');
}

/** Errors in which the server has answered that a statement did not run. */
function wasRefused(error: unknown): boolean {
  const state = error instanceof Error && 'sqlState' in error ? String(error.sqlState) : '';

  return /^(2[1235]|4[025])/.test(state) || isAboutOneRow(error) || PLAIN_REFUSALS.includes(codeOf(error) ?? '');
}

function poolOf(uri: string, connections: number, security: PoolOptions): Pool {
  return mysql.createPool({
    uri,
    charset: 'utf8mb4',
    connectionLimit: connections,
    connectTimeout: CONNECT_TIMEOUT_MS,
    supportBigNumbers: true,
    decimalNumbers: true,
    dateStrings: true,
    gracefulEnd: true,
    trace: false,
    flags: ['-LOCAL_FILES'],
    ...security,
  });
}

/**
 * Strict, so that a text too long for its column is refused and not cut. Backslashes escape, as the driver assumes.
 * READ COMMITTED locks no gaps, so it cannot hold up an insert, but InnoDB refuses it where statements are logged.
 */
async function setUp(connection: PoolConnection): Promise<void> {
  await connection.query("SET autocommit = 1, innodb_lock_wait_timeout = 1, sql_mode = 'STRICT_ALL_TABLES'");

  const [logging] = await connection.query<RowDataPacket[]>(
    "SELECT 1 FROM DUAL WHERE @@log_bin AND @@binlog_format = 'STATEMENT'",
  );
  const level = logging.length > 0 ? 'REPEATABLE READ' : 'READ COMMITTED';
  await connection.query(`SET SESSION TRANSACTION ISOLATION LEVEL ${level}`);
}

async function unlessSilent<T>(connection: PoolConnection, answer: Promise<T>): Promise<T> {
  const { stream } = connection.connection as unknown as { stream: Socket };
  let onSilence = (): void => {};
  const silence = new Promise<never>((_, reject) => {
    onSilence = () => reject(new WordedError(words('no answer within {0} s', SILENCE_LIMIT_MS / 1000)));
  });

  stream.setTimeout(SILENCE_LIMIT_MS, onSilence);
  return Promise.race([answer, silence]).finally(() => stream.setTimeout(0, onSilence));
}

export class MailboxPool {
  readonly #preferred: Pool;

  /** Only where no setting asks for TLS. We then use it if the server offers it, as MySQL's own client does. */
  readonly #withoutTls: Pool | undefined;
  #current: Pool;

  /** By the driver's own connection object. Its own closing of idle ones would wake the process every second. */
  readonly #known = new WeakMap<object, { openedAt: number; closing?: NodeJS.Timeout }>();

  constructor(url: string, tls: TlsOptions | undefined, connections: number) {
    const isChosen = tls !== undefined || new URL(url).searchParams.has('ssl');
    const ssl = isChosen ? tls && { ...tls, verifyIdentity: tls.rejectUnauthorized } : { rejectUnauthorized: false };

    this.#preferred = this.#current = poolOf(url, connections, { ssl });

    // MySQL 8's default login needs the server's key without TLS. Fetching it trusts no more than unverified TLS does.
    this.#withoutTls = isChosen ? undefined : poolOf(url, connections, { allowPublicKeyRetrieval: true });
  }

  /** A connection that failed is destroyed: the pool would hand out a silent one again. */
  async run<Result>(statement: (connection: PoolConnection) => Promise<[unknown, unknown]>): Promise<Result> {
    const connection = await this.#connect();
    try {
      const [result] = await unlessSilent(connection, statement(connection));
      this.#release(connection);
      return result as Result;
    } catch (error) {
      connection.destroy();
      throw wasRefused(error) ? new Outage('mailbox', error) : new UncertainWrite('mailbox', error);
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.#preferred.end(), this.#withoutTls?.end()]);
  }

  /** An old connection is closed with a goodbye, since the server logs one that is only dropped as aborted. */
  #release(connection: PoolConnection): void {
    const known = this.#known.get(connection.connection);
    const close = (): void => void connection.end().catch(() => {});
    if (!known || performance.now() - known.openedAt >= LIFETIME_MS) return close();

    known.closing = setTimeout(close, IDLE_MS).unref();
    connection.release();
  }

  async #connect(): Promise<PoolConnection> {
    const pool = this.#current;
    const connecting = pool.getConnection().then((connection) => this.#ready(connection));

    try {
      return await within('mailbox', SILENCE_LIMIT_MS, connecting);
    } catch (error) {
      connecting.then((late) => this.#release(late)).catch(() => {});

      // After any other failure TLS is tried first again, since the next server may offer it or insist on it.
      const plain = pool === this.#preferred && NO_TLS.includes(codeOf(error) ?? '') ? this.#withoutTls : undefined;
      this.#current = plain ?? this.#preferred;
      if (plain) return this.#connect();
      throw error;
    }
  }

  async #ready(connection: PoolConnection): Promise<PoolConnection> {
    const known = this.#known.get(connection.connection);
    clearTimeout(known?.closing);
    if (known) return connection;

    await unlessSilent(connection, setUp(connection)).catch((error: unknown) => {
      connection.destroy();
      throw error;
    });
    this.#known.set(connection.connection, { openedAt: performance.now() });
    return connection;
  }
}
