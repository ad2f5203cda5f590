import { expect } from 'vitest';
import { LOCKS } from '../../../src/stores/postgres/connection.js';
import { expectChineseOnPhone, press, shows, test, visit } from '../../support/browser.js';
import { asyncApiOf, openApiOf } from '../../support/descriptions.js';
import { eventually } from '../../support/eventually.js';
import { DIALECT_PROFILE, setProfile, trySetProfile } from '../../support/profile.js';
import { adft, EVERY_TAG, flop, gate, hoursAgo, record, sis, snapshot } from '../../support/sis.js';
import { firstDeliveries } from '../../support/site/topics.js';

const busGate = (code: string, bus: string) => `<GTDT GTNO="1"><GATE>${code}</GATE><GBUS>${bus}</GBUS></GTDT>`;

test('declared values of every shape come back from PostgreSQL byte for byte, whatever the profile is by then', async ({
  open,
}) => {
  const site = await open();
  const more =
    '  FDIV/@X: text\n  FLAB/Y: text\n  VIPF/A: text\n  VIPF/G: { fields: { B: text } }\n  VIPF/VIPT/C: text\n  安检: text';
  await setProfile(site, DIALECT_PROFILE.replace('\nstatuses', `\n${more}\nstatuses`));

  const own =
    '<CREW ROLE="PIC">王</CREW><安检>"甲"\\</安检><DEIC DINO="01"><DSTM>01MAR602400</DSTM></DEIC><WLKT>007</WLKT>';
  const extended = EVERY_TAG.replace('</GTDT>', '<GBUS>Y</GBUS></GTDT>')
    .replace('<FDIV', '<FDIV X="1"')
    .replace('<FLAB ARES="WS"/>', '<FLAB><Y>1</Y></FLAB>')
    .replace('</VIPT></VIPF>', '<C>3</C></VIPT><G><B>2</B></G><A>1</A></VIPF>');
  await site.deliver(
    adft(1, {}, own + extended),
    adft(2, { MAID: 1, SECU: 'B' }),
    flop(1, { WLKT: '' }),
    flop(1, { SECU: 7, WLKT: 8 }),
  );

  const [hash, flight] = [await site.hash(), await site.web.flight(1)];
  expect(flight).toMatchObject({
    SECU: '7',
    安检: '"甲"\\',
    GTDT: [{ GATE: '07', GBUS: 'Y' }],
    FDIV: { DDES: 'CKG', X: '1' },
    FLAB: { Y: '1' },
    VIPF: [{ A: '1', G: [{ B: '2' }], VIPT: [{}, { C: '3' }] }],
    DEIC: [{ DINO: '01', DSTM: '01MAR602400' }],
    codeshares: [{ SECU: 'B' }],
  });

  const msg = await site.topics.follow('msg');
  await eventually(() => expect(firstDeliveries(msg).at(-1)).toMatchObject({ FLOP: { SECU: '7' }, FLTR: flight }));
  for (const { description, complaints } of [await openApiOf(site), await asyncApiOf(site)]) {
    const { Flight } = description.components.schemas;

    expect(Flight.properties.SECU.description).toBe('Security lane');
    expect([complaints(Flight, flight), complaints(Flight, { ...flight, WLKT: 'far' })?.length]).toEqual([[], 1]);
  }

  await setProfile(site, 'tags: { SECU: { list: numbered, kind: time } }');
  await site.flushRedis();
  await eventually(async () => expect(await site.hash()).toEqual(hash));
  expect((await site.web.rows())[0].extra).toEqual({});
  expect((await openApiOf(site)).description.components.schemas.Flight.properties.WLKT).toBeUndefined();
});

