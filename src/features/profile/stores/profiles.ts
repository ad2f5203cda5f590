/** Stores a new profile, and reads the texts of the stored ones. */

import { desc, sql } from 'drizzle-orm';
import type { AlertKind } from '../../../rules/alerts.js';
import { profileAfter } from '../../../rules/profile.js';
import { Refusal } from '../../../rules/refusal.js';
import { type Actor, recordAction } from '../../../stores/postgres/actions.js';
import { type Db, texts } from '../../../stores/postgres/connection.js';
import { takeBarrierLockBetweenGroups } from '../../../stores/postgres/locks.js';
import { loadProfile } from '../../../stores/postgres/profiles.js';
import { siteProfile } from '../../../stores/postgres/schema/aodb.js';
import { unmappedField } from '../../../stores/postgres/schema/operations.js';
import { verbatim, type Words } from '../../../texts/words.js';
import { changesOf, isOutdated } from '../rules/changes.js';
import { words } from '../texts.js';
import type { ProfileFile } from './file.js';

const NEW_PATH_ALERTS: readonly AlertKind[] = ['NEW_TAG', 'NEW_TYPE'];

export type ProfileText = Pick<typeof siteProfile.$inferSelect, 'number' | 'text' | 'setAt'>;

/** Without a number, the present one. */
export async function loadProfileText(db: Db, wanted?: number): Promise<ProfileText | undefined> {
  const { number, text, setAt } = siteProfile;
  const [found] = await db
    .select({ number, text, setAt })
    .from(siteProfile)
    .where(wanted === undefined ? undefined : sql`${number} = ${wanted}::bigint`)
    .orderBy(desc(number))
    .limit(1);

  return found;
}

/** If such a path is unknown again one day, it raises its alert again. */
async function forgetUnmapped(tx: Db, isForgotten: (path: string) => boolean): Promise<void> {
  const rows = await tx.select({ path: unmappedField.path }).from(unmappedField);
  const paths = texts(rows.map(({ path }) => path).filter(isForgotten));

  await tx.execute(sql`
    with gone as (delete from unmapped_field where path = any(${paths}))
    update alert_cause set cleared = true where kind = any(${texts(NEW_PATH_ALERTS)}) and subject = any(${paths})`);
}

export interface Saved {
  number: number;
  /** False if the present profile has this very text. */
  isNew: boolean;
  changes: Words[];
  /** Whether flights may now hold values that it does not let in, or lack values that it does. */
  changesReading: boolean;
}

/**
 * It takes the barrier lock, so every group of messages runs wholly before it or wholly after it. With `seen`, it
 * refuses unless that is still the present profile's number.
 */
export async function saveProfile(tx: Db, { text, terms }: ProfileFile, actor: Actor, seen?: number): Promise<Saved> {
  await takeBarrierLockBetweenGroups(tx);

  const before = await loadProfile(tx);
  const isSame = (await loadProfileText(tx))?.text === text;
  if (isSame) return { number: before.number, isNew: false, changes: [], changesReading: false };

  if (seen !== undefined && seen !== before.number) {
    throw new Refusal('CONFLICT', words('profile {0} has been set since you looked', before.number));
  }

  const after = profileAfter(before, terms);
  const { number, changedIn } = after;
  const changes = changesOf(before, after);

  await tx.insert(siteProfile).values({ number, text, terms, changedIn });
  await forgetUnmapped(tx, (path) => isOutdated(path, before, after));
  await recordAction(tx, actor, 'profile', verbatim([words('profile {0}', number), ...changes]));

  return { number, isNew: true, changes, changesReading: Object.values(changedIn).includes(number) };
}
