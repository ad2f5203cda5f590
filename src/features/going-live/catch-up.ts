/** Changes of the stored phase, the signs that the database is behind, and the start of a catch-up. */

import { PROJECTION } from '../../outputs/projection.js';
import { AlertChanges } from '../../rules/effects.js';
import { MAX_SEQN_LEAD } from '../../rules/request.js';
import { Mailbox } from '../../stores/mailbox.js';
import { saveAlertChanges } from '../../stores/postgres/alert-changes.js';
import * as log from '../../stores/postgres/change-log.js';
import type { Db } from '../../stores/postgres/connection.js';
import { takeBarrierLock } from '../../stores/postgres/locks.js';
import {
  idsNotWrittenBack,
  lastKnownRows,
  loadMailboxCursor,
  type MailboxCursor,
} from '../../stores/postgres/mailbox-cursor.js';
import { nextSeqn } from '../../stores/postgres/requests.js';
import { loadSite, type Site } from '../../stores/postgres/site.js';
import type { GoingLiveServices, InstalledServices } from './index.js';
import { catchUpFor, type GoingLive, type GoingLiveEvent, next, type Signs } from './rules/transitions.js';
import { floorAboveLostVersions, lockSite, publishedFlids, updateSite } from './stores/site.js';
import { words } from './texts.js';

const MIN_SEQN_SKIP = 100;

/** The subject of the alerts under which a swap waits. */
export const SWAP = 'swap';

/** Only this changes the phase. The site stays locked, so the caller can do what the change calls for. */
export async function changePhase(tx: Db, event: GoingLiveEvent): Promise<{ before: Site; after: GoingLive }> {
  const before = await lockSite(tx);

  // A pause takes this lock too. So no swap follows it, and the legacy system may start as soon as `pause` returns.
  if (event.is === 'caught up') event = { ...event, isPaused: (await loadMailboxCursor(tx)).isPaused };

  const { phase, swapLacks } = next(before, event);
  const alerts = new AlertChanges();
  if (phase !== 'held') alerts.clear('SNAPSHOT_HELD', SWAP);
  if (phase !== 'waiting') alerts.clear('OTHER_READER', SWAP);

  await updateSite(tx, { phase, swapLacks });
  await saveAlertChanges(tx, alerts);
  return { before, after: { phase, swapLacks } };
}

/** One row with other text may have been edited. If most have, this is not the mailbox that the ledger came from. */
export async function disagreesWithLedger(services: GoingLiveServices, cursor: MailboxCursor): Promise<boolean> {
  const { mailbox, postgres } = services;
  const known = new Map((await lastKnownRows(postgres.db, cursor)).map(({ mailboxId, digest }) => [mailboxId, digest]));
  const present = await mailbox.digestsOf([...known.keys()]);

  return present.filter(({ mailboxId, digest }) => known.get(mailboxId) !== digest).length > present.length / 2;
}

function hasMarkedPastHead(mailbox: Mailbox, { head, startId, rereadThrough }: MailboxCursor): Promise<boolean> {
  return mailbox.hasMarkedAbove(Math.max(head, (startId ?? 0) - 1, rereadThrough));
}

/** Whether rows are marked that this database has not finished. */
export async function hasUnfinishedMarks(
  { mailbox, postgres }: GoingLiveServices,
  cursor: MailboxCursor,
  knowsLastShown: boolean,
): Promise<boolean> {
  if (await hasMarkedPastHead(mailbox, cursor)) return true;
  if (knowsLastShown) return false;

  // We mark a row only after Redis has shown it. So one that is marked sooner was finished by someone else.
  const seq = await log.firstUndeliveredSeq(postgres.db, PROJECTION);
  const ids = seq === null ? [] : await idsNotWrittenBack(postgres.db, cursor, seq);

  // The rows may have been shown and written back since we began to look.
  const marked = ids.length > 0 ? await mailbox.markedAmong(ids) : [];
  return marked.length > 0 && seq === (await log.firstUndeliveredSeq(postgres.db, PROJECTION));
}