test('behind a late row, later messages gain the new tags, and lose nothing to a narrower kind', async ({ open }) => {
  const site = await open();
  const deliverAt = async (rows: Record<number, string>) => {
    for (const [id, xml] of Object.entries(rows)) await site.mailbox.insertAt(Number(id), xml);
    await site.mailbox.settle();
  };
  await deliverAt({
    1: snapshot(record(1), record(2), record(3)),
    10: snapshot(record(1, {}, busGate('12', 'Y')), record(2), record(3)),
    20: flop(2, busGate('14', 'Y')),
    21: flop(3, { SECU: 'new' }),
    22: flop(3, { WLKT: 'far' }),
  });

  await setProfile(site, 'tags: { SECU: text, WLKT: integer, GTDT/GBUS: integer }');
  await site.processes.command('replay', '22');
  await eventually(async () => expect((await site.web.message(22)).state).toBe('dead'));
  await deliverAt({ 5: flop(1, gate('7')), 15: flop(2, gate('7')), 16: flop(3, { SECU: 'old', STND: 5 }) });

  const flights = await site.web.flights();
  expect([flights[1].GTDT, flights[2].GTDT]).toEqual([[{ GTNO: '1', GATE: '12' }], [{ GTNO: '1', GATE: '14' }]]);
  expect(flights[3]).toMatchObject({ SECU: 'new', STND: '5' });
  expect(await site.db.query("select seq::int from proc_state where state = 'dead'")).toEqual([{ seq: 22 }]);
});

test('the history has the declared tags, and a change of profile brings no flight back from it', async ({
  open,
  historyUrl: _,
}) => {
  const site = await open({ ARCHIVE_AFTER_MS: '100', ARCHIVE_INTERVAL_MS: '500' });
  const ACTT = hoursAgo(2);
  const listed = (flid: number, WLKT = 5) => record(flid, { ACTT, SECU: 'A', WLKT, VIPP: 1 });
  const archived = (count: number) =>
    eventually(async () => expect(await site.db.count('flight_tombstone')).toBe(count));

  await site.deliver(snapshot(listed(1)));
  await archived(1);
  await setProfile(site, DIALECT_PROFILE);
  await site.deliver(snapshot(listed(1), listed(2)));
  await archived(2);
  await eventually(async () =>
    expect((await site.web.http('/admin/api/flights/2')).body.flight).toMatchObject({ SECU: 'A' }),
  );

  await setProfile(site, 'tags: { WLKT: integer }\nignore: [VIPP, SECU]');
  expect(await site.deliver(snapshot(listed(1), listed(2)))).toMatchObject({ state: 'unchanged' });
  expect(await site.deliver(snapshot(listed(1), listed(2, 6)))).toMatchObject({ state: 'applied' });
});

test('the command reads a file as Windows saves it, refuses a wrong one whole, and takes turns', async ({ open }) => {
  const site = await open({}, []);
  const show = async (...words: string[]) => (await site.processes.command('profile', 'show', ...words)).stdout;
  expect(await show()).toBe('');

  const answer = await setProfile(site, `\uFEFF${DIALECT_PROFILE.replaceAll('\n', '\r\n')}`);
  expect(answer).toMatch(/^Profile 1 holds.*declared: GTDT\/GBUS, SECU/s);
  expect(await setProfile(site, await show())).toContain('Profile 1 has this text already');

  site.settings.LANG = 'zh_CN.UTF-8';
  const wrong = [
    Buffer.from('\uFEFFtags: {}', 'utf16le'),
    `#${'x'.repeat(128 * 1024)}`,
    '\r\ntagz: {}\r\nignore: [SODT]',
  ];
  expect(await Promise.all(wrong.map((content) => trySetProfile(site, content)))).toMatchObject([
    { code: 1, stderr: expect.stringContaining('不是 UTF-8') },
    { code: 1, stderr: expect.stringContaining('超过 128 KiB') },
    { code: 1, stderr: expect.stringMatching(/第 2 行：.*是否应为 tags.*第 3 行：SODT/s) },
  ]);

  await Promise.all(['ignore: A', 'ignore: B'].map((text) => setProfile(site, text)));
  expect(await show('--number', '1')).toBe(DIALECT_PROFILE);
  expect(await site.db.query("select detail from operator_action where action = 'profile' order by id")).toEqual([
    { detail: expect.stringMatching(/^profile 1; declared: /) },
    { detail: expect.stringMatching(/^profile 2; no longer declared: /) },
    { detail: expect.stringMatching(/^profile 3; .*now ignored: [AB]; no longer ignored: [AB]$/) },
  ]);
});

