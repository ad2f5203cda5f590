import { expect, test } from 'vitest';
import { type BoardFlight, boardFlightOf } from '../../../src/features/displays/rules/board-flight.js';
import { chooseRows, ViewFilter } from '../../../src/features/displays/rules/choice.js';
import { Clock } from '../../../src/features/displays/rules/clock.js';
import { patched } from '../../../src/rules/flight.js';
import { NO_PROFILE } from '../../../src/rules/profile.js';
import { Aodb } from '../../../src/sandbox/aodb/aodb.js';
import { readMessage } from '../../../src/sis/message.js';
import { AirportZone } from '../../../src/sis/zone.js';
import { range } from '../../support/sis.js';

const zone = new AirportZone('Asia/Shanghai');
const MIDNIGHT = Date.parse('2060-03-01T00:00:00+08:00');

function workOut(tags: any, now: number) {
  const [scheduledAt, estimatedAt, actualAt] = [tags.SODT, tags.ESTT, tags.ACTT].map(
    (time) => time && zone.isoOfSisTime(time),
  );

  return boardFlightOf(
    { ...tags, scheduledAt, estimatedAt, actualAt, codeshares: [] },
    { names: new Map(), profile: NO_PROFILE },
    [],
    new Clock(zone, now),
  );
}

/** The boards of one day, minute by minute. As in the service, a flight is worked out again only when it has to be. */
async function* boardsOf(aodb: Aodb) {
  const flights = new Map<string, { tags: any; shown?: BoardFlight }>();
  const messages = aodb.nextDay()[Symbol.iterator]();
  let next = messages.next();

  const apply = ({ byFlight, records }: any) => {
    for (const { kind, flid, tags } of [...((byFlight ?? records)?.values() ?? [])].flat()) {
      const known = flights.get(flid);

      if (kind === 'remove') flights.delete(flid);
      if (kind === 'record' && !tags.MAID) flights.set(flid, { tags });
      if (kind === 'patch' && known) flights.set(flid, { tags: patched(known.tags, tags, NO_PROFILE.tags) });
    }
  };

  for (const minute of range(30 * 60)) {
    const now = MIDNIGHT + minute * 60_000;
    for (; !next.done && aodb.minute <= minute; next = messages.next()) apply((await readMessage(next.value)).body);

    for (const flight of flights.values()) {
      if (!flight.shown || now >= flight.shown.holds.end) flight.shown = workOut(flight.tags, now);
      else if (minute % 180 === 0) expect(flight.shown).toEqual(workOut(flight.tags, now));
    }
    yield { now, all: [...flights.values()].map(({ shown }) => shown!).sort((a, b) => a.scheduledAt - b.scheduledAt) };
  }
}

test.for([1, 2, 3])('on bad day %s, no gate ever hides the flight that is boarding there', async (seed) => {
  const aodb = new Aodb({ seed, flights: 300, day: '2060-03-01', hasBadDays: true });
  const [statuses, faults] = [new Set<string>(), new Set<string>()];
  let looks = 0;

  for await (const { now, all } of boardsOf(aodb)) {
    for (const { row } of all) statuses.add(row.status.code);

    for (const { flid, gate, from, until } of aodb.boardings) {
      // The simulator plans a departure even if the day's number of flights leaves it out.
      const isBoarding = zone.instantOfSisTime(from) <= now && now < zone.instantOfSisTime(until);
      if (!isBoarding || !all.some((flight) => flight.flid === flid)) continue;

      const [shown] = chooseRows(all, new ViewFilter({ gate, current: true, limit: 1 }, zone.name)).flights;
      const isRight = shown?.flid === flid && ['boarding', 'last_call'].includes(shown.row.status.code);

      if (!isRight) faults.add(`gate ${gate} shows ${shown?.flid} as ${shown?.row.status.code} while ${flid} boards`);
      looks += 1;
    }
  }

  expect([...faults]).toEqual([]);
  expect(looks).toBeGreaterThan(2000);
  expect([...statuses]).toEqual(expect.arrayContaining(['no_news', 'returned', 'cancelled', 'delayed', 'gate_closed']));
});
