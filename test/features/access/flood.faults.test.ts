import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { adft, flop, range } from '../../support/sis.js';
import { addAccount, addToken, CLOSED, cookieOf, from, statusOf, trySignIn } from './support.js';

const FLOOD = fileURLToPath(new URL('flood.mjs', import.meta.url));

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

  const flood = spawn(process.execPath, [FLOOD, site.settings.PORT], { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void flood.kill());
  const statuses = new Set<string>();
  createInterface(flood.stdout).on('line', (status) => statuses.add(status));

  await eventually(() => expect(statuses).toEqual(new Set(['401', '503'])));
  const flooded = await delays('F');
  expect(await statusOf(site.web, session, '/admin/api/flights')).toBe(200);

  // Behind the 20 strangers who wait, it would take 7 s or more.
  const startedAt = performance.now();
  await signIn();
  expect(performance.now() - startedAt).toBeLessThan(5000);

  expect(flood.exitCode).toBeNull();
  flood.kill();

  expect(statuses).toEqual(new Set(['401', '503']));
  expect(flooded[20]).toBeLessThan(quiet[20] + 150);
  expect(site.processes.peakMegabytes('start')).toBeLessThan(512);
});
