import { expect, test } from 'vitest';
import { Aodb } from '../../src/sandbox/aodb/aodb.js';
import { CATEGORIES } from '../../src/sis/categories.js';
import { toLocal } from '../../src/sis/time.js';
import { Model } from '../support/model.js';
import { DIALECT_PROFILE, profileFrom } from '../support/profile.js';
import { range } from '../support/sis.js';

const aodbOf = (seed: number) => new Aodb({ seed, flights: 400, day: '2060-02-28' });

test('one seed always gives the same day, and another seed a different one', () => {
  expect([...aodbOf(1).nextDay()]).toEqual([...aodbOf(1).nextDay()]);
  expect([...aodbOf(1).nextDay()]).not.toEqual([...aodbOf(2).nextDay()]);
});

test('a day has a bit of everything, and few broken messages', async () => {
  const day = [...aodbOf(1).nextDay()];
  const { states, flights } = await Model.after(day);

  expect(flights.size).toBe(400);
  expect(new Set(states)).toEqual(new Set(['applied', 'unchanged', 'skipped', 'dead']));
  expect(states.filter((state) => state === 'applied').length / states.length).toBeGreaterThan(0.95);
  for (const part of ['<MAID>', '<GTDT', '<DELY', '<CNCL>', '<FDIV', '<FDEL', '>ADFT<', '已起飞'])
    expect(day.join()).toContain(part);
});

test('its snapshots agree with its changes, day after day', async () => {
  const aodb = aodbOf(3);
  const messages = [1, 2, 3].flatMap(() => [...aodb.nextDay()]);

  expect((await Model.after([...messages, aodb.schedule('DNLD')])).states.at(-1)).toBe('unchanged');
});

test('it has a valid list for every category', async () => {
  const { states } = await Model.after(CATEGORIES.map(({ code }) => aodbOf(1).referenceList(code, 'DNLD')));

  expect(states).toEqual(CATEGORIES.map(() => 'applied'));
});

test('by the clock, the boards have flights that are boarding and many to come, at any hour of any day', async () => {
  const aodb = new Aodb({ seed: 1, flights: 200, day: '2060-02-28', hasNightFlights: true, hasBadDays: true });
  const localAt = (hour: number) =>
    new Date(Date.parse('2060-02-29T00:00:00Z') + hour * 3_600_000).toISOString().slice(0, 19);
  const messages = [...aodb.until(localAt(0))];

  for (const hour of range(12).map((n) => n * 4)) {
    const due = [...aodb.until(localAt(hour))];
    const sentAt = due.map((xml) => /<DTTM>(\d+)/.exec(xml)![1]);
    const coming = [...aodb.schedule('DNLD').matchAll(/<SODT>(\w+)/g)].filter(
      ([, time]) => toLocal(time) > localAt(hour),
    );

    expect(sentAt.filter((time) => time > localAt(hour).replace(/\D/g, ''))).toEqual([]);
    expect([due.some((xml) => xml.includes('<BOTM>')), coming.length > 60], `at hour ${hour}`).toEqual([true, true]);
    messages.push(...due);
  }
  expect((await Model.after([...messages, aodb.schedule('DNLD')])).states.at(-1)).toBe('unchanged');
});

test('in its dialect too, its snapshots agree with its changes', async () => {
  const aodb = new Aodb({ seed: 3, flights: 100, day: '2060-02-28', hasDialect: true });
  const { tags } = profileFrom(DIALECT_PROFILE);
  const day = [...aodb.nextDay()];

  expect((await Model.after([...day, aodb.schedule('DNLD')], { tableAt: () => tags })).states.at(-1)).toBe('unchanged');
  expect([day.join().includes('<EXSC>CX<'), day.join().includes('<CNCL>')]).toEqual([true, false]);
});
