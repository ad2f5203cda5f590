import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fingerprintOf } from '../../src/rules/flight.js';
import { Model, tagsOfAll } from '../support/model.js';
import { Rules } from '../support/rules.js';
import { adft, fdel, flop, gate, record, refdata, schd, sis, snapshot } from '../support/sis.js';

const push = (stand: string, time = '') => `<PSHT><PUST>${stand}</PUST><PSTM>${time}</PSTM></PSHT>`;

test('a schedule record clears what it omits, but for CTOT and PSHT, and never moves the operating day', async () => {
  const rules = new Rules();
  await rules.run(
    adft(1, { STND: 5 }),
    flop(1, { CTOT: '01MAR600915' }),
    flop(1, push('5', '01MAR600901')),
    adft(1, { SODT: '02MAR600010' }),
  );

  expect(rules.published()[1]).toMatchObject({
    CTOT: '01MAR600915',
    PSHT: [{ PUST: '5' }],
    operatingDay: '2060-03-01',
    version: 4,
  });
  expect(rules.published()[1].STND).toBeUndefined();

  await rules.run(adft(1, { CTOT: '' }, push('6', '01MAR600902')));
  expect(rules.published()[1].PSHT).toEqual([{ PUST: '6', PSTM: '01MAR600902' }]);
  expect(rules.published()[1].CTOT).toBeUndefined();
});

test('an item without its time removes its key, and identity is never cleared', async () => {
  const rules = new Rules();
  await rules.run(adft(1, {}, push('5', '01MAR600901') + push('6', '01MAR600902')), flop(1, `${push('5')}<FLNO/>`));

  expect(rules.published()[1]).toMatchObject({ FLNO: 'CA1', PSHT: [{ PUST: '6' }] });
});

test('a message with several FLOPs makes one version of each flight, and passes over unknown ones', async () => {
  const rules = new Rules();
  const part = (flid: number, inner: string) => `<FLOP><FLID>${flid}</FLID>${inner}</FLOP>`;
  await rules.run(snapshot(record(1), record(2)));

  const outcome = await rules.run(
    sis('FLOP/STND', part(1, '<STND>1</STND>') + part(9, '<STND>9</STND>') + part(1, gate('7')) + part(2, '<FDEL/>')),
  );
  expect(outcome).toMatchObject({ state: 'applied', alerts: ['UNKNOWN_FLIGHT'] });
  expect(rules.said()).toEqual(['schedule', '2 delete 2 FDEL', '1 upsert 2']);
  expect(rules.notices.at(-1)?.FLOP).toEqual({ FLID: '1', STND: '1', GTDT: [{ GTNO: '1', GATE: '7' }] });
});

test('each reason to skip has its code', async () => {
  const rules = new Rules();
  await rules.run(adft(1), adft(2), fdel(2));

  expect((await rules.run(flop(1, { NEW: 1 }))).code).toBe('UNSUPPORTED');
  expect((await rules.run(sis('SCHD/DEL', ''))).code).toBe('UNSUPPORTED');
  expect((await rules.run(fdel(2))).code).toBe('FLIGHT_REMOVED');
  expect((await rules.run(fdel(3))).code).toBe('UNKNOWN_FLIGHT');
  expect((await rules.run(snapshot())).code).toBe('EMPTY_SNAPSHOT');
});

test('each fault of a snapshot raises its own alert', async () => {
  const rules = new Rules();
  const alertsOf = async (xml: string) => (await rules.run(xml)).alerts;

  expect(await alertsOf(snapshot(record(1), record(2), record(3), record(4)))).toEqual([]);
  expect(await alertsOf(schd('DNLD', [record(1)], 4))).toEqual(['SNAPSHOT_INCOMPLETE']);
  expect(await alertsOf(snapshot(record(1), record(1)))).toEqual(['SNAPSHOT_DUPLICATE_FLID']);
  expect(await alertsOf(snapshot(record(1)).slice(0, -10))).toEqual(['SNAPSHOT_INVALID']);
  expect(await alertsOf(snapshot())).toEqual(['EMPTY_SNAPSHOT']);
  expect(await alertsOf(snapshot(record(1, { ESTT: '?' }), record(2)))).toEqual(['UNREADABLE_VALUE']);
  expect(await alertsOf(snapshot(record(5)))).toEqual(['MASS_REMOVAL']);
});