test('a profile is not set while a group of messages is under way', async ({ open }) => {
  const site = await open({}, []);
  const worker = await site.db.pool.connect();
  await worker.query(`begin; select pg_advisory_xact_lock_shared(${LOCKS.barrier}, 0)`);

  const { code, stderr } = await trySetProfile(site, DIALECT_PROFILE);
  worker.release(true);

  expect([code, stderr]).toEqual([1, expect.stringContaining('a slow message is being applied')]);
  expect(await site.db.count('site_profile')).toBe(0);
});

test("the Unmapped page's lines make a tag known, after which the console shows and corrects it", async ({
  open,
  chinese: page,
}) => {
  const site = await open();
  const deicing = '<DEIC DINO="1"><DPAD>P2</DPAD><QTY UNIT="L"/></DEIC>';
  await site.deliver(adft(1, { SODT: hoursAgo(-2), EXSC: 'CX' }, deicing), sis('SCHS/X', ''));
  for (const kind of ['NEW_TAG', 'NEW_TYPE']) await site.web.alertOpens(kind);

  await visit(page, site, 'unmapped');
  await shows(page, /FLTR\/DEIC.*本站点尚无站点配置/);
  const lines = await page.locator('td pre').allInnerTexts();
  await setProfile(
    site,
    `${lines.join('\n').replace('by: DINO', 'by: DINO, zh: <除冰>')}\nstatuses: { CX: cancelled }`,
  );

  for (const kind of ['NEW_TAG', 'NEW_TYPE']) await site.web.alertClears(kind);
  await shows(page, /均已识别.*第 1 版.*zh: <除冰>/);

  await site.deliver(flop(1, deicing));
  await visit(page, site, 'flights/1?correct=DEIC');
  await shows(page, /CA1 取消.*<除冰> DEIC DINO 1 DPAD P2/);
  await page.getByLabel('DPAD').fill('三号（东）');
  await page.getByLabel('UNIT').fill('kg');
  await press(page, '预览变更');
  await press(page, '发送更正');
  await eventually(async () =>
    expect((await site.web.flight(1)).DEIC).toEqual([{ DINO: '1', DPAD: '三号（东）', QTY: [{ UNIT: 'kg' }] }]),
  );

  // The value stays until the flight's next message, and the tag is new again.
  await setProfile(site, 'tags: {}');
  await eventually(async () => expect(await visit(page, site, 'flights/1')).toMatch(/DEIC \[\{"DINO":"1"/));
  await site.deliver(flop(1, deicing));
  await site.web.alertOpens('NEW_TAG');
  await expectChineseOnPhone(page, site, ['unmapped']);
});

test("an open board follows the profile's statuses, and shows only an unmapped code in the place of its own", async ({
  open,
  page,
}) => {
  const site = await open();
  await site.deliver(['CX', 'OK', 'WAIT'].map((EXSC, at) => adft(at + 1, { SODT: hoursAgo(-2), EXSC })));
  const statuses = async () => (await page.locator('.status').allInnerTexts()).map((text) => text.replace(/\s+/g, ' '));

  await page.goto(`${site.web.url}/board`);
  await eventually(async () => expect(await statuses()).toEqual(['CX', 'OK', 'WAIT']));

  await setProfile(site, 'statuses: { CX: cancelled, OK: scheduled }');
  await eventually(async () => expect(await statuses()).toEqual(['取消 Cancelled', '计划 Scheduled', 'WAIT']));
  expect((await site.web.rows()).map(({ version }) => version)).toEqual([1, 1, 1]);
});
