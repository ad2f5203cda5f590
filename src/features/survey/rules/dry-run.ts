/** The rules, run in order over flights that are kept in memory. */
import { LRUCache } from 'lru-cache';
import { applyMessages } from '../../../rules/apply.js';
import { instructionsByFlight } from '../../../rules/apply-flights.js';
import type { Tombstone } from '../../../rules/archive.js';
import type { Effects, GroupState } from '../../../rules/effects.js';
import { type Flight, isLive } from '../../../rules/flight.js';
import type { Message } from '../../../rules/message.js';
import { WorkingFlights } from '../../../rules/working-flights.js';
import { CATEGORIES } from '../../../sis/categories.js';
import type { Body } from '../../../sis/message.js';
import type { AirportZone } from '../../../sis/zone.js';

/** Past this, the flights that were named longest ago are forgotten, as if they had been archived. */
const MAX_FLIGHTS = 30_000;

const REMOVED: Omit<Tombstone, 'flid'> = {
  version: 0,
  seq: 0,
  removedReason: 'ABSENT',
  operatingDay: null,
  scheduledDay: null,
  vocabulary: new Set(),
  firstProfile: 0,
  digests: null,
  outlasting: null,
  fingerprint: null,
};

export interface RuleSettings extends Pick<GroupState, 'provisionalFlights' | 'holdPercent' | 'profile'> {
  zone: AirportZone;
}

export class DryRun {
  readonly #live = new LRUCache<string, Flight>({ max: MAX_FLIGHTS });
  readonly #removed = new LRUCache<string, true>({ max: MAX_FLIGHTS });
  readonly #state: GroupState;

  constructor({ zone, provisionalFlights, holdPercent, profile }: RuleSettings) {
    this.#state = {
      provisionalFlights,
      holdPercent,
      profile,
      now: 0,
      hold: undefined,
      working: new WorkingFlights([], [], zone),
      laterSteps: new Map(),
      lastSnapshotSeq: 0,
      lastUnheldSnapshotSeq: 0,
      prunedSeq: -1,
      startSeq: 0,
      categories: new Map(
        CATEGORIES.map(({ code }) => [code, { stored: new Map(), lastListSeq: 0, lastNamedBy: new Map() }]),
      ),
      requests: [],
    };
  }

  apply(message: Message): Effects {
    const working = this.#flightsFor(message.body);
    this.#state.working = working;
    const effects = applyMessages([message], this.#state);

    for (const { after } of working.changed()) {
      if (isLive(after)) {
        this.#live.set(after.flid, after);
        this.#removed.delete(after.flid);
      } else {
        this.#live.delete(after.flid);
        this.#removed.set(structuredClone(after.flid), true);
      }
    }
    return effects;
  }

  #flightsFor(body: Body): WorkingFlights {
    const named = [...instructionsByFlight(body).keys()];
    const flights =
      body.is === 'snapshot' ? [...this.#live.values()] : named.flatMap((flid) => this.#live.get(flid) ?? []);
    const tombstones = named.filter((flid) => this.#removed.has(flid)).map((flid) => ({ ...REMOVED, flid }));

    return new WorkingFlights(flights, tombstones, this.#state.working.zone);
  }
}
