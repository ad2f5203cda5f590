/**
 * One wrong setting could publish a rehearsal's flights on the real boards. So a database belongs to one namespace and
 * one mode, and a namespace to one database.
 */

import pTimeout from 'p-timeout';
import type { Examination } from '../../operations/servers.js';
import { isOutage } from '../../stores/failure.js';
import { loadSite, type Site } from '../../stores/postgres/site.js';
import { WordedError, type Words } from '../../texts/words.js';
import type { GoingLiveServices } from './index.js';
import { needsTakeover } from './rules/transitions.js';
import { adoptIdentity } from './stores/site.js';
import { words } from './texts.js';

const PATIENCE_MS = 2000;

export class IdentityConflict extends WordedError {
  constructor(what: Words, remedy = words('If that is on purpose, run: msgexchange takeover')) {
    super(words('{0}. Nothing was changed. {1}', what, remedy));
  }
}

function checkDatabase({ namespace, isShadow }: Site, { settings }: GoingLiveServices): void {
  if (namespace === null) return;

  if (isShadow !== settings.SHADOW) {
    throw new IdentityConflict(
      words(isShadow ? "the database is a shadow's, but SHADOW is false" : 'the database is live, but SHADOW is true'),
    );
  }
  if (namespace !== settings.NAMESPACE) {
    throw new IdentityConflict(
      words('the database belongs to the namespace "{0}", but NAMESPACE is "{1}"', namespace, settings.NAMESPACE),
    );
  }
}

function checkOwner(owner: string | null, { id }: Site, { settings }: GoingLiveServices): void {
  if (owner === null || owner === id) return;

  throw new IdentityConflict(
    words(
      'in Redis, the namespace "{0}" belongs to the database {1}, but DATABASE_URL leads to the database {2}',
      settings.NAMESPACE,
      owner,
      id,
    ),
  );
}

/** Throws `IdentityConflict`, or an outage if a server cannot be asked. It writes nothing. */
export async function checkIdentity(services: GoingLiveServices): Promise<{ site: Site; owner: string | null }> {
  const site = await loadSite(services.postgres.db);
  checkDatabase(site, services);

  const owner = await services.namespaceOwner.get(services.settings.NAMESPACE);
  checkOwner(owner, site, services);
  return { site, owner };
}

/** As `checkIdentity`, for a process that would read the mailbox or publish. */
export async function checkMayRun(services: GoingLiveServices): Promise<{ site: Site; owner: string | null }> {
  const { mailbox, postgres, settings } = services;
  const identity = await checkIdentity(services);
  if (identity.site.phase !== 'new') return identity;

  // The phase is read after the marks, since another process of ours may have gone live and made them meanwhile.
  const isServed = await mailbox.isServed();
  if (needsTakeover((await loadSite(postgres.db)).phase, { isServed, isShadow: settings.SHADOW })) {
    throw new IdentityConflict(
      words('the mailbox has marked rows, so another system has served it and may still be running'),
      words(
        'To replace that system, stop it and run: msgexchange takeover --yes. To run beside it, set SHADOW and NAMESPACE',
      ),
    );
  }
  return identity;
}

/** Lets a check pass if a server is away or slow, so that an outage does not block a start or a command. */
export async function ifServersAnswer(check: Promise<unknown>): Promise<void> {
  const checking = check.catch((error: unknown) => {
    if (!isOutage(error)) throw error;
  });

  await pTimeout(checking, { milliseconds: PATIENCE_MS, message: false });
}

/** Checks, and then takes whatever has no owner yet: a new database, or a namespace that is new or was flushed. */
export async function claimIdentity(services: GoingLiveServices): Promise<void> {
  const { postgres, namespaceOwner, settings } = services;
  const { site, owner } = await checkMayRun(services);

  if (site.namespace === null) {
    await adoptIdentity(postgres.db, settings.NAMESPACE, settings.SHADOW);
    checkDatabase(await loadSite(postgres.db), services);
  }
  if (owner === null) checkOwner(await namespaceOwner.claim(settings.NAMESPACE, site.id), site, services);
}

/** For `doctor`. Whatever else keeps the identity from being checked has a line of its own there. */
export function identityExamination(services: GoingLiveServices): Examination {
  return {
    name: words('identity'),
    fix: words('Correct the settings, or run: msgexchange takeover'),
    async look(): Promise<Words> {
      try {
        await checkMayRun(services);
        return words('the database and the namespace belong together');
      } catch (error) {
        if (error instanceof IdentityConflict) throw error;
        return words('cannot be checked yet');
      }
    },
  };
}
