import { strict as assert } from 'node:assert';
import mysql from 'mysql2/promise';
import { eventually } from '../eventually.js';

/** A site's mailbox, as the adapter uses it. */
export class SiteMailbox {
  readonly pool: mysql.Pool;

  constructor(uri: string) {
    this.pool = mysql.createPool({ uri, charset: 'utf8mb4' });
  }

  async query(query: string, ...values: unknown[]): Promise<any> {
    return (await this.pool.query(query, values))[0];
  }

  /** Adds rows as the adapter would, and returns the last one's id. */
  async insert(...messages: (string | string[])[]): Promise<number> {
    const all = messages.flat();

    for (let from = 0; from < all.length; from += 500) {
      const page = all.slice(from, from + 500);
      await this.query(
        `INSERT INTO CMINMSGS (CMINMSGS_CLOB_MSG, CMINMSGS_DATE_RECEIVED) VALUES ${page.map(() => '(?, NOW())').join()}`,
        ...page,
      );
    }
    return (await this.query('SELECT MAX(CMINMSGS_ID) AS id FROM CMINMSGS'))[0].id;
  }

  /** Adds rows that another reader has marked before we could see them. */
  async insertMarked(...messages: string[]) {
    const columns = 'CMINMSGS_CLOB_MSG, CMINMSGS_DATE_RECEIVED, CMINMSGS_DATE_PROCESSED';

    await this.query(
      `INSERT INTO CMINMSGS (${columns}) VALUES ${messages.map(() => '(?, NOW(), NOW())').join()}`,
      ...messages,
    );
  }

  async requests(): Promise<string[]> {
    const rows = await this.query('SELECT COUTMSGS_CLOB_MSG AS xml FROM COUTMSGS ORDER BY COUTMSGS_ID');

    return rows.map(({ xml }: { xml: string }) => xml);
  }

  async insertAt(id: number, xml: string) {
    await this.query(
      'INSERT INTO CMINMSGS (CMINMSGS_ID, CMINMSGS_CLOB_MSG, CMINMSGS_DATE_RECEIVED) VALUES (?, ?, NOW())',
      id,
      xml,
    );
  }

  async unprocessed(): Promise<number[]> {
    const rows = await this.query(
      'SELECT CMINMSGS_ID AS id FROM CMINMSGS WHERE CMINMSGS_DATE_PROCESSED IS NULL ORDER BY 1 LIMIT 20',
    );
    return rows.map((row: { id: number }) => row.id);
  }

  settle(limitMs = 60_000) {
    return eventually(async () => assert.deepEqual(await this.unprocessed(), [], 'rows are unprocessed'), limitMs);
  }
}
