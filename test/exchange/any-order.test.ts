import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Happening, Model, tagsOf, tagsOfAll } from '../support/model.js';
import { commonPart, DIALECT_PROFILE, NARROW_PROFILE } from '../support/profile.js';
import { Rules } from '../support/rules.js';
import { type Chapter, INGREDIENTS, storiesWith } from '../support/stories.js';

const everyFlight = () => true;

/** The model gets `0000` wherever the product got `2400`. */
const plainly = (value: unknown) => JSON.parse(JSON.stringify(value).replace(/01(MAR\d\d)2400/g, '02$10000'));

async function expectAsInOrder(chapters: Chapter[], provisionalFlights: boolean, hasProfile: boolean) {
  const rules = new Rules({ provisionalFlights });
  const story: Happening[] = [];
  if (hasProfile) await rules.setProfile(DIALECT_PROFILE);

  for (const [number, { messages, order }] of chapters.entries()) {
    if (number > 0) rules.archive();
    story.push(everyFlight, ...messages.map(({ plain }) => plain));

    for (const at of order) await rules.at(100 * number + at + 1, messages[at].xml);
  }

  const model = await Model.after(story, { provisionalFlights, tableAt: () => rules.group.profile.tags });
  const gates = [...rules.group.categories.get('GLST')!.stored].map(([code, fields]) => [`GLST ${code}`, fields]);
  const history = [...rules.history].map(([id, document]) => {
    const { codeshares: _, ...tags } = tagsOf(document);
    return [id.replace(/-\d\d-\d\d/, ''), tags];
  });

  expect(plainly(tagsOfAll(rules.published()))).toEqual(model.published());
  expect(plainly(Object.fromEntries(history))).toEqual(Object.fromEntries(model.history));
  expect(Object.fromEntries(gates)).toEqual(Object.fromEntries(model.reference));
}

test.for(INGREDIENTS)('with %s, flights, history and reference data end as the model says', async (ingredient) => {
  const isProvisional = ingredient === 'provisional flights';
  const hasProfile = ingredient === 'declared tags';
  const property = fc.asyncProperty(storiesWith(ingredient), (story) =>
    expectAsInOrder(story, isProvisional, hasProfile),
  );

  await fc.assert(property, { seed: 3, numRuns: 150 });
});

test('with all of those at once, too', async () => {
  await fc.assert(
    fc.asyncProperty(storiesWith(...INGREDIENTS), fc.boolean(), (story, isProvisional) =>
      expectAsInOrder(story, isProvisional, true),
    ),
    {
      seed: 4,
      numRuns: 300,
    },
  );
});

test('a change of profile in the midst of it disturbs none of the tags that it leaves alone', async () => {
  const property = fc.asyncProperty(storiesWith('declared tags'), fc.array(fc.nat(25)), async ([chapter], changes) => {
    const rules = new Rules();
    await rules.setProfile(DIALECT_PROFILE);
    const { tags } = rules.group.profile;

    for (const [turn, at] of chapter.order.entries()) {
      if (changes.includes(turn))
        await rules.setProfile(rules.group.profile.number % 2 ? NARROW_PROFILE : DIALECT_PROFILE);
      await rules.at(at + 1, chapter.messages[at].xml);
    }

    const model = await Model.after(
      chapter.messages.map(({ plain }) => plain),
      { tableAt: () => tags },
    );
    expect(commonPart(tagsOfAll(rules.published()))).toEqual(commonPart(model.published()));
  });

  await fc.assert(property, { seed: 5, numRuns: 150 });
});

test('in order, every outcome is as the model says, and a version names one document', async () => {
  const property = fc.asyncProperty(storiesWith('short snapshots'), async ([{ messages }]) => {
    const [rules, model] = [new Rules(), await Model.after(messages.map(({ plain }) => plain))];
    const seen = new Map<string, string>();

    for (const [at, { xml }] of messages.entries()) {
      expect((await rules.run(xml)).state).toBe(model.states[at]);

      for (const flight of Object.values(rules.published())) {
        const [key, text] = [`${flight.FLID} ${flight.version}`, JSON.stringify(flight)];
        expect(seen.get(key) ?? text).toBe(text);
        seen.set(key, text);
      }
    }
  });

  await fc.assert(property, { seed: 2, numRuns: 200 });
});
