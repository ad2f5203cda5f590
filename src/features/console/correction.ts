/** What must be known before an operator's correction is sent. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type Flight, masterOf } from '../../rules/flight.js';
import { flightLane } from '../../rules/lanes.js';
import { WorkingFlights } from '../../rules/working-flights.js';
import { databaseNow } from '../../stores/postgres/connection.js';
import { loadFlights } from '../../stores/postgres/flights.js';
import { busyLanes } from '../../stores/postgres/ledger.js';
import { loadFigures } from '../../stores/postgres/pipeline-figures.js';
import type { ConsoleServices } from './index.js';
import { type Standing, standingOf } from './rules/standing.js';

const PATIENCE_MS = 3000;
const LOOK_EVERY_MS = 50;

/** Whether the flight has all that is in the mailbox now, or gets it within a moment. */
export async function isUpToDate({ mailbox, postgres: { db } }: ConsoleServices, flid: string): Promise<boolean> {
  const { lastId } = await mailbox.moment();

  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await sleep(LOOK_EVERY_MS)) {
    const { head } = await loadFigures(db, []);
    if (head >= lastId && (await busyLanes(db, [flightLane(flid)])).size === 0) return true;
  }
  return false;
}

/** Whether a flight would be on the boards, if it were like this. */
export async function standingIf({ postgres: { db }, zone }: ConsoleServices, flight: Flight): Promise<Standing> {
  const masters = await loadFlights(db, [masterOf(flight) ?? []].flat());

  return standingOf(flight, new WorkingFlights([...masters, flight], [], zone), undefined, await databaseNow(db));
}
