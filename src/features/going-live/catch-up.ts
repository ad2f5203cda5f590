/** Whether the database is behind the mailbox or the displays, and the start of a catch-up. */
import { PROJECTION } from '../../outputs/projection.js';
import { AlertChanges } from '../../rules/alert-changes.js';
import { hasStarted } from '../../rules/phase.js';
import { MAX_SEQN_LEAD } from '../../rules/request.js';
import { saveAlertChanges } from '../../stores/postgres/alert-changes.js';
import * as log from '../../stores/postgres/change-log.js';
import type { Db } from '../../stores/postgres/connection.js';
import { takeBarrierLock } from '../../stores/postgres/locks.js';
import {
  idsNotWrittenBack,
  lastKnownRows,
  loadMailboxCursor,
  type MailboxCursor,
  saveStartId,
} from '../../stores/postgres/mailbox-cursor.js';
import { nextSeqn } from '../../stores/postgres/requests.js';
import { floorAboveLostVersions, loadSite, publishedFlids, type Site, updateSite } from '../../stores/postgres/site.js';
import type { GoingLiveServices } from './index.js';
import { changePhase } from './phase.js';

const MIN_SEQN_SKIP = 100;

/** One row with other text may have been edited. If most have, this is not the mailbox that the ledger came from. */
export async function disagreesWithLedger(
  { mailbox, postgres }: GoingLiveServices,
  cursor: MailboxCursor,
): Promise<boolean> {
  const known = new Map((await lastKnownRows(postgres.db, cursor)).map(({ mailboxId, digest }) => [mailboxId, digest]));
  const present = await mailbox.digestsOf([...known.keys()]);

  return present.filter(({ mailboxId, digest }) => known.get(mailboxId) !== digest).length > present.length / 2;
}

export function hasMarkedPastHead(
  { mailbox }: GoingLiveServices,
  { head, startId, rereadThrough }: MailboxCursor,
): Promise<boolean> {
  return mailbox.hasMarkedAbove(Math.max(head, (startId ?? 0) - 1, rereadThrough));
}

/** A row is marked only after Redis has shown it. So one that is marked sooner was finished by someone else. */
export async function hasMarkedUnshown(
  { mailbox, postgres }: GoingLiveServices,
  cursor: MailboxCursor,
): Promise<boolean> {
  const seq = await log.firstUndeliveredSeq(postgres.db, PROJECTION);
  const ids = seq === null ? [] : await idsNotWrittenBack(postgres.db, cursor, seq);

  // The rows may have been shown and written back since we began to look.
  const marked = ids.length > 0 ? await mailbox.markedAmong(ids) : [];
  return marked.length > 0 && seq === (await log.firstUndeliveredSeq(postgres.db, PROJECTION));
}

/** For a command that would publish the stored flights as they are. A mailbox that cannot be asked does not count. */
export async function isBehindMailbox(services: GoingLiveServices): Promise<boolean> {
  const { postgres, settings } = services;
  if ((await loadSite(postgres.db)).phase !== 'live') return true;

  return !settings.SHADOW && hasMarkedPastHead(services, await loadMailboxCursor(postgres.db)).catch(() => false);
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
  const published = new Set([...(before.publishedBefore ?? []), ...(await publishedFlids(tx))]);

  if (versionFloor > 0) {
    // Commits since the loss may have reused versions, so they never go out. The swap makes up for them.
    for (const { key } of await log.undeliveredEvents(tx, PROJECTION)) published.add(key);
    await log.withdrawUndelivered(tx, PROJECTION);

    // The adapter may have deleted the lost requests, so one number is left out for each second that was lost.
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

/** A first start takes its place in the mailbox, and either is live or catches up from there. */
export async function beginAt(services: GoingLiveServices, startId: number, isServed: boolean): Promise<void> {
  const { postgres, projection, settings } = services;

  // Versions in Redis mean that another database has published here. A takeover may have noted the same.
  const hasOtherVersions = (await projection.highestVersion()) > 0 || (await loadSite(postgres.db)).versionFloor > 0;
  const versionFloor = hasOtherVersions ? await versionFloorFor(services) : 0;
  const isBlank = !hasOtherVersions && (await projection.peekFlids()).length === 0;

  await postgres.transaction(async (tx) => {
    const now = await takeBarrierLock(tx, true);
    const { before, after } = await changePhase(tx, {
      is: 'first start',
      isServed,
      isShadow: settings.SHADOW,
      isBlank,
    });
    if (hasStarted(before.phase) || !hasStarted(after.phase)) return;

    await saveStartId(tx, startId);
    if (after.phase === 'catching_up') await beginCatchUp(tx, before, versionFloor, now);
  });
  if (isServed)
    services.log.info({ mailboxId: startId }, 'the mailbox has been served before; catching up from this row');
}

export async function fallBehind(services: GoingLiveServices, mustJump: boolean): Promise<void> {
  const { postgres, settings } = services;
  const versionFloor = mustJump ? (await versionFloorFor(services)) + 1 : 0;

  const begin = async (tx: Db): Promise<void> => {
    const now = await takeBarrierLock(tx, true);
    const { before } = await changePhase(tx, { is: 'fell behind' });

    await beginCatchUp(tx, before, versionFloor, now);
  };
  await postgres.transaction(begin, { limitMs: settings.MESSAGE_TIME_LIMIT_MS });
  services.log.warn({ versionsJump: mustJump }, 'the database is behind the mailbox or the displays; catching up');
}
