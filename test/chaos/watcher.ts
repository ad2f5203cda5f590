import { setTimeout as sleep } from 'node:timers/promises';
import pTimeout from 'p-timeout';
import type { Site } from '../support/site.js';
import type { Day } from './day.js';
import { RIVAL_MARK } from './faults.js';
import type { Feeder } from './feeder.js';

/** Reads `/all/flights` all along, as a display would, and notes each promise that an answer breaks. */
export class Watcher {
  readonly #broken = new Set<string>();
  readonly #highest = new Map<string, number>();
  readonly #watching: Promise<void>;
  #isWatching = true;

  constructor(
    private readonly site: Site,
    private readonly day: Day,
    private readonly feeder: Feeder,
  ) {
    this.#watching = this.#watch();
  }

  get broken() {
    return [...this.#broken].slice(0, 5);
  }

  stop() {
    this.#isWatching = false;
    return this.#watching;
  }

  async #watch() {
    for (; this.#isWatching; await sleep(250)) {
      // Asked first, so that these were complete before the flights are read.
      const writtenBack = await this.#writtenBackMarkers();
      const answer = await this.site.web.http('/all/flights').catch(() => undefined);

      if (answer?.status === 200)
        this.#check(answer.body, Date.parse(answer.headers.get('data-as-of') ?? ''), writtenBack);
    }
  }

  async #writtenBackMarkers(): Promise<Set<number>> {
    const query = 'SELECT CMINMSGS_ID AS id FROM CMINMSGS WHERE CMINMSGS_ID IN (?) AND CMINMSGS_DATE_PROCESSED > ?';
    const asking = this.site.mailbox.query(query, [...this.day.markers.keys()], RIVAL_MARK);
    const rows = await pTimeout(asking, { milliseconds: 500 }).catch(() => []);

    return new Set(rows.map(({ id }: { id: number }) => id));
  }

  #check(flights: any[], asOf: number, writtenBack: Set<number>) {
    for (const { FLID, version } of flights) {
      if (version < (this.#highest.get(FLID) ?? 0))
        this.#broken.add(`flight ${FLID} went back to version ${version} over HTTP`);
      this.#highest.set(FLID, version);
    }

    const marked = flights.filter(({ FLID }) => FLID.startsWith('M'));
    const shown = new Set(marked.flatMap(({ DELY = [] }) => DELY.map(({ CODE }: any) => Number(CODE))));

    for (const id of this.day.markers.keys()) {
      if (shown.has(id)) continue;
      if (writtenBack.has(id)) this.#broken.add(`message ${id} was written back, and was not shown`);
      if ((this.feeder.insertedAt.get(id) ?? Infinity) < asOf)
        this.#broken.add(`as of claimed message ${id}, which was not shown`);
    }
  }
}
