import { expect, test } from 'vitest';
import { Aodb } from '../../src/sandbox/aodb/aodb.js';
import { CATEGORIES } from '../../src/sis/categories.js';
import { Model } from '../support/model.js';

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
