import { expect, test } from 'vitest';
import { Inbox } from '../../../src/features/screens/driver/inbox.js';
import { screenAlertsOf } from '../../../src/features/screens/rules/alerts.js';
import { afterStatus, isOnline } from '../../../src/features/screens/rules/presence.js';
import { payloadOf, reportOf } from '../../../src/features/screens/rules/protocol.js';
import { verbatim } from '../../../src/texts/words.js';
import { range } from '../../support/sis.js';

const raw = (kind: any, payload: string | Buffer, deviceNo = 'g1') => ({
  kind,
  deviceNo,
  payload: Buffer.from(payload),
  isRetained: false,
  via: 'mqtt' as const,
});

const UP = { isConnected: true, session: 'b', heardAt: 0 };

test.for([
  ['a heartbeat', UP, { online: true, session: 'b' }, 999, 'online'],
  ['a heartbeat with no session', UP, { online: true }, 999, 'online'],
  ['a heartbeat after a silence', UP, { online: true, session: 'b' }, 1000, 'came online'],
  ['a new session', UP, { online: true, session: 'c' }, 1, 'came online'],
  ['a status on another transport', { ...UP, via: 'http' }, { online: true }, 1, 'came online'],
  ['a first status', undefined, { online: true }, 1, 'came online'],
  ['a status after a will', { ...UP, isConnected: false }, { online: true, session: 'b' }, 1, 'came online'],
  ['its will', UP, { online: false, session: 'b' }, 1, 'offline'],
  ['a will with no session', UP, { online: false }, 1, 'offline'],
  [
    'the will of a session that we may have missed',
    { ...UP, mayHaveMissed: true },
    { online: false, session: 'c' },
    1,
    'offline',
  ],
  [
    'the will of one that we saw replaced',
    { ...UP, mayHaveMissed: true, formerSession: 'a' },
    { online: false, session: 'a' },
    1,
    'ignored',
  ],
  ['a status after Redis was lost', { ...UP, isConnected: 'assumed' }, { online: true }, 1, 'came online'],
  ["an older session's will", UP, { online: false, session: 'a' }, 1, 'ignored'],
] as const)('%s', ([, known, status, now, expected]) => {
  const after = afterStatus(known, reportOf(raw('status', JSON.stringify(status))) as any, now, 1000);
  const state = after?.cameOnline ? 'came online' : isOnline(after?.presence, now, 1000) ? 'online' : 'offline';

  expect(after ? state : 'ignored').toBe(expected);
});

test('a retained status counts only for a screen of which nothing is known', () => {
  const will: any = reportOf({ ...raw('status', '{"online":false}'), isRetained: true });

  expect([afterStatus(UP, will, 1, 1000), afterStatus(undefined, will, 1, 1000)?.cameOnline]).toEqual([
    undefined,
    false,
  ]);
});

test.for([
  raw('status', ''),
  raw('status', '{"online":"yes"}'),
  raw('status', '{"online":true}', '..'),
  raw('data', Buffer.from([0x22, 0xff, 0x22])),
  raw('ack', '{"commandId":"1","status":"success"}'),
  raw('error', '[]'),
])('an invalid report is dropped: %#', (report) => expect(reportOf(report)).toBeUndefined());

test("an error's text is made fit to store", () => {
  expect(reportOf(raw('error', '{"code":42,"message":"a\\u0000\\ud800"}'))?.value).toEqual({
    code: '42',
    message: 'a\uFFFD\uFFFD',
  });
});

test.for([{}, { flights: [] }])('a command is its head and its fields, if it has any: %j', (body) => {
  const head = { commandId: 'c', sequence: 1, type: 'show' } as const;

  expect(JSON.parse(payloadOf(head, JSON.stringify(body)))).toEqual({ ...head, ...body });
});

test('the queue is bounded, for all screens and for each, and keeps a batch that could not be stored', async () => {
  const inbox = new Inbox();
  for (const _ of range(300)) void inbox.add(raw('data', '1'));
  void inbox.add(raw('status', '{"online":false}'));
  for (const n of range(19_999)) void inbox.add(raw('data', '1', `g${n + 1}`));
  void inbox.add(raw('data', `"${'x'.repeat(8191)}"`));

  await expect(inbox.take(() => Promise.reject(new Error('away')))).rejects.toThrow();
  let stored = 0;
  while (!inbox.isEmpty) await inbox.take(async (reports) => void (stored += reports.length));

  expect([stored, Object.fromEntries(inbox.takeCounts())]).toEqual([20_000, { queue_full: 300, oversized: 1 }]);
});

test('a power cut in a pier is one alert, which names the pier', () => {
  const screen = (deviceNo: string, more: object) => ({
    deviceNo,
    group: null,
    isAssigned: true,
    hasConnected: true,
    isOnline: false,
    isStale: false,
    silentMs: 31,
    ...more,
  });
  const screens = [
    screen('alone', {}),
    ...range(40).map((n) => screen(`b${n}`, { group: 'Pier B' })),
    screen('restarting', { silentMs: 29 }),
    screen('planned', { hasConnected: false }),
    screen('spare', { isAssigned: false }),
  ];

  expect([...screenAlertsOf(screens, { alertAfterMs: 30, maxUnassigned: 2 })]).toMatchObject([
    ['SCREENS_OFFLINE', { detail: { english: '41: Pier B ×40, alone' } }],
  ]);
});

test('each screen that would raise an alert by itself is a cause of it', () => {
  const facts = { group: 'Pier B', isAssigned: true, hasConnected: true, isStale: false, silentMs: 2000 };
  const screens = ['g1', 'g2', 'g3'].map((deviceNo) => ({ ...facts, deviceNo, isOnline: deviceNo === 'g2' }));

  const findings = screenAlertsOf(screens, { alertAfterMs: 1000, maxUnassigned: 5 });
  expect([...findings]).toEqual([['SCREENS_OFFLINE', { detail: verbatim('2: Pier B ×2'), causes: { g1: 0, g3: 0 } }]]);
});
