/** The same drain with every server on loopback, and with every server a round trip away, taking turns. */
import { TcpProxy } from '../test/support/proxy.js';
import { brokerBehindProxy } from '../test/support/server.js';
import type { Site } from '../test/support/site.js';
import { drain, modelOf } from './drains.js';
import { figure, percentile, type Rig, spread } from './rig.js';
import { mixed } from './workloads.js';

const ROUND_TRIP_MS = 2;

export async function distance(shared: Rig): Promise<void> {
  const { broker, link } = await brokerBehindProxy();
  const rig: Rig = { ...shared, sandbox: { settings: () => ({ ...shared.sandbox.settings(), ...broker.settings() }) } };
  link.latencyMs = ROUND_TRIP_MS;

  const moveAway = async ({ settings }: Site): Promise<void> => {
    settings.KAFKA_BROKERS = `127.0.0.1:${link.port}`;

    for (const name of ['MAILBOX_URL', 'DATABASE_URL', 'REDIS_URL', 'ELASTICSEARCH_URL'].filter(
      (each) => settings[each],
    )) {
      settings[name] = Object.assign(await TcpProxy.before(settings[name]), { latencyMs: ROUND_TRIP_MS }).url;
    }
  };

  const workload = mixed(20_000);
  const model = await modelOf(workload);
  const [near, far]: number[][] = [[], []];

  try {
    await broker.start();
    while (far.length < rig.repeats) {
      near.push((await drain(rig, 'product', workload, model)).rate);
      far.push((await drain(rig, 'product', workload, model, moveAway)).rate);
    }
  } finally {
    await broker.destroy();
  }

  const share = figure(percentile(far, 0.5) / percentile(near, 0.5));
  rig.report('Drain of 20,000 on loopback', `${spread(near)} a second`);
  rig.report(`With every server ${ROUND_TRIP_MS} ms away`, `${spread(far)} a second, which is ${share} of that`);
}
