/** The names that board rows take from the reference data. */
import { sql } from 'drizzle-orm';
import type { Named } from '../../board-client/index.js';
import { namesOf } from '../../sis/categories.js';
import { type Db, rowOf, texts } from '../../stores/postgres/connection.js';
import { loadRecords } from '../../stores/postgres/reference.js';
import { withBriefWait } from './brief-wait.js';
import { type BoardNames, NAMED_CATEGORIES, nameKey } from './rules/row.js';

const CHECK_EVERY_MS = 1000;

/** While PostgreSQL is away, it keeps the last ones. */
export class NameCache {
  readonly #checkBriefly = withBriefWait(() => this.#check());
  #names: BoardNames = new Map();
  #fingerprint: string | undefined;
  #checkedAt = -Infinity;

  constructor(private readonly db: Db) {}

  /** It is the same map until a name changes. */
  async latest(): Promise<BoardNames> {
    await this.#checkBriefly();
    return this.#names;
  }

  async #check(): Promise<void> {
    if (performance.now() - this.#checkedAt < CHECK_EVERY_MS) return;
    this.#checkedAt = performance.now();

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
