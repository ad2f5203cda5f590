import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { adft, flop, range } from '../../support/sis.js';
import { addAccount, addToken, CLOSED, cookieOf, from, statusOf, trySignIn } from './support.js';

const FLOOD = fileURLToPath(new URL('flood.mjs', import.meta.url));

const median = (times: number[]) => times.toSorted((a, b) => a - b)[times.length >> 1];

test('a flood of sign-ins delays no flight, takes little memory, and lets people in at their own desks', async ({
  open,
}) => {
  const site = await open(CLOSED);
  await addAccount(site, 'duty', 'operator');
  const signIn = async () => cookieOf(await trySignIn(site.web, { name: 'duty' }, from('10.0.0.1')));
  const session = await signIn();

  await site.mailbox.insert(adft(1));
  const { events } = await site.web.listen(`/flights/stream?token=${await addToken(site, 'board', 'rows')}`);

  /** From the mailbox to a display. */
  async function delays(label: string) {
    const times: number[] = [];

    for (const n of range(40)) {
      const startedAt = performance.now();
      await site.mailbox.insert(flop(1, { TRML: label + n }));
      await eventually(() => expect(events.at(-1).data.flight?.terminal).toBe(label + n));
      times.push(Math.round(performance.now() - startedAt));
    }
    return times;
  }
  const quiet = await delays('Q');

  const flood = spawn(process.execPath, [FLOOD, site.settings.PORT], { stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void flood.kill());
  const statuses: string[] = [];
  createInterface(flood.stdout).on('line', (status) => statuses.push(status));

  // From its first moment, since a site that stalls would give no status until it has recovered.
  const flooded: number[] = [];
  while (!statuses.includes('401')) flooded.push(...(await delays(`F${flooded.length}-`)));
  flooded.push(...(await delays('L')));

  expect(await statusOf(site.web, session, '/admin/api/flights')).toBe(200);

  // 20 strangers wait for their turn, and each gets a 401 when it comes.
  const seen = statuses.length;
  await signIn();
  expect(statuses.slice(seen).filter((status) => status === '401').length).toBeLessThan(10);

  expect(flood.exitCode).toBeNull();
  expect(new Set(statuses)).toEqual(new Set(['401', '503']));
  expect(median(flooded)).toBeLessThan(median(quiet) + 150);
  expect(Math.max(...flooded)).toBeLessThan(3000);
  expect(site.processes.peakMegabytes('start')).toBeLessThan(512);
});
