/** The adapter's two tables. Reads take no locks and updates go by id, so we do not hold up its inserts. */
import mysql, { type ResultSetHeader } from 'mysql2/promise';
import { encodeStrictly, UTF8 } from '../sis/encoding.js';
import { words } from '../texts/words.js';
import { Outage } from './failure.js';
import { MailboxPool } from './mailbox-pool.js';
import { UnreadRows } from './mailbox-unread.js';
import type { TlsOptions } from './sockets.js';

/** Longer texts are fetched one at a time, so that a batch's size is bounded. */
const INLINE_BYTES = 8 * 1024;

/** How much is kept of a message that is too large. */
const KEPT_CHARACTERS = 16 * 1024;

const STATEMENT_OVERHEAD = 512;

/** A BLOB has no character set, and adapters often keep UTF-8 under the other two. We decode these ourselves. */
const BYTE_CHARSETS: readonly string[] = ['binary', 'latin1', 'ascii'];

const AS_BYTES = `IF(CHARSET(CMINMSGS_CLOB_MSG) IN (${mysql.escape([...BYTE_CHARSETS])}),
  CAST(CMINMSGS_CLOB_MSG AS BINARY), CAST(CONVERT(CMINMSGS_CLOB_MSG USING utf8mb4) AS BINARY))`;

const DIGEST = "LEFT(SHA2(COALESCE(CMINMSGS_CLOB_MSG, ''), 256), 16)";
const IS_MARKED = 'CMINMSGS_DATE_PROCESSED IS NOT NULL';
const NOW_MS = 'UNIX_TIMESTAMP(NOW(3)) * 1000';

/** The columns that we insert. */
export const IN_COLUMNS = 'CMINMSGS_CLOB_MSG, CMINMSGS_DATE_RECEIVED';

interface MailboxOptions {
  url: string;
  tls: TlsOptions | undefined;
  inTable: string;
  outTable: string;
  /** What the bytes of a BLOB, latin1 or ascii column are. */
  encoding: string | undefined;
  connections: number;
}

/** An id alone does not name a row, since a mailbox that is reset gives its ids out again. */
export interface RowIdentity {
  mailboxId: number;
  digest: string;
}

export interface MailboxRow extends RowIdentity {
  bytes: number;
  /** Null when it is too long to come with the batch. */
  raw: Buffer | null;
  /** The column's own. */
  charset: string;
  /** Of `raw`. */
  encoding: string;
  /** All by the mailbox's clock. */
  receivedAt: number | null;
  markedAt: number | null;
  readAt: number;
}

/** Tells cheaply whether the mailbox and the ledger hold the same ids in a range. The ids are counted from its first. */
export interface IdChecksum {
  count: number;
  sum: number;
}

interface RangeSummary extends IdChecksum {
  marked: number;
}

export interface IdRange {
  first: number;
  last: number;
}

/** Where the mailbox stands at one moment, by its own clock. */
export interface MailboxMoment {
  now: number;
  lastId: number;
  /** Such a server may be a replica, so it cannot tell us what has reached the mailbox. */
  isReadOnly: boolean;
  range: RangeSummary;
}

export class Mailbox {
  readonly inTable: string;
  readonly outTable: string;
  readonly unread: UnreadRows = new UnreadRows(this);
  readonly #pool: MailboxPool;
  readonly #encoding: string | undefined;
  #indexHint: string | undefined;

  constructor({ url, tls, inTable, outTable, encoding, connections }: MailboxOptions) {
    this.inTable = `\`${inTable}\``;
    this.outTable = `\`${outTable}\``;
    this.#pool = new MailboxPool(url, tls, connections);
    this.#encoding = encoding;
  }

  run<Result>(statement: string, values: unknown[]): Promise<Result> {
    return this.#pool.run((connection) => connection.query(statement, values));
  }

  select<Row>(statement: string, ...values: unknown[]): Promise<Row[]> {
    return this.run(statement, values);
  }

  async selectOne<Row>(statement: string, ...values: unknown[]): Promise<Row> {
    const [row] = await this.select<Row>(statement, ...values);
    if (!row) throw new Outage('mailbox', words('a row has disappeared'));
    return row;
  }

