/** What this feature runs in the web role. */
import type { Routes } from '../../../http/app.js';
import { Loop } from '../../../runtime/loop.js';
import { CredentialCache, REFRESH_MS } from '../credential-cache.js';
import { guardOfPeople, guardOfPrograms } from '../guard.js';
import { Guessing } from '../guessing.js';
import type { Access, AccessServices } from '../index.js';
import { reportAdmissions } from '../rules/admission.js';
import { Sessions } from '../sessions.js';
import { SignIn } from '../sign-in.js';
import { TokenUses } from '../token-uses.js';
import { accountEndpoints, tokenEndpoints } from './management.js';
import { describeSecurity } from './security.js';
import { sessionEndpoints } from './session.js';
import { signInPages } from './sign-in-page.js';

function logAdmissions({ settings, log, cache }: Access): void {
  for (const { name, detail, fix } of reportAdmissions(settings, cache.stored)) {
    log[fix && !settings.ALLOW_ANONYMOUS ? 'warn' : 'info'](
      `${name.english} ${detail.english}${fix ? `. ${fix.english}` : ''}`,
    );
  }
}

/** The reading comes first, so that removals hold on a PostgreSQL that refuses writes too. */
async function keepCurrent({ postgres, cache, sessions, tokenUses }: Access): Promise<void> {
  await cache.refresh();
  tokenUses.endRemoved((digest) => cache.has(digest));

  await sessions.saveSignOuts();
  await tokenUses.save(postgres.reserve.db);
}

export async function accessRoutes(services: AccessServices): Promise<Routes> {
  const { settings, postgres, log } = services;
  const cache = new CredentialCache(services);
  const guessing = new Guessing(services);
  const sessions = new Sessions(services, cache, guessing);
  const tokenUses = new TokenUses();
  const access: Access = { ...services, cache, sessions, guessing, tokenUses };

  await cache.refreshBriefly();
  logAdmissions(access);
  const keeping = new Loop('the reading of tokens and sessions', log, REFRESH_MS, () => keepCurrent(access));

  return {
    guard: { people: guardOfPeople(access), programs: guardOfPrograms(access), ...describeSecurity(settings) },
    endpoints: [
      ...sessionEndpoints(access, new SignIn(services, cache, sessions, guessing)),
      ...accountEndpoints(access),
      ...tokenEndpoints(access),
    ],
    pages: [{ path: '/admin/sign-in', needs: 'nothing', handler: signInPages(access) }],

    async stop(): Promise<void> {
      await keeping.stop();
      await Promise.allSettled([sessions.saveSignOuts(), tokenUses.save(postgres.reserve.db, 0), guessing.endHour()]);
    },
  };
}
