/** The adapter's two tables. Reads take no locks and updates go by primary key, so we never block its inserts. */
import mysql, { type Pool, type PoolConnection, type ResultSetHeader } from 'mysql2/promise';
import type { OutboundRequest } from '../sis/write.js';
import { codeOf, Outage, within } from './failure.js';
import type { TlsOptions } from './tls.js';

const CONNECT_TIMEOUT_MS = 3000;
const QUERY_TIMEOUT_MS = 8000;

/** Shorter than a query's timeout: when one connection turns out to be dead, its idle neighbours are gone already. */
const IDLE_MS = 6000;

/** Longer texts are fetched one at a time, so that a batch's size is bounded. */
const INLINE_BYTES = 8 * 1024;

/** How much is kept of a message that is too large. */
const KEPT_CHARACTERS = 16 * 1024;

const STATEMENT_OVERHEAD = 512;

const DIGEST = "LEFT(SHA2(COALESCE(CMINMSGS_CLOB_MSG, ''), 256), 16)";
const NOW_MS = 'UNIX_TIMESTAMP(NOW(3)) * 1000';

export interface MailboxOptions {
  url: string;
  tls: TlsOptions | undefined;
  inTable: string;
  outTable: string;
}

export interface RowMark {
  mailboxId: number;
  digest: string;
}

export interface MailboxRow extends RowMark {
  bytes: number;
  /** Null when it is too long to come with the batch. */
  text: string | null;
  /** Both by the mailbox's clock. */
  receivedAt: number | null;
  readAt: number;
}

export interface IdRange {
  first: number;
  last: number;
}

/** Where the mailbox stands at one moment, by its own clock. */
export interface MailboxMoment {
  now: number;
  lastId: number;
}

/** The statement may have run: the connection failed after it was sent. */
export class UncertainWrite extends Outage {}

const PLAIN_REFUSALS: readonly string[] = ['ER_OPTION_PREVENTS_STATEMENT', 'ER_NO_DEFAULT_FOR_FIELD'];

/** Errors in which the server has answered that a statement did not run. */
function wasRefused(error: unknown): boolean {
  const cause = error instanceof Outage ? error.cause : error;
  const state = cause instanceof Error && 'sqlState' in cause ? String(cause.sqlState) : '';

  return /^(2[1235]|4[025])/.test(state) || isAboutOneRow(error) || PLAIN_REFUSALS.includes(codeOf(error) ?? '');
}

/** Errors after which the same statement may succeed for other rows. */
export function isAboutOneRow(error: unknown): boolean {
  return ['ER_LOCK_WAIT_TIMEOUT', 'ER_LOCK_DEADLOCK', 'ER_SIGNAL_EXCEPTION'].includes(codeOf(error) ?? '');
}

export class Mailbox {
  readonly inTable: string;
  readonly outTable: string;
  readonly #pool: Pool;

