/** Carries committed flights from PostgreSQL to Redis. */
import { randomUUID } from 'node:crypto';
import { type FlightVersion, WorkingFlights } from '../rules/working-flights.js';
import type { Services } from '../runtime/services.js';
import { pagesOf } from '../stores/postgres/connection.js';
import { beginEpoch, currentEpoch, markProjected, unprojected } from '../stores/postgres/due.js';
import { allFlids, loadFamilies } from '../stores/postgres/flights.js';
import { withLease } from '../stores/postgres/leases.js';
import { loadMailboxCursor } from '../stores/postgres/mailbox-cursor.js';
import { loadTombstones } from '../stores/postgres/tombstones.js';

export class Projector {
  #epoch: string | null = null;

  constructor(private readonly services: Services) {}

  /** The last epoch that this process saw. Take it before reading the flights that are to be shown. */
  get epoch(): string | null {
    return this.#epoch;
  }

  /** Shows a commit's flights. It never fails: what it cannot do stays due, and recovery does it. */
  async complete(commitId: number, working: WorkingFlights, epoch: string | null): Promise<void> {
    try {
      const isDone = epoch && (await this.#show(epoch, working)) && (await this.#finish(epoch, [commitId]));
      if (!isDone) await this.catchUp(0);
    } catch (error) {
      this.services.log.debug({ error }, 'the projection of a commit is left to recovery');
    }
  }

  /** Shows the flights of commits that have waited this long, as they are now. Returns how many commits it finished. */
  async catchUp(olderThanMs: number): Promise<number> {
    const { postgres, projection } = this.services;
    const due = await unprojected(postgres.db, olderThanMs);
    if (due.length === 0) return 0;

    const epoch = (await projection.status())?.epoch ?? null;
    this.#epoch = epoch;
    if (!epoch) return 0;

    for await (const page of this.showings([...new Set(due.flatMap(({ flids }) => flids))])) {
      if (!(await projection.show(epoch, page))) return 0;
    }
    const commitIds = due.map(({ commitId }) => commitId);
    return (await this.#finish(epoch, commitIds)) ? due.length : 0;
  }

  /** Undefined unless the hash that we reach is whole, and is the latest that was built. */
  async soundEpoch(): Promise<string | undefined> {
    const epoch = (await this.services.projection.status())?.epoch;

    return epoch && epoch === (await currentEpoch(this.services.postgres.db)) ? epoch : undefined;
  }

  /** False if another process is rebuilding, or Redis was emptied meanwhile. */
  async rebuild(): Promise<boolean> {
    const { postgres, projection } = this.services;
    const rebuilt = await withLease(postgres.db, 'rebuild', async () => {
      // Both come before the flights are read, so those include all that was ever counted as shown.
      const { asOf } = await loadMailboxCursor(postgres.db);
      const epoch = randomUUID();
      await beginEpoch(postgres.db, epoch);

      return projection.rebuild(epoch, () => this.showings(), asOf?.getTime());
    });

    if (rebuilt) await this.catchUp(0);
    return rebuilt ?? false;
  }

  /** What Redis should hold for these flights, or for all, a page at a time. */
  async *showings(flids?: readonly string[]): AsyncGenerator<FlightVersion[]> {
    const { postgres, zone } = this.services;

    for (const page of pagesOf(flids ?? (await allFlids(postgres.db)))) {
      const working = new WorkingFlights(
        await loadFamilies(postgres.db, page),
        await loadTombstones(postgres.db, page),
        zone,
      );
      yield page.map((flid) => working.latest(flid));
    }
  }

  async #show(epoch: string, working: WorkingFlights): Promise<boolean> {
    for (const page of pagesOf(working.changed())) {
      if (
        !(await this.services.projection.show(
          epoch,
          page.map(({ after }) => working.latest(after.flid)),
        ))
      )
        return false;
    }
    return true;
  }

  async #finish(epoch: string, commitIds: readonly number[]): Promise<boolean> {
    const isMarked = await markProjected(this.services.postgres.db, epoch, commitIds);
    if (isMarked) this.services.commitSignal.send();

    return isMarked;
  }
}
