import { expect } from 'vitest';
import { feedOf } from '../support/client.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, fdel, flop } from '../support/sis.js';

test('the feed stays current over HTTP while the broker is away, and says so once the service is away too', async ({
  site,
  sandbox,
  realKafka: _,
}) => {
  const { feed, agrees } = feedOf(site);
  const states: string[] = [];
  await feed.on('state', (state) => states.push(state)).start();
  await site.deliver(adft(1), adft(2));
  await agrees();
  await eventually(() => expect(feed.asOf).not.toBeNull());

  // A frozen broker takes longest to notice.
  const broker = (await sandbox.pid('kafka'))!;
  process.kill(broker, 'SIGSTOP');
  try {
    await site.deliver(fdel(1), flop(2, { STND: 5 }), adft(3));
    await eventually(() => expect([...feed.flights.values()]).toMatchObject([{ STND: '5' }, { FLID: '3' }]), 8000);
  } finally {
    process.kill(broker, 'SIGCONT');
  }

  await Promise.all([site.processes.kill(), sandbox.stop('kafka')]);
  try {
    await eventually(() => expect(feed.state).toBe('reconnecting'), 60_000);
    await site.run('start');
    await eventually(() => expect(states).toEqual(['live', 'reconnecting', 'live']));
  } finally {
    await sandbox.start('kafka');
  }
  await site.deliver(adft(4));
  await agrees();
});
