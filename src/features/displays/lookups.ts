/** What board rows take from PostgreSQL: names from the reference data, and the site's profile. */

import { sql } from 'drizzle-orm';
import type { Named } from '../../board-client/index.js';
import { NO_PROFILE } from '../../rules/profile.js';
import { withBriefWait } from '../../runtime/brief-wait.js';
import { namesOf } from '../../sis/categories.js';
import { type Db, rowOf, texts } from '../../stores/postgres/connection.js';
import { PROFILE_ID, type ProfileCache } from '../../stores/postgres/profiles.js';
import { loadRecords } from '../../stores/postgres/reference.js';
import { type Lookups, NAMED_CATEGORIES, nameKey } from './rules/row.js';

const CHECK_EVERY_MS = 1000;

export const NO_LOOKUPS: Lookups = { names: new Map(), profile: NO_PROFILE };

async function loadNames(db: Db): Promise<Lookups['names']> {
  const names = new Map<string, Named>();

  for (const category of NAMED_CATEGORIES) {
    for (const [code, fields] of await loadRecords(db, category)) {
      const { en = code, zh = code } = namesOf(category, fields);
      names.set(nameKey(category, code), { code, en, zh });
    }
  }
  return names;
}

/** While PostgreSQL is away, it keeps the last ones. */
export class LookupCache {
  readonly #checkBriefly = withBriefWait(() => this.#check());
  #lookups = NO_LOOKUPS;
  #fingerprint: string | undefined;
  #checkedAt = -Infinity;

  constructor(
    private readonly db: Db,
    private readonly profileCache: ProfileCache,
  ) {}

  /** It is the same object until a name or the profile changes. */
  async latest(): Promise<Lookups> {
    await this.#checkBriefly();
    return this.#lookups;
  }

  async #check(): Promise<void> {
    if (performance.now() - this.#checkedAt < CHECK_EVERY_MS) return;
    this.#checkedAt = performance.now();

    const { ofNames, profileId } = await rowOf<{ ofNames: string; profileId: string | null }>(
      this.db,
      sql`select concat(count(*), ' ', sum(extract(epoch from updated_at))) as "ofNames", ${PROFILE_ID} as "profileId"
          from ref_master where category = any(${texts(NAMED_CATEGORIES)})`,
    );
    const fingerprint = `${ofNames} ${profileId}`;
    if (fingerprint === this.#fingerprint) return;

    this.#lookups = { names: await loadNames(this.db), profile: await this.profileCache.load(this.db, profileId) };
    this.#fingerprint = fingerprint;
  }
}
