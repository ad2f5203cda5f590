/** `takeover`: replaces the mailbox's earlier reader, a database's namespace or mode, or a namespace's database. */

import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { ROLES } from '../../rules/status.js';
import { commandActor, print, type Result, say, wholeNumber } from '../../runtime/terminal.js';
import { recordAction } from '../../stores/postgres/actions.js';
import { dropAllClaims } from '../../stores/postgres/archive.js';
import { skipToEnd } from '../../stores/postgres/change-log.js';
import { LEASE_MS, leaseStates } from '../../stores/postgres/leases.js';
import { takeBarrierLock } from '../../stores/postgres/locks.js';
import { loadMailboxCursor, setPaused } from '../../stores/postgres/mailbox-cursor.js';
import { loadSite } from '../../stores/postgres/site.js';
import type { Words } from '../../texts/words.js';
import type { Cli } from '../feature.js';
import { beginCatchUp, changePhase, disagreesWithLedger, versionFloorFor } from './catch-up.js';
import type { GoingLiveServices, InstalledServices } from './index.js';
import { ReaderWatch, type Watched } from './reader-watch.js';
import { updateSite } from './stores/site.js';
import { words } from './texts.js';

interface Options {
  yes?: true;
  watch: number;
}

/** A role's lease outlasts its process, so a shorter watch could take a stopped one for running. */
const SHORTEST_WATCH_SECONDS = Math.ceil(LEASE_MS / 1000) + 1;

const describeSite = (namespace: string | null, isShadow: boolean): Words =>
  namespace === null
    ? words('new')
    : words(isShadow ? 'a shadow in the namespace "{0}"' : 'live in the namespace "{0}"', namespace);

async function planOf({ postgres, namespaceOwner, settings }: GoingLiveServices): Promise<Words> {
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
async function takeOver(services: InstalledServices, plan: Words): Promise<void> {
  const { postgres, projection, namespaceOwner, settings, installed } = services;
  const { NAMESPACE: namespace, SHADOW: isShadow } = settings;
  const site = await loadSite(postgres.db);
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
      const publishing = installed.outputs.filter(({ behind, follows }) => behind && follows !== 'messages');
      const names = publishing.map(({ name }) => name);

      await skipToEnd(tx, names);
      await dropAllClaims(tx);
      await updateSite(tx, { publishedBefore: null });
    }

    await updateSite(tx, { namespace, isShadow, ...(site.isShadow && { lastShadowSeq: base + head }) });
    await setPaused(tx, false);
    await recordAction(tx, commandActor(services.log), 'takeover', plan);
  });

  await namespaceOwner.take(namespace, site.id);
  if (isMoving) await namespaceOwner.release(site.namespace ?? '', site.id);

  // What Redis remembers of the change log was another database's.
  if (hasOtherVersions) await projection.forgetHistory();
}

async function run(services: InstalledServices, { yes, watch }: Options): Promise<Result> {
  const plan = await planOf(services);
  if (!yes) {
    const note = `With --yes, this would ${plan.english}. The next start then swaps our flights in.`;
    return { json: { plan, done: false }, show: () => print(note) };
  }

  const seconds = Math.max(watch, SHORTEST_WATCH_SECONDS);
  say(`Watching the mailbox for ${seconds} s`);
  const readerWatch = await ReaderWatch.begin(services.mailbox);
  await sleep(seconds * 1000);
  const watched = await readerWatch.look();

  await refuseIfUnsafe(services, watched);
  await takeOver(services, plan);
  if (watched.rows === 0) say('No row was waiting meanwhile, so another reader would not have shown itself.');

  return {
    json: { plan, done: true, watchedRows: watched.rows },
    show: () => print(`Done: ${plan.english}. Now start the service.`),
  };
}

export function takeoverCommand(cli: Cli<GoingLiveServices>): Command {
  const command = new Command('takeover')
    .description("take the mailbox over from the system that has served it, with these settings' NAMESPACE and SHADOW")
    .option('--yes', 'do it; without this, only say what would be done')
    .option('--watch <seconds>', 'how long to look out for another reader of the mailbox', wholeNumber, 10);

  return cli.task<Options>(command, run);
}