/** For a command that would publish the stored flights as they are. A mailbox that cannot be asked does not count. */
export async function isBehindMailbox({ mailbox, postgres, settings }: GoingLiveServices): Promise<boolean> {
  if ((await loadSite(postgres.db)).phase !== 'live') return true;

  return !settings.SHADOW && hasMarkedPastHead(mailbox, await loadMailboxCursor(postgres.db)).catch(() => false);
}

/** Displays may hold versions that this database has never had, so all new ones must be above those. */
export async function versionFloorFor({ mailbox, postgres, projection }: GoingLiveServices): Promise<number> {
  const { head } = await loadMailboxCursor(postgres.db);
  const { total } = await mailbox.countFrom(head + 1);

  return Math.max(await floorAboveLostVersions(postgres.db, total), await projection.highestVersion());
}

/**
 * For a site that has just entered `catching_up`, under the barrier lock. From now until the swap, nothing is published.
 * `versionFloor` is 0 unless commits may have been lost.
 */
export async function beginCatchUp(tx: Db, before: Site, versionFloor: number, now: number): Promise<void> {
  const hasPublished = before.phase === 'live' || before.publishedBefore !== null;
  const published = new Set(before.publishedBefore);
  if (hasPublished) for (const flid of await publishedFlids(tx)) published.add(flid);

  if (versionFloor > 0) {
    // Commits since the loss may have reused versions, so they never go out. The swap makes up for them.
    for (const { key } of await log.undeliveredEvents(tx, PROJECTION)) published.add(key);
    await log.withdrawUndelivered(tx, PROJECTION);

    // Lost requests have used `SEQN`s, and `COUTMSGS` may no longer show which. So we skip one for each lost second.
    const lostSeconds = Math.ceil(Math.abs(now - ((await loadMailboxCursor(tx)).asOf?.getTime() ?? now)) / 1000);
    await nextSeqn(tx, Math.min(MAX_SEQN_LEAD / 2, MIN_SEQN_SKIP + lostSeconds));
  }

  await updateSite(tx, {
    versionFloor: Math.max(before.versionFloor, versionFloor),
    publishedBefore: hasPublished ? [...published] : null,
  });
  await log.endEpoch(tx, PROJECTION);
  await saveAlertChanges(tx, new AlertChanges().clearAll('OTHER_READER'));
}

/** The mailbox gives us the flights again, but nothing gives back what people did. As of says when that was last stored. */
async function reportGoingBack(tx: Db, { zone, installed }: InstalledServices, isCertain: boolean): Promise<void> {
  const { asOf } = await loadMailboxCursor(tx);
  const localTime = asOf && zone.isoOfInstant(asOf.getTime()).slice(0, 19).replace('T', ' ');
  const time = localTime ? words('about {0}', localTime) : words('the time of the backup');
  const kinds = [...installed.stored, words('replays, dismissals, decisions on a hold, a pause, and Actions')];

  const loss = words('these are as they were at {0}: {1}', time, kinds);
  const detail = isCertain ? loss : words('unless another system has read the mailbox meanwhile, {0}', loss);

  await saveAlertChanges(tx, new AlertChanges().raise('DATABASE_WENT_BACK', '', detail));
}

export async function fallBehind(services: InstalledServices, signs: Signs): Promise<void> {
  const { postgres, settings } = services;
  const mustJump = catchUpFor(signs) === 'catch up with higher versions';
  const versionFloor = mustJump ? (await versionFloorFor(services)) + 1 : 0;

  const begin = async (tx: Db): Promise<void> => {
    const now = await takeBarrierLock(tx, true);
    const { before } = await changePhase(tx, { is: 'fell behind' });

    await beginCatchUp(tx, before, versionFloor, now);

    // Where the hash is the legacy system's, the marks are its own too.
    if (signs.hasLostCommits || (mustJump && !signs.isForeign))
      await reportGoingBack(tx, services, signs.hasLostCommits);
  };
  await postgres.transaction(begin, { limitMs: settings.MESSAGE_TIME_LIMIT_MS });
  services.log.warn({ versionsJump: mustJump }, 'the database is behind the mailbox or the displays; catching up');
}
