import { expect } from 'vitest';
import { feedOf } from '../support/client.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, fdel, flop } from '../support/sis.js';

test('the feed says that it is reconnecting while the broker is away, and then catches up', async ({
  site,
  sandbox,
  realKafka: _,
}) => {
  const { feed, agrees } = feedOf(site);
  const states: string[] = [];
  await feed.on('state', (state) => states.push(state)).start();
  await site.deliver(adft(1), adft(2));
  await agrees();

  await sandbox.stop('kafka');
  try {
    await site.deliver(fdel(1), flop(2, { STND: 5 }));
    await eventually(() => expect(feed.state).toBe('reconnecting'), 60_000);
  } finally {
    await sandbox.start('kafka');
  }

  await eventually(() => expect(states).toEqual(['live', 'reconnecting', 'live']), 60_000);
  await site.deliver(adft(3));
  await agrees();
});
