/** Renews all the leases that a process keeps for as long as it runs, in one statement. */
import type { Logger } from 'pino';
import { Postgres } from '../stores/postgres/connection.js';
import { LEASE_MS, Lease, renewLeases } from '../stores/postgres/leases.js';
import { Loop, type Stoppable } from './loop.js';

export class Heartbeat {
  /** Each with what to call when it has been taken. */
  readonly #leases = new Map<Lease, () => void>();
  #loop: Loop | undefined;
  #renewing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly postgres: Postgres,
    private readonly log: Logger,
  ) {}

  /** Stands by for the lease, and keeps it once it has it. Stopping gives it up. */
  keep(lease: Lease, onTaken: () => void = () => {}): Stoppable {
    this.#leases.set(lease, onTaken);
    this.#loop ??= new Loop('the renewal of leases', this.log, LEASE_MS / 5, () => this.#renew());
    this.#loop.wake();

    return {
      stop: async () => {
        this.#leases.delete(lease);
        if (this.#leases.size === 0) await this.#end();

        // A renewal that is under way would take the lease back.
        await this.#renewing;
        if (!lease.isShared) await lease.release(this.postgres.reserve.db);
      },
    };
  }

  async #end(): Promise<void> {
    const loop = this.#loop;
    this.#loop = undefined;
    await loop?.stop();
  }

  async #renew(): Promise<void> {
    const { isServing, reserve } = this.postgres;
    const leases = [...this.#leases.keys()].filter((lease) => isServing || lease.isShared);
    const renewing = renewLeases(reserve.db, leases, (taken) => this.#leases.get(taken)?.());

    this.#renewing = renewing.catch(() => {});
    await renewing;
  }
}
