import { connect } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { adft, flop, range } from '../../support/sis.js';
import { addAccount, addToken, CLOSED, cookieOf, from, statusOf, trySignIn } from './support.js';

test('a flood of sign-ins delays no flight, takes little memory, and lets people in at their own desks', async ({
  open,
}) => {
  const site = await open(CLOSED);
  await addAccount(site, 'duty', 'operator');
  const signIn = async () => cookieOf(await trySignIn(site.web, { name: 'duty' }, from('10.0.0.1')));
  const session = await signIn();

  await site.mailbox.insert(adft(1));
  const { events } = await site.web.listen(`/flights/stream?token=${await addToken(site, 'board', 'rows')}`);

  /** From the mailbox to a display, sorted. */
  async function delays(label: string) {
    const times: number[] = [];

    for (const n of range(40)) {
      const startedAt = performance.now();
      await site.mailbox.insert(flop(1, { TRML: label + n }));
      await eventually(() => expect(events.at(-1).data.flight?.terminal).toBe(label + n));
      times.push(Math.round(performance.now() - startedAt));
    }
    return times.toSorted((a, b) => a - b);
  }
  const quiet = await delays('Q');

  const sendRaw = (text: string) => {
    const socket = connect(Number(site.settings.PORT), '127.0.0.1').on('error', () => {});
    onTestFinished(() => void socket.destroy());
    socket.write(text);
  };
  const head = (bytes: number) =>
    `POST /admin/api/session HTTP/1.1\r\nhost: localhost\r\ncontent-length: ${bytes}\r\n\r\n`;
  const body = '{"name":"a","password":"b"}';

  // Some never finish their bodies, and others send hundreds of tries without waiting for an answer.
  for (const _ of range(2000)) sendRaw(head(4000) + ' '.repeat(3990));
  for (const _ of range(1000)) sendRaw((head(body.length) + body).repeat(500));

  // Each try has a name and an address of its own, so that only the limit on hashing can refuse it.
  const statuses = new Set<number>();
  let [tries, isOver] = [0, false];
  const flood = range(200).map(async () => {
    while (!isOver) {
      const n = ++tries;
      const address = `10.${1 + (n >> 16)}.${(n >> 8) & 255}.${n & 255}`;
      statuses.add((await trySignIn(site.web, { name: `name${n}` }, from(address))).status);
    }
  });

  await eventually(() => expect(statuses).toEqual(new Set([401, 503])));
  const flooded = await delays('F');
  expect(await statusOf(site.web, session, '/admin/api/flights')).toBe(200);
  await signIn();

  isOver = true;
  await Promise.all(flood);

  expect(statuses).toEqual(new Set([401, 503]));
  expect(flooded[20]).toBeLessThan(quiet[20] + 150);
  expect(site.processes.peakMegabytes('start')).toBeLessThan(512);
});