test('a repeated snapshot is unchanged, and is still announced', async () => {
  const rules = new Rules();

  expect((await rules.run(snapshot(record(1)), snapshot(record(1)))).state).toBe('unchanged');
  expect(rules.said()).toEqual(['schedule', 'schedule']);
});

test('a codeshare that moves changes both masters, and comes out again as a flight', async () => {
  const rules = new Rules();
  await rules.run(snapshot(record(1), record(2), record(3)), flop(3, { MAID: 1 }), flop(3, { MAID: 2 }));
  expect(rules.published()[2].codeshares).toMatchObject([{ FLID: '3', version: 3 }]);

  await rules.run(flop(3, { MAID: '' }));
  expect(rules.said().slice(1)).toEqual([
    '3 delete 2 CODESHARE',
    '1 upsert 2',
    '1 upsert 3',
    '2 upsert 2',
    '3 upsert 4',
    '2 upsert 3',
  ]);
  expect(rules.notices.at(-1)?.FLOP).toEqual({ FLID: '3', MAID: null });
});

test('codeshares nest one level deep, and a flight that names itself is none', async () => {
  const rules = new Rules();
  await rules.run(adft(1, { MAID: 1 }), adft(2, { MAID: 1 }), adft(3, { MAID: 2 }));

  expect(Object.values(rules.published())).toMatchObject([
    { FLID: '1', version: 2, codeshares: [{ FLID: '2', codeshares: [] }] },
  ]);
});

test('an archived flight comes back only with news, and goes on counting', async () => {
  const content = { FLID: '1', ALCD: 'CA', FLNO: 'CA1', MVIN: 'D', SODT: '01MAR600900', CTOT: '01MAR600915' };
  const rules = new Rules({
    tombstones: [
      {
        flid: '1',
        version: 8,
        operatingDay: '2060-02-29',
        fingerprint: fingerprintOf(content),
        seq: 0,
        removedReason: null,
      },
    ],
  });

  expect((await rules.run(flop(1, { STND: 1 }))).code).toBe('FLIGHT_REMOVED');
  expect((await rules.run(snapshot(record(1)))).state).toBe('unchanged');

  await rules.run(snapshot(record(1, { STND: 2 })));
  expect(rules.published()[1]).toMatchObject({ version: 9, operatingDay: '2060-02-29' });
});

test('a flight that was archived after snapshots dropped it comes back when they list it again', async () => {
  const fingerprint = fingerprintOf({ FLID: '1', ALCD: 'CA', FLNO: 'CA1', MVIN: 'D', SODT: '01MAR600900' });
  const rules = new Rules({
    tombstones: [{ flid: '1', version: 2, operatingDay: null, fingerprint, seq: 0, removedReason: 'ABSENT' }],
  });

  await rules.run(snapshot(record(1)));
  expect(rules.published()[1]).toMatchObject({ version: 3 });
});

test('a provisional flight is logged when it is created, confirmed or skipped, and a snapshot removes it', async () => {
  const rules = new Rules({ provisionalFlights: true });
  const logOf = async (xml: string) => (await rules.run(xml)).effects.remarks.map(({ text }) => text);
  const change = (flid: number) => flop(flid, { STND: 5, FFID: 'CA-77-A-01MAR602350-D' });

  expect(await logOf(change(1))).toEqual(['provisional flight created']);
  expect(await logOf(change(1))).toEqual([]);
  expect(await logOf(adft(1))).toEqual(['provisional flight confirmed']);
  expect(await logOf(flop(2, { STND: 5 }))).toEqual(['provisional flight skipped']);

  await rules.run(change(3), snapshot(record(1)));
  expect(rules.said()).toEqual(['1 upsert 1', '1 upsert 2', '3 upsert 1', '3 delete 2 ABSENT', 'schedule']);
});

