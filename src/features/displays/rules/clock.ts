/** The time at which a flight is looked at. */
import type { AirportZone } from '../../../sis/zone.js';

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;

/** From `first`, and before `end`. */
export interface Period {
  first: number;
  end: number;
}

export const overlapOf = (a: Period, b: Period): Period => ({
  first: Math.max(a.first, b.first),
  end: Math.min(a.end, b.end),
});

/**
 * Rules learn the time only by asking whether an instant has come. So the clock knows for how long all its answers
 * hold, and a flight need not be looked at again until then.
 */
export class Clock {
  readonly answersHold: Period = { first: -Infinity, end: Infinity };

  constructor(
    readonly zone: AirportZone,
    private readonly now: number,
  ) {}

  hasReached(instant: number): boolean {
    const { answersHold } = this;

    if (instant <= this.now) answersHold.first = Math.max(answersHold.first, instant);
    else answersHold.end = Math.min(answersHold.end, instant);
    return instant <= this.now;
  }

  /** The latest of these times of the AODB's. With none it is -Infinity. */
  latestOf(...sisTimes: (string | undefined)[]): number {
    return Math.max(...sisTimes.map((time) => (time ? this.zone.instantOfSisTime(time) : -Infinity)));
  }
}
