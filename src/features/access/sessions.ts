/**
 * Session cookies. An account's is a random key, whose digest is in PostgreSQL. One that `ADMIN_PASSWORD` began must do
 * without PostgreSQL, so it carries its own end, and is signed with that password.
 */

import { parseCookie } from 'cookie';
import { sign, unsign } from 'cookie-signature';
import type { CookieOptions, Request, Response } from 'express';
import { LRUCache } from 'lru-cache';
import type { Settings } from '../../config.js';
import { prefixFor } from '../../http/prefix.js';
import type { Grant } from '../../rules/needs.js';
import { addressOf } from './actors.js';
import type { CredentialCache } from './credential-cache.js';
import type { Guessing } from './guessing.js';
import type { AccessServices } from './index.js';
import { digestOf, keyFrom, newSessionKey } from './secrets.js';
import { saveEndedSessions } from './stores/sessions.js';

/** Browsers share cookies between ports, and a shadow may run on the same host as the live site. */
export const cookieNameOf = ({ NAMESPACE }: Settings): string => `${NAMESPACE}msgexchange_session`;

/** A signed cookie ends by the web's clocks, and the record of its sign-out by PostgreSQL's. */
const CLOCK_SLACK_MS = 24 * 3_600_000;

export interface Session {
  digest: string;
  name: string;
  grants: Grant[];
  isAccount: boolean;
}

/** With no age of its own, the cookie also goes when the browser is closed. */
function cookieOptions(response: Response): CookieOptions {
  const { req: request } = response;
  const secure = request.secure || request.get('origin')?.startsWith('https:');

  return { httpOnly: true, sameSite: 'lax', secure, path: `${prefixFor(response)}/admin` };
}

export class Sessions {
  /** Sign-outs that this process has seen or heard of, and whether PostgreSQL has each yet. */
  readonly #signedOut = new LRUCache<string, { isSaved: boolean }>({ max: 10_000 });
  readonly #provenAdminKeys = new LRUCache<string, true>({ max: 1000 });
  #derivedKey: Promise<string> | undefined;

  constructor(
    private readonly services: AccessServices,
    private readonly cache: CredentialCache,
    private readonly guessing: Guessing,
  ) {
    // While PostgreSQL is away, this is how the other web processes learn of a sign-out.
    services.signals.listen('signed-out', (digest) => {
      if (/^[0-9a-f]{64}$/.test(digest) && !this.#signedOut.has(digest))
        this.#signedOut.set(digest, { isSaved: false });
    });
  }

  cookieIn(request: Request): string | undefined {
    return parseCookie(request.get('cookie') ?? '')[cookieNameOf(this.services.settings)];
  }

  async find(request: Request): Promise<Session | undefined> {
    const key = this.cookieIn(request);
    if (!key) return undefined;

    const digest = digestOf(key);
    if (this.#signedOut.has(digest) || this.cache.hasEnded(digest)) return undefined;

    if (key.includes('.')) {
      const isAdmin = await this.#isAdminKey(key, addressOf(request));
      return isAdmin ? { digest, name: 'ADMIN_PASSWORD', grants: ['admin'], isAccount: false } : undefined;
    }
    const found = await this.cache.find('session', digest);
    return found && { ...found, isAccount: true };
  }

  async newAdminKey(): Promise<string> {
    return sign(`${Date.now() + this.services.settings.SESSION_MS}-${newSessionKey()}`, await this.#signingKey());
  }

  setCookie(response: Response, key: string): void {
    response.cookie(cookieNameOf(this.services.settings), key, cookieOptions(response));
  }

  clearCookie(response: Response): void {
    response.clearCookie(cookieNameOf(this.services.settings), cookieOptions(response));
  }

  /** It holds here at once. `saveSignOuts` stores it. */
  signOut({ digest }: Session): void {
    this.#signedOut.set(digest, { isSaved: false });
    this.services.signals.publish('signed-out', digest).catch(() => {});
  }

  async saveSignOuts(): Promise<void> {
    const { postgres, settings } = this.services;
    const unsaved = [...this.#signedOut].filter(([, { isSaved }]) => !isSaved);
    if (unsaved.length === 0) return;

    await saveEndedSessions(
      postgres.reserve.db,
      unsaved.map(([digest]) => digest),
      settings.SESSION_MS + CLOCK_SLACK_MS,
    );
    for (const [, signOut] of unsaved) signOut.isSaved = true;
  }

  /** A sign-out is remembered by `SESSION_MS`, so a cookie that was made under another length must not count. */
  #signingKey(): Promise<string> {
    const { NAMESPACE, SESSION_MS, ADMIN_PASSWORD = '' } = this.services.settings;

    return (this.#derivedKey ??= keyFrom(ADMIN_PASSWORD, `session ${NAMESPACE} ${SESSION_MS}`));
  }

  /** Anyone can sign a cookie with a guessed password, so one that we have not seen before is a try at that password. */
  async #isAdminKey(key: string, address: string): Promise<boolean> {
    const hasTimeLeft = Date.now() < Number.parseInt(key);
    if (!this.services.settings.ADMIN_PASSWORD || !hasTimeLeft) return false;
    if (this.#provenAdminKeys.get(key)) return true;

    const isSigned = unsign(key, await this.#signingKey()) !== false;
    if (!(await this.guessing.tryAdminHeader(address, key, isSigned))) return false;

    this.#provenAdminKeys.set(key, true);
    return true;
  }
}
