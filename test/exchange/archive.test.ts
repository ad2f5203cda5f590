import { expect, test } from 'vitest';
import { isFinished, type MasterPlace } from '../../src/rules/archive.js';
import type { Flight } from '../../src/rules/flight.js';
import { AirportZone } from '../../src/sis/zone.js';

const NOW = Date.parse('2060-03-10T12:00:00+08:00');
const DAY = 86_400_000;

function finished(tags: object, more: Partial<Flight> = {}, master: MasterPlace = 'none') {
  const content = { FLID: '1', SODT: '09MAR601300', ...tags };
  const flight = {
    flid: '1',
    version: 1,
    operatingDay: null,
    provisional: false,
    removedReason: null,
    updatedAt: NOW - DAY,
    content,
    ...more,
  };

  return isFinished(flight, master, NOW, DAY, new AirportZone('Asia/Shanghai'));
}

test('each way to be finished has its limit, to the minute', () => {
  expect([finished({ ACTT: '09MAR601200' }), finished({ ACTT: '09MAR601201' })]).toEqual([true, false]);
  expect([finished({ SODT: '07MAR601200' }), finished({ SODT: '07MAR601201' })]).toEqual([true, false]);
  expect([finished({ CNCL: '01MAR600000', SODT: '09MAR601200' }), finished({ CNCL: '01MAR600000' })]).toEqual([
    true,
    false,
  ]);
  expect([
    finished({}, { removedReason: 'FDEL' }),
    finished({}, { removedReason: 'FDEL', updatedAt: NOW - DAY + 1 }),
  ]).toEqual([true, false]);
});

test('a live codeshare stays as long as its master, and one without a master goes by its own times', () => {
  const flown = { MAID: '2', ACTT: '01MAR601200' };

  expect([finished(flown, {}, 'here'), finished({ MAID: '2' }, {}, 'flown')]).toEqual([false, true]);
  expect([finished(flown), finished({ MAID: '2' })]).toEqual([true, false]);
  expect(finished(flown, { removedReason: 'FDEL' }, 'here')).toBe(true);
});
