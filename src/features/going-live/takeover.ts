/** Replaces the mailbox's earlier reader, a database's namespace or mode, or a namespace's database, on purpose. */

import type { Output } from '../../outputs/shared/follower.js';
import { ROLES } from '../../rules/status.js';
import { recordAction } from '../../stores/postgres/actions.js';
import { dropAllClaims } from '../../stores/postgres/archive.js';
import { skipToEnd } from '../../stores/postgres/change-log.js';
import { leaseStates } from '../../stores/postgres/leases.js';
import { takeBarrierLock } from '../../stores/postgres/locks.js';
import { loadMailboxCursor, setPaused } from '../../stores/postgres/mailbox-cursor.js';
import { loadSite, type Site, updateSite } from '../../stores/postgres/site.js';
import type { Words } from '../../texts/words.js';
import { beginCatchUp, disagreesWithLedger, versionFloorFor } from './catch-up.js';
import type { GoingLiveServices } from './index.js';
import { changePhase } from './phase.js';
import type { Watched } from './reader-watch.js';
import { words } from './texts.js';

const describeSite = (namespace: string | null, isShadow: boolean): Words =>
  namespace === null
    ? words('new')
    : words(isShadow ? 'a shadow in the namespace "{0}"' : 'live in the namespace "{0}"', namespace);

export async function planOf({ postgres, namespaceOwner, settings }: GoingLiveServices): Promise<Words> {
  const site = await loadSite(postgres.db);
  const owner = (await namespaceOwner.get(settings.NAMESPACE)) ?? site.id;
  const [from, to] = [describeSite(site.namespace, site.isShadow), describeSite(settings.NAMESPACE, settings.SHADOW)];
  const plan =
    from.english === to.english
      ? words('keep the database {0}', to)
      : words('change the database from {0} to {1}', from, to);

  return owner === site.id ? plan : words('{0}, in place of the database {1}', plan, owner);
}

async function refuseIfUnsafe(services: GoingLiveServices, { markedId }: Watched): Promise<void> {
  const { db } = services.postgres;
  const leases = await leaseStates(db);
  const running = ROLES.filter((role) => leases.get(role)?.isHeld);

  if (running.length > 0) throw new Error(`stop the service first: it still runs as ${running.join(', ')}`);
  if (markedId !== undefined && !services.settings.SHADOW) {
    throw new Error(
      `someone else has just marked row ${markedId}. Stop the legacy system, and any other reader, first`,
    );
  }
  if (await disagreesWithLedger(services, await loadMailboxCursor(db))) {
    throw new Error("the mailbox's rows are not those in the ledger: this database has been reading another mailbox");
  }
}

/** The next start catches up, and ends in the swap. */
export async function takeOver(
  services: GoingLiveServices,
  outputs: readonly Output[],
  actor: Words,
  watched: Watched,
): Promise<void> {
  const { postgres, projection, namespaceOwner, settings } = services;
  const { NAMESPACE: namespace, SHADOW: isShadow } = settings;
  await refuseIfUnsafe(services, watched);

  const plan = await planOf(services);
  const site: Site = await loadSite(postgres.db);
  const { base, head } = await loadMailboxCursor(postgres.db);
  const isMoving = site.namespace !== null && site.namespace !== namespace;

  // Whoever published here before may have reached higher versions than ours.
  const isOthers = ((await namespaceOwner.get(namespace)) ?? site.id) !== site.id;
  const hasOtherVersions = isOthers || (isMoving && (await projection.highestVersion()) > 0);
  const versionFloor = hasOtherVersions ? await versionFloorFor(services) : 0;

  await postgres.transaction(async (tx) => {
    const now = await takeBarrierLock(tx, true);
    const { before, after } = await changePhase(tx, { is: 'takeover' });

    if (after.phase === 'catching_up') await beginCatchUp(tx, before, versionFloor, now);
    else await updateSite(tx, { versionFloor: Math.max(before.versionFloor, versionFloor) });

    if (isMoving) {
      // What was meant for the old namespace's topics and index does not go to the new ones.
      const publishing = outputs.filter(({ behind, follows }) => behind && follows !== 'messages');

      await skipToEnd(
        tx,
        publishing.map(({ name }) => name),
      );
      await dropAllClaims(tx);
      await updateSite(tx, { publishedBefore: null });
    }

    await updateSite(tx, { namespace, isShadow, ...(site.isShadow && { lastShadowSeq: base + head }) });
    await setPaused(tx, false);
    await recordAction(tx, actor, 'takeover', plan);
  });

  await namespaceOwner.take(namespace, site.id);
  if (isMoving) await namespaceOwner.release(site.namespace ?? '', site.id);

  // What Redis remembers of the change log was another database's.
  if (hasOtherVersions) await projection.forgetHistory();
}
