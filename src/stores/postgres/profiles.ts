/** Reads the site's profile. Every one that it has had is kept, and the last is the present one. */
import { desc, eq, type SQL, sql } from 'drizzle-orm';
import { NO_PROFILE, type Profile, profileOf } from '../../rules/profile.js';
import { type Db, rowOf } from './connection.js';
import { siteProfile } from './schema/aodb.js';

/** Null on a site that has never had a profile. */
export const PROFILE_ID: SQL = sql`(select id from site_profile order by number desc limit 1)`;

async function loadLast(db: Db, condition: SQL | undefined): Promise<Profile> {
  const { number, terms, changedIn } = siteProfile;
  const [stored] = await db
    .select({ number, terms, changedIn })
    .from(siteProfile)
    .where(condition)
    .orderBy(desc(number))
    .limit(1);

  return stored ? profileOf(stored) : NO_PROFILE;
}

export const loadProfile = (db: Db): Promise<Profile> => loadLast(db, undefined);

export const loadEarlierProfile = (db: Db, number: number): Promise<Profile> =>
  loadLast(db, eq(siteProfile.number, number));

/** It goes by a profile's random id, since a restore can give one number to two profiles. */
export class ProfileCache {
  #last: { id: string | null; profile: Profile } = { id: null, profile: NO_PROFILE };

  /** The one that it was last asked for. */
  get last(): Profile {
    return this.#last.profile;
  }

  /** `id` is what `PROFILE_ID` has just given. */
  async load(db: Db, id: string | null): Promise<Profile> {
    if (id === this.#last.id) return this.#last.profile;

    const profile = id === null ? NO_PROFILE : await loadLast(db, eq(siteProfile.id, id));
    this.#last = { id, profile };
    return profile;
  }

  async present(db: Db): Promise<Profile> {
    const { id } = await rowOf<{ id: string | null }>(db, sql`select ${PROFILE_ID} as id`);

    return this.load(db, id);
  }
}
