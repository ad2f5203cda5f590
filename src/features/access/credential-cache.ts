/**
 * A web process's copy of the stored tokens and sessions. Calls are admitted from the copy, so they cost PostgreSQL
 * nothing, and go on while it is away.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { shared } from '../../runtime/loop.js';
import { Outage, within } from '../../stores/failure.js';
import { scaled } from '../../timers.js';
import type { AccessServices } from './index.js';
import type { Stored } from './rules/admission.js';
import { loadCredentials, type StoredCredential } from './stores/sessions.js';
import { words } from './texts.js';

/** A removal reaches every web process within 10 s, even if one reading fails. */
export const REFRESH_MS = scaled(3000);

/** However many unknown credentials come, PostgreSQL is asked no more often than this. */
const SHORTEST_PAUSE_MS = 200;

const LONGEST_WAIT_MS = 2000;

export interface Credential extends Pick<StoredCredential, 'kind' | 'digest' | 'name' | 'grants'> {
  /** By `performance.now()`, so that a session also ends during an outage, whatever this machine's clock does. */
  endsAt: number;
}

export class CredentialCache {
  /** Reads PostgreSQL, starting no sooner than this call. */
  readonly refresh = shared(() => this.#load());
  /** False while the last reading has failed. */
  isReadable = true;
  /** Undefined until the first reading. */
  stored: Stored | undefined;
  hasAccountCalledAdmin = false;

  #byDigest = new Map<string, Credential>();
  #endedSessions = new Set<string>();
  #addresses = new Set<string | null>();
  #fingerprint = '';
  #askedAt = -Infinity;

  constructor(private readonly services: AccessServices) {}

  has(digest: string): boolean {
    return this.#byDigest.has(digest);
  }

  hasEnded(sessionDigest: string): boolean {
    return this.#endedSessions.has(sessionDigest);
  }

  /** Whether some account last signed in from there. */
  isUsualAddress(address: string): boolean {
    return this.#addresses.has(address);
  }

  /** One that the copy lacks may have been made a moment ago, by another process. So we look again. */
  async find(kind: Credential['kind'], digest: string): Promise<Credential | undefined> {
    if (!this.has(digest)) await this.refreshBriefly();
    const found = this.#byDigest.get(digest);

    return found?.kind === kind && found.endsAt > performance.now() ? found : undefined;
  }

  /** It never fails, and does not wait for a PostgreSQL that is away. */
  async refreshBriefly(): Promise<void> {
    if (this.isReadable) await within('postgres', LONGEST_WAIT_MS, this.refresh()).catch(() => {});
  }

  /** A process that has started during an outage cannot tell wrong credentials from right ones. */
  refuseUnlessLoaded(): void {
    if (!this.stored) throw new Outage('postgres', words('the tokens and sessions have not been read yet'));
  }

  async #load(): Promise<void> {
    const { postgres, settings } = this.services;
    const pauseMs = this.#askedAt + SHORTEST_PAUSE_MS - performance.now();
    if (pauseMs > 0) await sleep(pauseMs);
    this.#askedAt = performance.now();

    const loading = loadCredentials(postgres.reserve.db, settings.REQUIRE_TOTP, this.#fingerprint);
    const { fingerprint, found } = await loading.catch((error: unknown) => {
      this.isReadable = false;
      throw error;
    });

    this.isReadable = true;
    this.#fingerprint = fingerprint;
    if (!found) return;

    const { credentials, endedSessions, addresses, hasAccountCalledAdmin } = found;
    const entries = credentials.map(({ leftMs, ...credential }): [string, Credential] => [
      credential.digest,
      { ...credential, endsAt: this.#askedAt + (leftMs ?? Infinity) },
    ]);

    this.#byDigest = new Map(entries);
    this.#endedSessions = new Set(endedSessions);
    this.#addresses = new Set(addresses);
    this.hasAccountCalledAdmin = hasAccountCalledAdmin;
    this.stored = { accounts: addresses.length, tokens: credentials.filter(({ kind }) => kind === 'token').length };
  }
}
