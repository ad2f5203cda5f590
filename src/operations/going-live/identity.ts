/** A database belongs to one namespace and one mode, and a namespace to one database. No address is part of that. */

import pTimeout from 'p-timeout';
import type { Services } from '../../runtime/services.js';
import { isOutage } from '../../stores/failure.js';
import { adoptIdentity, loadSite, type Site } from '../../stores/postgres/site.js';

const PATIENCE_MS = 2000;

export class IdentityConflict extends Error {
  constructor(what: string) {
    super(`${what}. Nothing was changed. If that is on purpose, run: msgexchange takeover`);
  }
}

function checkDatabase({ namespace, isShadow }: Site, { settings }: Services): void {
  if (namespace === null) return;

  if (isShadow !== settings.SHADOW) {
    throw new IdentityConflict(`the database is ${isShadow ? "a shadow's" : 'live'}, but SHADOW is ${settings.SHADOW}`);
  }
  if (namespace !== settings.NAMESPACE) {
    throw new IdentityConflict(
      `the database belongs to the namespace "${namespace}", but NAMESPACE is "${settings.NAMESPACE}"`,
    );
  }
}

function checkOwner(owner: string | null, { id }: Site, { settings }: Services): void {
  if (owner === null || owner === id) return;

  throw new IdentityConflict(
    `in Redis, the namespace "${settings.NAMESPACE}" belongs to the database ${owner}, but DATABASE_URL leads to the database ${id}`,
  );
}

/** Throws `IdentityConflict`, or an outage if a server cannot be asked. It writes nothing. */
export async function checkIdentity(services: Services): Promise<{ site: Site; owner: string | null }> {
  const site = await loadSite(services.postgres.db);
  checkDatabase(site, services);

  const owner = await services.namespaceOwner.get(services.settings.NAMESPACE);
  checkOwner(owner, site, services);
  return { site, owner };
}

/** A server that cannot be asked holds nothing up for long. */
export async function checkIdentityIfPossible(services: Services): Promise<void> {
  const checking = checkIdentity(services).catch((error: unknown) => {
    if (!isOutage(error)) throw error;
  });

  await pTimeout(checking, { milliseconds: PATIENCE_MS, message: false });
}

/** Checks, and then takes whatever has no owner yet: a new database, or a namespace that is new or was flushed. */
export async function claimIdentity(services: Services): Promise<void> {
  const { postgres, namespaceOwner, settings } = services;
  const { site, owner } = await checkIdentity(services);

  if (site.namespace === null) {
    await adoptIdentity(postgres.db, settings.NAMESPACE, settings.SHADOW);
    checkDatabase(await loadSite(postgres.db), services);
  }
  if (owner === null) checkOwner(await namespaceOwner.claim(settings.NAMESPACE, site.id), site, services);
}

/**
 * After a roll-back, the legacy system has written into our hash. A starting process says so at once, or its web role
 * would serve that hash until a poller had looked.
 */
export async function disownIfOverwritten({ projection }: Services): Promise<void> {
  const looking = projection.census().then(({ foreign }) => (foreign.length > 0 ? projection.disown() : undefined));

  await pTimeout(
    looking.catch(() => {}),
    { milliseconds: PATIENCE_MS, message: false },
  );
}
