/** The names that board rows take from the reference data. While PostgreSQL is away, the last ones stand. */
import { sql } from 'drizzle-orm';
import pTimeout from 'p-timeout';
import type { Named } from '../../board-client/index.js';
import { namesOf } from '../../sis/categories.js';
import { type Db, rowOf, texts } from '../../stores/postgres/connection.js';
import { loadRecords } from '../../stores/postgres/reference.js';
import { type BoardNames, NAMED_CATEGORIES, nameKey } from './rules/row.js';

const CHECK_EVERY_MS = 1000;

/** Callers wait no longer than this for one check, since boards must work without PostgreSQL. */
const PATIENCE_MS = 700;

export class NameCache {
  #names: BoardNames = new Map();
  #fingerprint: string | undefined;
  #checking: Promise<void> = Promise.resolve();
  #nextCheckAt = 0;

  constructor(private readonly db: Db) {}

  /** It is the same map until a name changes. */
  async latest(): Promise<BoardNames> {
    if (performance.now() >= this.#nextCheckAt) {
      this.#nextCheckAt = Infinity;

      const check = this.#check()
        .catch(() => {})
        .finally(() => (this.#nextCheckAt = performance.now() + CHECK_EVERY_MS));
      this.#checking = pTimeout(check, { milliseconds: PATIENCE_MS, message: false });
    }
    await this.#checking;
    return this.#names;
  }

  async #check(): Promise<void> {
    const { fingerprint } = await rowOf<{ fingerprint: string }>(
      this.db,
      sql`select concat(count(*), ' ', sum(extract(epoch from updated_at))) as fingerprint
          from ref_master where category = any(${texts(NAMED_CATEGORIES)})`,
    );
    if (fingerprint === this.#fingerprint) return;

    const names = new Map<string, Named>();
    for (const category of NAMED_CATEGORIES) {
      for (const [code, fields] of await loadRecords(this.db, category)) {
        const { en = code, zh = code } = namesOf(category, fields);
        names.set(nameKey(category, code), { code, en, zh });
      }
    }
    this.#names = names;
    this.#fingerprint = fingerprint;
  }
}
