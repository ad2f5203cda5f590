import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { commandOn } from '../../chaos/cluster/redis.js';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { siteWithMovedRedisName } from '../../support/moved-redis.js';
import { TcpProxy } from '../../support/proxy.js';
import { flop, gate, range, snapshot } from '../../support/sis.js';
import { assignFromSheet, atGate, browserOf, screenIs, screenOf } from './support.js';

test.for(['becomes a replica', 'still takes itself for the primary'])(
  'a browser goes on when its web process is left on a Redis that %s',
  async (fate, { open, startServer }) => {
    const { site, before, after } = await siteWithMovedRedisName(open, startServer);
    await assignFromSheet(site, 'deviceNo,gate,current\nw1,07,false');
    const screen = browserOf(site, 'w1');
    await screen.shows();

    await Promise.all([site.processes.kill('poller'), site.processes.kill('worker')]);
    if (fate === 'becomes a replica') await commandOn(before, 'replicaof', '127.0.0.1', after.port);
    await site.run('poller', 'worker');
    await site.mailbox.insert(flop(1, gate('07')));

    // Nothing else calls the web process meanwhile, since any other call could reveal the failover to it.
    await screen.shows(1);
    await eventually(async () =>
      expect(await site.db.query('select state from screen_command order by sequence desc limit 1')).toEqual([
        { state: 'acked' },
      ]),
    );
  },
);

test('a broker that hangs holds up no browser', async ({ open, brokerUrl }) => {
  const broker = await TcpProxy.before(brokerUrl);
  const site = await open({ MQTT_URL: broker.url });
  await site.deliver(snapshot(atGate(1, '07')));
  await assignFromSheet(site, 'deviceNo,gate\nw1,07\ng1,07');

  const [browser, device] = [browserOf(site, 'w1'), await screenOf(site, 'g1', { url: brokerUrl })];
  await Promise.all([browser.shows(1), device.shows(1)]);
  broker.hang();

  // Long enough for a send and a new connection to time out, which take 5 s each.
  for (const turn of range(12)) {
    await site.mailbox.insert(flop(1, { EXSR: turn }));
    await eventually(() => expect(browser.show?.flights[0].remark?.text).toBe(String(turn)), 2500);
    await sleep(1000);
  }
  expect([browser.state, device.flights?.[0].remark]).toEqual(['live', null]);

  broker.mend();
  await screenIs(site, 'g1', { state: 'current' });
});