  constructor({ url, tls, inTable, outTable }: MailboxOptions) {
    this.inTable = `\`${inTable}\``;
    this.outTable = `\`${outTable}\``;
    this.#pool = mysql.createPool({
      uri: url,
      ssl: tls && { ...tls, verifyIdentity: tls.rejectUnauthorized },
      charset: 'utf8mb4',
      connectionLimit: 6,
      maxIdle: 5,
      idleTimeout: IDLE_MS,
      connectTimeout: CONNECT_TIMEOUT_MS,
      supportBigNumbers: true,
      decimalNumbers: true,
      dateStrings: true,
      trace: false,
      flags: ['-LOCAL_FILES'],
    });

    // Strict, so that a text too long for its column is refused and not cut.
    // Backslashes must escape, as the driver assumes.
    this.#pool.pool.on('connection', (connection) => {
      const orDrop = (error: unknown): void => {
        if (error) connection.destroy();
      };
      connection.query("SET autocommit = 1, innodb_lock_wait_timeout = 1, sql_mode = 'STRICT_ALL_TABLES'", orDrop);
      connection.query('SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED', orDrop);
    });
  }

  async #connect(): Promise<PoolConnection> {
    const connecting = this.#pool.getConnection();
    try {
      return await within('mailbox', CONNECT_TIMEOUT_MS + 1000, connecting);
    } catch (error) {
      connecting.then(
        (late) => late.release(),
        () => {},
      );
      throw error;
    }
  }

  /** A connection that failed is destroyed: the pool would hand out a silent one again. */
  async #run<Result>(statement: string, values: unknown[]): Promise<Result> {
    const connection = await this.#connect();
    try {
      const [result] = await within('mailbox', QUERY_TIMEOUT_MS, connection.query(statement, values));
      connection.release();
      return result as Result;
    } catch (error) {
      connection.destroy();
      throw wasRefused(error) || !(error instanceof Outage) ? error : new UncertainWrite('mailbox', error.cause);
    }
  }

  select<Row>(statement: string, ...values: unknown[]): Promise<Row[]> {
    return this.#run(statement, values);
  }

  async #one<Row>(statement: string, ...values: unknown[]): Promise<Row> {
    const [row] = await this.select<Row>(statement, ...values);
    if (!row) throw new Outage('mailbox', 'a row has disappeared');
    return row;
  }

  /** The first and last id above this one. It costs two index look-ups, however large the table is. */
  async idsAbove(id: number): Promise<IdRange | undefined> {
    const { first, last } = await this.#one<{ first: number | null; last: number }>(
      `SELECT MIN(CMINMSGS_ID) AS first, MAX(CMINMSGS_ID) AS last FROM ${this.inTable} WHERE CMINMSGS_ID > ?`,
      id,
    );
    if (first !== null && !Number.isSafeInteger(last)) {
      throw new Outage('mailbox', `the id ${last} is above ${Number.MAX_SAFE_INTEGER}, the highest that we can handle`);
    }
    return first === null ? undefined : { first, last };
  }

  async lastProcessedBelow(id: number): Promise<number> {
    const [row] = await this.select<{ id: number }>(
      `SELECT CMINMSGS_ID AS id FROM ${this.inTable}
       WHERE CMINMSGS_ID < ? AND CMINMSGS_DATE_PROCESSED IS NOT NULL ORDER BY CMINMSGS_ID DESC LIMIT 1`,
      id,
    );
    return row?.id ?? 0;
  }

  /** The nearest ids below this one, highest first. */
  async idsBelow(id: number): Promise<number[]> {
    const statement = `SELECT CMINMSGS_ID AS id FROM ${this.inTable} WHERE CMINMSGS_ID < ? ORDER BY 1 DESC LIMIT 5000`;

    return (await this.select<{ id: number }>(statement, id)).map((row) => row.id);
  }

  countFrom(id: number): Promise<{ total: number; processed: number }> {
    return this.#one(
      `SELECT COUNT(*) AS total, COUNT(CMINMSGS_DATE_PROCESSED) AS processed FROM ${this.inTable} WHERE CMINMSGS_ID >= ?`,
      id,
    );
  }

  moment(): Promise<MailboxMoment> {
    return this.#one(`SELECT ${NOW_MS} AS now, COALESCE(MAX(CMINMSGS_ID), 0) AS lastId FROM ${this.inTable}`);
  }

  #rows(condition: string, ...values: unknown[]): Promise<MailboxRow[]> {
    return this.select(
      `SELECT CMINMSGS_ID AS mailboxId, ${DIGEST} AS digest, COALESCE(LENGTH(CMINMSGS_CLOB_MSG), 0) AS bytes,
              IF(LENGTH(CMINMSGS_CLOB_MSG) > ${INLINE_BYTES}, NULL, COALESCE(CMINMSGS_CLOB_MSG, '')) AS text,
              NULLIF(UNIX_TIMESTAMP(CMINMSGS_DATE_RECEIVED), 0) * 1000 AS receivedAt, ${NOW_MS} AS readAt
       FROM ${this.inTable} WHERE ${condition}`,
      ...values,
    );
  }

  /** The unprocessed rows of a range, in order. Rows up to `rereadThrough` come even if they are processed. */
  read({ first, last }: IdRange, rereadThrough: number, limit: number): Promise<MailboxRow[]> {
    return this.#rows(
      `CMINMSGS_ID BETWEEN ? AND ? AND (CMINMSGS_DATE_PROCESSED IS NULL OR CMINMSGS_ID <= ?)
       ORDER BY CMINMSGS_ID LIMIT ?`,
      first,
      last,
      rereadThrough,
      limit,
    );
  }

  readIds(ids: readonly number[]): Promise<MailboxRow[]> {
    return this.#rows('CMINMSGS_ID IN (?) ORDER BY CMINMSGS_ID', ids);
  }

  async textOf(id: number, onlyTheStart: boolean): Promise<string> {
    const column = onlyTheStart ? `LEFT(CMINMSGS_CLOB_MSG, ${KEPT_CHARACTERS})` : 'CMINMSGS_CLOB_MSG';

    return (
      await this.#one<{ text: string }>(`SELECT ${column} AS text FROM ${this.inTable} WHERE CMINMSGS_ID = ?`, id)
    ).text;
  }

  unprocessedIn({ first, last }: IdRange, limit: number): Promise<RowMark[]> {
    return this.select(
      `SELECT CMINMSGS_ID AS mailboxId, ${DIGEST} AS digest FROM ${this.inTable}
       WHERE CMINMSGS_ID BETWEEN ? AND ? AND CMINMSGS_DATE_PROCESSED IS NULL ORDER BY CMINMSGS_ID LIMIT ?`,
      first,
      last,
      limit,
    );
  }

  /** How many rows wait above this id, counting no further than `most`, and how long the first has waited. */
  async unread(afterId: number, most: number): Promise<{ count: number; oldestMs: number | null }> {
    const waiting = `FROM ${this.inTable} WHERE CMINMSGS_ID > ? AND CMINMSGS_DATE_PROCESSED IS NULL ORDER BY CMINMSGS_ID`;

    return this.#one(
      `SELECT (SELECT COUNT(*) FROM (SELECT 1 ${waiting} LIMIT ?) AS unread) AS count,
              (SELECT TIMESTAMPDIFF(SECOND, CMINMSGS_DATE_RECEIVED, NOW()) * 1000 ${waiting} LIMIT 1) AS oldestMs`,
      afterId,
      most,
      afterId,
    );
  }

  /** The digest keeps us from marking another message that took the same id after a reset. */
  async markProcessed(rows: readonly RowMark[]): Promise<void> {
    await this.#run(
      `UPDATE ${this.inTable} FORCE INDEX (PRIMARY) SET CMINMSGS_DATE_PROCESSED = NOW()
       WHERE CMINMSGS_ID IN (?) AND CMINMSGS_DATE_PROCESSED IS NULL AND CONCAT(CMINMSGS_ID, ':', ${DIGEST}) IN (?)`,
      [rows.map((row) => row.mailboxId), rows.map((row) => `${row.mailboxId}:${row.digest}`)],
    );
  }

  /** Whether one statement can carry this text. Past its limit the server drops the connection, as in an outage. */
  async canCarry(text: string): Promise<boolean> {
    const { limit } = await this.#one<{ limit: number }>('SELECT @@max_allowed_packet AS `limit`');

    return Buffer.byteLength(mysql.escape(text)) + STATEMENT_OVERHEAD <= limit;
  }

  /** Adds rows as the adapter would, and returns the id of the first. */
  async deliver(messages: readonly string[]): Promise<number> {
    const { insertId } = await this.#run<ResultSetHeader>(
      `INSERT INTO ${this.inTable} (CMINMSGS_CLOB_MSG, CMINMSGS_DATE_RECEIVED)
       VALUES ${messages.map(() => '(?, NOW())').join()}`,
      [...messages],
    );
    return insertId;
  }

  async lastRequestId(): Promise<number> {
    return (await this.#one<{ id: number }>(`SELECT COALESCE(MAX(COUTMSGS_ID), 0) AS id FROM ${this.outTable}`)).id;
  }

  /** Throws `UncertainWrite` when the row may have been written. Any other error means that it was not. */
  async sendRequest({ xml, routingId }: OutboundRequest): Promise<void> {
    await this.#run(
      `INSERT INTO ${this.outTable} (COUTMSGS_CLOB_MSG, COUTMSGS_DATE_INSERTED, ROUTINGID) VALUES (?, NOW(), ?)`,
      [xml, routingId],
    );
  }

  requestsAfter(id: number): Promise<{ id: number; xml: string | null }[]> {
    return this.select(
      `SELECT COUTMSGS_ID AS id, COUTMSGS_CLOB_MSG AS xml FROM ${this.outTable}
       WHERE COUTMSGS_ID > ? AND ROUTINGID LIKE 'OSH5%' ORDER BY COUTMSGS_ID LIMIT 1000`,
      id,
    );
  }

  close(): Promise<void> {
    return this.#pool.end();
  }
}
