import fc from 'fast-check';
import { expect, test } from 'vitest';
import { flightNumberOf } from '../../src/rules/spelling.js';
import { Rules } from '../support/rules.js';
import { adft, fdel, flop, gate, push, range, record, refdata, schd, sis, snapshot } from '../support/sis.js';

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

test('a provisional flight is logged when it is created, confirmed or skipped, and a snapshot removes it', async () => {
  const rules = new Rules({ provisionalFlights: true });
  const logOf = async (xml: string) => (await rules.run(xml)).effects.logLines.map(({ text }) => text);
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

  expect([...(await rules.at(1, adft(1))).effects.nowApplied]).toEqual([2, 3]);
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

test('behind a snapshot, a late message keeps what the snapshot leaves alone, and raises nothing', async () => {
  const rules = new Rules({ provisionalFlights: true });
  await rules.at(1, snapshot(record(1)));
  await rules.at(9, snapshot(record(1, { STND: 9, ESTT: 'soon' })));

  expect((await rules.at(2, flop(1, { CTOT: '01MAR600915', STND: 2 }))).state).toBe('applied');
  expect((await rules.at(3, flop(1, { ESTT: '01MAR600920' }))).state).toBe('applied');
  expect(await rules.at(4, flop(7, { STND: 5, FFID: 'CA-77-A-01MAR602350-D' }))).toMatchObject({ code: 'SUPERSEDED' });
  expect(await rules.at(5, flop(8, { STND: 5 }))).toMatchObject({ code: 'SUPERSEDED', alerts: [] });

  expect(Object.values(rules.published())).toMatchObject([{ STND: '9', CTOT: '01MAR600915', ESTT: '01MAR600920' }]);
  expect(rules.said()).toEqual(['schedule', 'schedule', '1 upsert 3', '1 upsert 4']);
});

const flopsOfOne = (changes: string[]) =>
  sis('FLOP/PSHT', changes.map((change) => `<FLOP><FLID>1</FLID>${change}</FLOP>`).join(''));

test('the FLOPs of one message end as they would one by one', async () => {
  const time = '01MAR600901';
  const change = fc.constantFrom(
    push('1', time),
    push('2', time),
    push('2', '01MAR600902'),
    push('1'),
    '<PSHT/>',
    gate('07'),
    '<GTDT/>',
    '<NEW>1</NEW>',
    '<FDEL/>',
  );
  const contentAfter = async (messages: string[]) => {
    const rules = new Rules();
    await rules.run(adft(1, {}, push('3', time)), ...messages);
    const { content, removedReason } = rules.group.working.get('1')!;

    return JSON.stringify([content, removedReason]);
  };

  await fc.assert(
    fc.asyncProperty(fc.array(change, { minLength: 1, maxLength: 8 }), async (changes) => {
      expect(await contentAfter([flopsOfOne(changes)])).toBe(
        await contentAfter(changes.map((one) => flopsOfOne([one]))),
      );
    }),
  );
});

/** Work that grows with the square of these sizes takes a minute or more. */
const CPU_LIMIT_MS = 4000;

async function cpuMsOf(work: () => unknown) {
  const before = process.cpuUsage();
  await work();

  return process.cpuUsage(before).user / 1000;
}

test('30,000 keyed items in as many FLOPs take time in proportion, with unsupported ones in between', async () => {
  const rules = new Rules();
  const message = flopsOfOne(range(30_000).flatMap((stand) => [push(String(stand), '01MAR600901'), '<NEW>1</NEW>']));

  expect(await cpuMsOf(() => rules.run(adft(1), message))).toBeLessThan(CPU_LIMIT_MS);
  expect(rules.published()[1].PSHT).toHaveLength(30_000);
});

test('a flight number of 200,000 zeros takes time in proportion', async () => {
  expect(await cpuMsOf(() => flightNumberOf(`${'0'.repeat(200_000)}XX`))).toBeLessThan(CPU_LIMIT_MS);
  expect(['CA000', 'CA0100', '00A'].map((text) => flightNumberOf(text).number)).toEqual(['0', '100', '0A']);
});