test('a late record revives the changes that found no flight, as one version', async () => {
  const rules = new Rules();
  await rules.at(2, flop(1, { STND: 5 }));
  await rules.at(3, flop(1, gate('7')));

  expect([...(await rules.at(1, adft(1))).effects.revived]).toEqual([2, 3]);
  expect(rules.published()[1]).toMatchObject({ STND: '5', GTDT: [{ GATE: '7' }], version: 1 });
});

test('a late message behind a snapshot or a full list is superseded', async () => {
  const rules = new Rules();
  await rules.at(5, snapshot(record(1)));
  await rules.at(6, refdata('GLST/DNLD', [{ GCOD: 'A' }]));

  expect((await rules.at(1, flop(1, { STND: 5 }))).code).toBe('SUPERSEDED');
  expect((await rules.at(2, snapshot(record(2)))).code).toBe('SUPERSEDED');
  expect((await rules.at(3, refdata('GLST/ADD', [{ GCOD: 'B' }]))).code).toBe('SUPERSEDED');
  expect((await rules.at(4, refdata('SLST/ADD', [{ SCOD: 'B' }]))).state).toBe('applied');
});

const flid = fc.integer({ min: 1, max: 4 });
const small = fc.constantFrom('', '1', '2', '3');
const aRecord = (id: number) =>
  fc
    .record({ STND: small, MAID: small, PAXC: fc.constantFrom('1', '2', 'x') }, { requiredKeys: [] })
    .map((values) => record(id, values));

const anyChange = fc.oneof(
  flid.chain(aRecord).map((each) => schd('ADFT', [each])),
  flid.map(fdel),
  fc
    .tuple(flid, fc.constantFrom('STND', 'MAID', 'PAXC'), small)
    .map(([id, name, value]) => flop(id, { [name]: value })),
  fc.tuple(flid, small).map(([id, value]) => flop(id, { CTOT: value && `01MAR60090${value}` })),
  fc.tuple(flid, small, small).map(([id, code, reason]) => flop(id, `<DELY CODE="${code}">${reason}</DELY>`)),
  fc.tuple(flid, small).map(([id, time]) => flop(id, push('5', time && `01MAR60090${time}`))),
  fc
    .tuple(fc.constantFrom('DNLD', 'UPD', 'DEL'), flid, small)
    .map(([how, GCOD, PIER]) => refdata(`GLST/${how}`, [{ GCOD, PIER }])),
);
const anySnapshot = fc
  .subarray([1, 2, 3, 4])
  .chain((ids) => fc.tuple(...ids.map(aRecord)))
  .map((records) => snapshot(...records));

test('in order, the rules agree with the model, and a version names one document', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.oneof(anyChange, anyChange, anyChange, anySnapshot), { maxLength: 40, size: 'max' }),
      async (messages) => {
        const [rules, model] = [new Rules(), await Model.after(messages)];
        const seen = new Map<string, string>();

        for (const [at, xml] of messages.entries()) {
          expect((await rules.run(xml)).state).toBe(model.states[at]);
          for (const flight of Object.values(rules.published())) {
            const [key, text] = [`${flight.FLID} ${flight.version}`, JSON.stringify(flight)];
            expect(seen.get(key) ?? text).toBe(text);
            seen.set(key, text);
          }
        }
        expect(tagsOfAll(rules.published())).toEqual(model.published());
      },
    ),
    { seed: 2, numRuns: 300 },
  );
});

test('in any order of arrival, flights and reference data end as they would in id order', async () => {
  const story = fc
    .tuple(anySnapshot, fc.array(anyChange, { maxLength: 25, size: 'max' }))
    .map(([first, others]) => [first, ...others])
    .chain((messages) =>
      fc.tuple(fc.constant(messages), fc.shuffledSubarray([...messages.keys()], { minLength: messages.length })),
    );

  await fc.assert(
    fc.asyncProperty(story, async ([messages, order]) => {
      const [rules, model] = [new Rules(), await Model.after(messages)];
      for (const at of order) await rules.at(at + 1, messages[at]);

      expect(tagsOfAll(rules.published())).toEqual(model.published());
      const gates = [...rules.world.categories.get('GLST')!.stored].map(
        ([code, fields]) => [`GLST ${code}`, fields] as const,
      );
      expect(new Map(gates)).toEqual(model.reference);
    }),
    { seed: 3, numRuns: 500 },
  );
});
