import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { test } from '../support/fixtures.js';
import { TcpProxy } from '../support/proxy.js';
import { adft, flop, range } from '../support/sis.js';

test('an idle site, and a message that runs alone, ask PostgreSQL little', async ({ open }) => {
  const site = await open({}, []);
  const proxy = await TcpProxy.before(site.settings.DATABASE_URL);
  onTestFinished(() => proxy.close());

  let statements = 0;
  proxy.inspect = () => void (statements += 1);
  site.settings.DATABASE_URL = proxy.url;
  await site.run('start');
  await site.deliver(adft(1));

  async function cost(work: () => Promise<unknown>) {
    const [before, started] = [statements, performance.now()];
    await work();
    return { count: statements - before, seconds: (performance.now() - started) / 1000 };
  }

  const idle = await cost(() => sleep(6000));
  const busy = await cost(async () => {
    for (const PAXC of range(20)) {
      await site.mailbox.insert(flop(1, { PAXC }));
      await site.mailbox.settle();
    }
  });
  const idleRate = idle.count / idle.seconds;

  // The tests' timers run at twice the usual rate.
  expect(idleRate).toBeLessThan(20);
  expect((busy.count - idleRate * busy.seconds) / 20).toBeLessThan(24);
});
