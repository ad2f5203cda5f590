/** What the simulated AODB says in each measure. */

import { CAROUSELS, COUNTERS, GATES } from '../src/sandbox/aodb/airport.js';
import { Aodb } from '../src/sandbox/aodb/aodb.js';
import { flop, gate, hoursAgo, range, record, snapshot as snapshotOf } from '../test/support/sis.js';

export interface Workload {
  /** Applied before the clock starts. */
  snapshot: string;
  backlog: string[];
}

const aodbOf = (seed: number, flights: number): Aodb => new Aodb({ seed, flights, day: '2060-03-01' });

/** One day has too few messages, so further seeds play the same day over the same flights, with other values. */
function workload(flights: number, count: number, leftOut: RegExp): Workload {
  const [snapshot = ''] = aodbOf(1, flights).nextDay();
  const backlog: string[] = [];

  for (let seed = 1; backlog.length < count; seed += 1) {
    for (const xml of aodbOf(seed, flights).nextDay()) if (!leftOut.test(xml)) backlog.push(xml);
  }
  return { snapshot, backlog: backlog.slice(0, count) };
}

/** Changes of every kind, unscheduled flights, deletions, repeats and broken messages. Snapshots are measured apart. */
export const mixed = (count: number): Workload => workload(2000, count, />DNLD</);

/**
 * Without what would remove one of the five for good, or give it a push and a tractor at every stand of the airport.
 */
export const onFiveFlights = (count: number): Workload => workload(5, count, />(DNLD|FDEL|PSHT|TIPT)</);

/** Flights with few tags, and one small change at a time. */
export const plain = (count: number): Workload => ({
  snapshot: snapshotOf(...range(2000).map((flid) => record(flid))),
  backlog: range(count).map((PAXC) => flop((PAXC % 2000) + 1, { PAXC })),
});

/** The schedule at noon, when many flights have gates, counters and times. */
export function noonSnapshot(flights: number): string {
  const aodb = aodbOf(1, flights);
  const day = aodb.nextDay()[Symbol.iterator]();
  while (aodb.minute < 12 * 60) day.next();

  return aodb.schedule('DNLD');
}

/** 2,000 flights over the next 20 hours, each at a gate and a counter, or at a carousel. */
export function placesSnapshot(): string {
  const route = '<ROUT RTNO="1"><APCD>PEK</APCD></ROUT>';

  const records = range(2000).map((flid) => {
    const [values, turn] = [{ SODT: hoursAgo(-flid / 100), TRML: 'T2' }, Math.floor(flid / 2)];
    const counter = `<CKDT CKNO="1"><CHKC>${COUNTERS[turn % COUNTERS.length]}</CHKC></CKDT>`;
    const carousel = `<CLDT CLNO="1"><BELT>${CAROUSELS[turn % CAROUSELS.length]}</BELT></CLDT>`;

    return flid % 2
      ? record(flid, values, route + gate(GATES[turn % GATES.length]) + counter)
      : record(flid, { ...values, MVIN: 'A' }, route + carousel);
  });
  return snapshotOf(...records);
}

/** Each shows its own number, from 1, and so its mailbox id after the snapshot's. They hit each flight once in 2,000, scattered over the day. */
export function numberedChanges(count: number, flights = 2000): string[] {
  return range(count).map((number) => flop(((number * 733) % flights) + 1, { EXSR: `change ${number}` }));
}
