/** The airport's wall-clock times ⇄ instants. */

import { LRUCache } from 'lru-cache';
import { DateTime } from 'luxon';
import { toLocal } from './time.js';

/** A time that daylight saving repeats is the earlier one. Left to itself, luxon would choose by today's season. */
export function timeIn(zone: string, local: string): DateTime {
  const time = DateTime.fromISO(local, { zone });

  return time.isValid ? (DateTime.min(...time.getPossibleOffsets()) ?? time) : time;
}

/** The airport's time zone. Zone look-ups are slow and flights share their times, so answers are remembered. */
export class AirportZone {
  readonly #known = new LRUCache<string | number, string>({ max: 20_000 });

  constructor(readonly name: string) {}

  /** `14JAN270830` → `2027-01-14T08:30:00+08:00` */
  isoOfSisTime(sisTime: string): string {
    return this.#remembered(sisTime, () => {
      const local = toLocal(sisTime);
      const offset = this.#steadyOffsetOn(local.slice(0, 10));

      return offset ? local + offset : timeIn(this.name, local).toFormat("yyyy-MM-dd'T'HH:mm:ssZZ");
    });
  }

  instantOfSisTime(sisTime: string): number {
    return Date.parse(this.isoOfSisTime(sisTime));
  }

  /** Milliseconds since 1970 → `2027-01-14T06:15:02.120+08:00` */
  isoOfInstant(instant: number): string {
    return this.#remembered(instant, () =>
      DateTime.fromMillis(instant, { zone: this.name }).toFormat("yyyy-MM-dd'T'HH:mm:ss.SSSZZ"),
    );
  }

  /** Milliseconds since 1970 → `2027-01-14T06:15:02` */
  localOfInstant(instant: number): string {
    return this.isoOfInstant(instant).slice(0, 19);
  }

  /** `2027-01-14` → `+08:00`, or empty if the clocks change around that day. */
  #steadyOffsetOn(day: string): string {
    return this.#remembered(day, () => {
      const noon = DateTime.fromISO(`${day}T12:00`, { zone: this.name });

      return noon.minus({ days: 1 }).offset === noon.plus({ days: 1 }).offset ? noon.toFormat('ZZ') : '';
    });
  }

  #remembered(key: string | number, compute: () => string): string {
    let iso = this.#known.get(key);
    if (iso === undefined) {
      iso = compute();
      this.#known.set(key, iso);
    }
    return iso;
  }
}
