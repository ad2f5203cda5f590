/** Whether the database is behind the mailbox or the displays, and the start of a catch-up. */
import { PROJECTION } from '../../outputs/projection.js';
import { AlertChanges } from '../../rules/alert-changes.js';
import { MAX_SEQN_LEAD } from '../../rules/request.js';
import type { Services } from '../../runtime/services.js';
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
import { floorAboveLostVersions, loadSite, publishedFlids, updateSite } from '../../stores/postgres/site.js';

const MIN_SEQN_SKIP = 100;

/** One row with other text may have been edited. If most have, this is not the mailbox that the ledger came from. */
export async function disagreesWithLedger({ mailbox, postgres }: Services, cursor: MailboxCursor): Promise<boolean> {
  const known = new Map((await lastKnownRows(postgres.db, cursor)).map(({ mailboxId, digest }) => [mailboxId, digest]));
  const present = await mailbox.digestsOf([...known.keys()]);

  return present.filter(({ mailboxId, digest }) => known.get(mailboxId) !== digest).length > present.length / 2;
}

export function hasMarkedPastHead(
  { mailbox }: Services,
  { head, startId, rereadThrough }: MailboxCursor,
): Promise<boolean> {
  return mailbox.hasMarkedAbove(Math.max(head, (startId ?? 0) - 1, rereadThrough));
}

/** A row is marked only after Redis has shown it. So one that is marked sooner was finished by someone else. */
export async function hasMarkedUnshown({ mailbox, postgres }: Services, cursor: MailboxCursor): Promise<boolean> {
  const seq = await log.firstUndeliveredSeq(postgres.db, PROJECTION);
  const ids = seq === null ? [] : await idsNotWrittenBack(postgres.db, cursor, seq);

  // The rows may have been shown and written back since we began to look.
  const marked = ids.length > 0 ? await mailbox.markedAmong(ids) : [];
  return marked.length > 0 && seq === (await log.firstUndeliveredSeq(postgres.db, PROJECTION));
}

/** For a command that would publish the stored flights as they are. A mailbox that cannot be asked does not count. */
export async function isBehindMailbox(services: Services): Promise<boolean> {
  const { postgres, settings } = services;
  const { isCatchingUp, hasPublished } = await loadSite(postgres.db);
  if (isCatchingUp || !hasPublished) return true;

  return !settings.SHADOW && hasMarkedPastHead(services, await loadMailboxCursor(postgres.db)).catch(() => false);
}

/** Displays may hold versions that this database has never had, so all new ones must be above those. */
export async function versionFloorFor({ mailbox, postgres, projection }: Services): Promise<number> {
  const { head } = await loadMailboxCursor(postgres.db);
  const { total } = await mailbox.countFrom(head + 1);

  return Math.max(await floorAboveLostVersions(postgres.db, total), (await projection.census()).highestVersion);
}

/** From now until the swap, nothing is published. `versionFloor` is 0 unless commits may have been lost. */
export async function beginCatchUp(tx: Db, versionFloor: number): Promise<void> {
  const now = await takeBarrierLock(tx, true);
  const site = await loadSite(tx);
  const published = new Set([...site.publishedBefore, ...(site.hasPublished ? await publishedFlids(tx) : [])]);

  if (versionFloor > 0) {
    // Commits since the loss may have reused versions, so they never go out. The swap makes up for them.
    for (const { key } of await log.undeliveredEvents(tx, PROJECTION)) published.add(key);
    await log.withdrawUndelivered(tx, PROJECTION);

    // The adapter may have deleted the lost requests, so one number is left out for each second that was lost.
    const lostSeconds = Math.ceil(Math.abs(now - ((await loadMailboxCursor(tx)).asOf?.getTime() ?? now)) / 1000);
    await nextSeqn(tx, Math.min(MAX_SEQN_LEAD / 2, MIN_SEQN_SKIP + lostSeconds));
  }

  await updateSite(tx, {
    isCatchingUp: true,
    versionFloor: Math.max(site.versionFloor, versionFloor),
    publishedBefore: [...published],
  });
  await log.endEpoch(tx, PROJECTION);
  await saveAlertChanges(tx, new AlertChanges().clearAll('OTHER_READER'));
}
