import { expect, onTestFinished, test } from 'vitest';
import { ScreenClient } from '../../../src/features/screens/screen-client.js';
import { eventually } from '../../support/eventually.js';
import { serveHttp } from '../../support/proxy.js';
import { range } from '../../support/sis.js';

const event = (name: string, data: object) => `event: ${name}\ndata: ${JSON.stringify(data)}\n\n`;
const heartbeatAt = (asOf: number) =>
  event('heartbeat', { asOf: new Date(asOf).toISOString(), ageMs: Date.now() - asOf });

const SHOW = event('command', { commandId: 'c', sequence: 1, type: 'show', flights: [], view: { gate: '07' } });

test.for([
  ['keeps its flights while as of stands still', () => 0, true],
  ['gives up its view when as of moves on and no show comes', (beat: number) => beat, false],
] as const)('after a new connection, a screen %s', async ([, advance, isKept]) => {
  const start = Date.now() - 1000;
  const last = event('command', { commandId: 'n', sequence: 2, type: 'notice', text: 'done', until: '2060-01-01' });
  const streams = [
    SHOW + heartbeatAt(start),
    range(30)
      .map((beat) => heartbeatAt(start + advance(beat)))
      .join('') + last,
  ];

  const url = await serveHttp(({ method }, _body, response) => response.end(method === 'GET' ? streams.shift() : ''));
  const screen = new ScreenClient({ url, deviceNo: 'w1', onChange: () => {} });
  onTestFinished(() => screen.stop());

  await eventually(() => expect(screen.notice).toBe('done'));
  expect(screen.show !== undefined).toBe(isKept);
});