  /** The first and last id above this one. It costs two index look-ups, however large the table is. */
  async idsAbove(id: number): Promise<IdRange | undefined> {
    const { first, last } = await this.selectOne<{ first: number | null; last: number }>(
      `SELECT MIN(CMINMSGS_ID) AS first, MAX(CMINMSGS_ID) AS last FROM ${this.inTable} WHERE CMINMSGS_ID > ?`,
      id,
    );
    if (first !== null && !Number.isSafeInteger(last)) {
      throw new Outage(
        'mailbox',
        words('the id {0} is above {1}, the highest that we can handle', last, Number.MAX_SAFE_INTEGER),
      );
    }
    return first === null ? undefined : { first, last };
  }

  async lastProcessedBelow(id: number): Promise<number> {
    const [last = 0] = await this.#ids(`CMINMSGS_ID < ? AND ${IS_MARKED} ORDER BY 1 DESC LIMIT 1`, id);

    return last;
  }

  /** The nearest ids below this one, highest first. */
  idsBelow(id: number, limit: number): Promise<number[]> {
    return this.#ids('CMINMSGS_ID < ? ORDER BY 1 DESC LIMIT ?', id, limit);
  }

  async #ids(condition: string, ...values: unknown[]): Promise<number[]> {
    const rows = await this.select<{ id: number }>(
      `SELECT CMINMSGS_ID AS id FROM ${this.inTable} WHERE ${condition}`,
      ...values,
    );

    return rows.map(({ id }) => id);
  }

  idsIn({ first, last }: IdRange): Promise<number[]> {
    return this.#ids('CMINMSGS_ID BETWEEN ? AND ? ORDER BY 1', first, last);
  }

  /** Highest first. The server sifts the texts, so that only likely snapshots are fetched. */
  likelySnapshotsIn({ first, last }: IdRange): Promise<number[]> {
    const isLikely = "CMINMSGS_CLOB_MSG LIKE '%DNLD%' AND CMINMSGS_CLOB_MSG LIKE '%SCHD%'";

    return this.#ids(`CMINMSGS_ID BETWEEN ? AND ? AND ${isLikely} ORDER BY 1 DESC`, first, last);
  }

  async hasMarkedAbove(id: number): Promise<boolean> {
    return (await this.#ids(`CMINMSGS_ID > ? AND ${IS_MARKED} LIMIT 1`, id)).length > 0;
  }

  /** Whether any system has ever marked a row that is still there. */
  isServed(): Promise<boolean> {
    return this.hasMarkedAbove(-1);
  }

  markedAmong(ids: readonly number[]): Promise<number[]> {
    return this.#ids(`CMINMSGS_ID IN (?) AND ${IS_MARKED}`, [...ids, -1]);
  }

  #digests(condition: string, ...values: unknown[]): Promise<RowIdentity[]> {
    const columns = `CMINMSGS_ID AS mailboxId, ${DIGEST} AS digest`;

    return this.select(`SELECT ${columns} FROM ${this.inTable} WHERE ${condition}`, ...values);
  }

  digestsOf(ids: readonly number[]): Promise<RowIdentity[]> {
    return this.#digests('CMINMSGS_ID IN (?)', [...ids, -1]);
  }

  countFrom(id: number): Promise<{ total: number; processed: number }> {
    return this.selectOne(
      `SELECT COUNT(*) AS total, COUNT(CMINMSGS_DATE_PROCESSED) AS processed FROM ${this.inTable} WHERE CMINMSGS_ID >= ?`,
      id,
    );
  }

  /** With a range, it also sums up that range's rows. */
  async moment({ first, last }: IdRange = { first: 1, last: 0 }): Promise<MailboxMoment> {
    const { now, lastId, readOnly, ...range } = await this.selectOne<
      RangeSummary & { now: number; lastId: number; readOnly: number }
    >(
      `SELECT ${NOW_MS} AS now, (SELECT COALESCE(MAX(CMINMSGS_ID), 0) FROM ${this.inTable}) AS lastId,
              @@read_only NOT IN ('0', 'OFF') OR @@innodb_read_only AS readOnly,
              COUNT(*) AS count, COALESCE(SUM(CMINMSGS_ID - ?), 0) AS sum, COUNT(CMINMSGS_DATE_PROCESSED) AS marked
       FROM ${this.inTable} WHERE CMINMSGS_ID BETWEEN ? AND ?`,
      first,
      first,
      last,
    );
    return { now, lastId, isReadOnly: readOnly === 1, range };
  }

  /** Fails unless we can read the messages and, if we are to, mark them. EXPLAIN checks rights without running anything. */
  async probe(marksRows: boolean): Promise<void> {
    if ((await this.moment()).isReadOnly) throw new Outage('mailbox', words('the server is read-only'));

    this.#encodingOf((await this.#column()).charset);
    if (marksRows) await this.select(`EXPLAIN UPDATE ${this.inTable} SET CMINMSGS_DATE_PROCESSED = NOW() WHERE 1 = 0`);
  }

  /** The lesser of the server's limit and our account's. The adapter's connections count against the first too. */
  async connectionLimit(): Promise<number> {
    const { ofServer, ofAccount } = await this.selectOne<{ ofServer: number; ofAccount: number }>(
      'SELECT @@max_connections AS ofServer, @@max_user_connections AS ofAccount',
    );
    return ofAccount > 0 ? Math.min(ofAccount, ofServer) : ofServer;
  }

  /** The message column's character set, and how many bytes one statement may carry. */
  #column(): Promise<{ charset: string; packetBytes: number }> {
    return this.selectOne(
      `SELECT CHARSET(MAX(CMINMSGS_CLOB_MSG)) AS charset, @@max_allowed_packet AS packetBytes
       FROM ${this.inTable} WHERE 1 = 0`,
    );
  }

  /** The encoding in which we get and give the text of a column with this character set. */
  #encodingOf(charset: string): string {
    if (!BYTE_CHARSETS.includes(charset)) return UTF8;
    if (this.#encoding || charset === 'binary') return this.#encoding ?? UTF8;

    throw new Outage(
      'mailbox',
      words(
        'CMINMSGS_CLOB_MSG is a {0} column, which often holds other text. Nothing is read until MAILBOX_ENCODING names what its bytes are, such as utf-8, gbk or latin1',
        charset,
      ),
    );
  }

  async #rows(condition: string, ...values: unknown[]): Promise<MailboxRow[]> {
    const rows = await this.select<Omit<MailboxRow, 'encoding'>>(
      `SELECT CMINMSGS_ID AS mailboxId, ${DIGEST} AS digest, COALESCE(LENGTH(CMINMSGS_CLOB_MSG), 0) AS bytes,
              IF(LENGTH(CMINMSGS_CLOB_MSG) <= ${INLINE_BYTES}, ${AS_BYTES}, NULL) AS raw,
              CHARSET(CMINMSGS_CLOB_MSG) AS charset,
              NULLIF(UNIX_TIMESTAMP(CMINMSGS_DATE_RECEIVED), 0) * 1000 AS receivedAt, ${NOW_MS} AS readAt,
              IF(CMINMSGS_DATE_PROCESSED IS NULL, NULL, COALESCE(UNIX_TIMESTAMP(CMINMSGS_DATE_PROCESSED), 0) * 1000) AS markedAt
       FROM ${this.inTable} WHERE ${condition}`,
      ...values,
    );
    return rows.map((row) => Object.assign(row, { encoding: this.#encodingOf(row.charset) }));
  }

  /** The rows of a range, in order. Below `startId`, only the unmarked ones. */
  read({ first, last }: IdRange, startId: number, limit: number): Promise<MailboxRow[]> {
    return this.#rows(
      `CMINMSGS_ID BETWEEN ? AND ? AND (CMINMSGS_DATE_PROCESSED IS NULL OR CMINMSGS_ID >= ?)
       ORDER BY CMINMSGS_ID LIMIT ?`,
      first,
      last,
      startId,
      limit,
    );
  }

  readIds(ids: readonly number[]): Promise<MailboxRow[]> {
    return this.#rows('CMINMSGS_ID IN (?) ORDER BY CMINMSGS_ID', ids);
  }

  /** For a row whose text did not come with its batch. A conversion in SQL would give NULL past the packet limit. */
  async rawOf({ mailboxId, charset }: MailboxRow, onlyTheStart: boolean): Promise<Buffer> {
    const text = onlyTheStart ? `LEFT(CMINMSGS_CLOB_MSG, ${KEPT_CHARACTERS})` : 'CMINMSGS_CLOB_MSG';
    const column = BYTE_CHARSETS.includes(charset) && charset !== 'binary' ? `CAST(${text} AS BINARY)` : text;

    const { raw } = await this.selectOne<{ raw: Buffer | string | null }>(
      `SELECT ${column} AS raw FROM ${this.inTable} WHERE CMINMSGS_ID = ?`,
      mailboxId,
    );
    return Buffer.isBuffer(raw) ? raw : Buffer.from(raw ?? '');
  }

  /** Whether an open transaction has inserted a row with an id in this range. */
  async hasUncommitted(afterId: number, lastId: number): Promise<boolean> {
    const counting = `SELECT COUNT(*) AS count FROM ${this.inTable} WHERE CMINMSGS_ID > ? AND CMINMSGS_ID <= ?`;

    const [all] = await this.#pool.run<{ count: number }[]>(async (connection) => {
      await connection.query('SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED');
      return connection.query(counting, [afterId, lastId]);
    });
    return all?.count !== (await this.selectOne<{ count: number }>(counting, afterId, lastId)).count;
  }

  unprocessedIn({ first, last }: IdRange, limit: number): Promise<RowIdentity[]> {
    const isUnmarked = 'CMINMSGS_ID BETWEEN ? AND ? AND CMINMSGS_DATE_PROCESSED IS NULL';

    return this.#digests(`${isUnmarked} ORDER BY CMINMSGS_ID LIMIT ?`, first, last, limit);
  }

  /** The nearest rows below this id, highest first. The server reads no more than `limit` rows for it, marked or not. */
  async stretchBelow(id: number, limit: number): Promise<{ ids: number[]; unmarked: RowIdentity[] }> {
    const rows = await this.select<{ mailboxId: number; digest: string | null }>(
      `SELECT CMINMSGS_ID AS mailboxId, IF(CMINMSGS_DATE_PROCESSED IS NULL, ${DIGEST}, NULL) AS digest
       FROM ${this.inTable} WHERE CMINMSGS_ID < ? ORDER BY CMINMSGS_ID DESC LIMIT ?`,
      id,
      limit,
    );
    return {
      ids: rows.map(({ mailboxId }) => mailboxId),
      unmarked: rows.flatMap(({ mailboxId, digest }) => (digest === null ? [] : { mailboxId, digest })),
    };
  }

  /** The index that starts with the id, if there is one. */
  async idIndex(): Promise<string | undefined> {
    const indexes = await this.select<{ Key_name: string }>(
      `SHOW INDEX FROM ${this.inTable} WHERE Seq_in_index = 1 AND UPPER(Column_name) = 'CMINMSGS_ID'`,
    );
    return indexes[0]?.Key_name;
  }

  /**
   * The index is forced, because the server would scan a small table and lock all of it. The digest keeps us from
   * marking another message that took the same id after a reset.
   */
  async markProcessed(rows: readonly RowIdentity[]): Promise<void> {
    this.#indexHint ??= await this.idIndex().then((name) => (name ? `FORCE INDEX (${mysql.escapeId(name)})` : ''));

    try {
      await this.run(
        `UPDATE ${this.inTable} ${this.#indexHint} SET CMINMSGS_DATE_PROCESSED = NOW()
         WHERE CMINMSGS_ID IN (?) AND CMINMSGS_DATE_PROCESSED IS NULL AND CONCAT(CMINMSGS_ID, ':', ${DIGEST}) IN (?)`,
        [rows.map((row) => row.mailboxId), rows.map((row) => `${row.mailboxId}:${row.digest}`)],
      );
    } catch (error) {
      this.#indexHint = undefined;
      throw error;
    }
  }

  /**
   * A text as the message column takes it, or why it cannot. A statement past the server's packet limit would only
   * have its connection dropped, as in an outage.
   */
  async toColumn(text: string): Promise<{ value: string | Buffer } | { obstacle: 'encoding' | 'packet' }> {
    const { charset, packetBytes } = await this.#column();
    const value = BYTE_CHARSETS.includes(charset) ? encodeStrictly(text, this.#encodingOf(charset)) : text;
    if (value === undefined) return { obstacle: 'encoding' };

    return Buffer.byteLength(value) + STATEMENT_OVERHEAD <= packetBytes ? { value } : { obstacle: 'packet' };
  }

  /** Adds rows as the adapter would, and returns the id of the first. They go as parameters, which need no escaping. */
  async deliver(messages: readonly (string | Buffer)[]): Promise<number> {
    const statement = `INSERT INTO ${this.inTable} (${IN_COLUMNS}) VALUES ${messages.map(() => '(?, NOW())').join()}`;

    const { insertId } = await this.#pool.run<ResultSetHeader>((connection) =>
      connection.execute(statement, [...messages]),
    );
    return insertId;
  }

  close(): Promise<void> {
    return this.#pool.close();
  }
}
