import { Redis } from 'ioredis';
import { expect, onTestFailed } from 'vitest';
import { kafkaAddress } from '../../src/cli/wiring.js';
import { loadSettings, namesFor } from '../../src/config.js';
import { Topics } from '../../src/stores/kafka.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { commandsOn } from '../support/manual.js';
import { flop, range, record, snapshot } from '../support/sis.js';
import { identity } from '../support/tls.js';
import { KAFKA_PREFIX, kafkaAddOn, postgresAddOn, redisAddOn } from './heroku-add-ons.js';
import { CANNOT_SCALE, HerokuApp } from './heroku-app.js';

const PAGE = 'docs/heroku.md';

/** What the page says that four workers may take. The plans allow more. */
const CONNECTIONS = { postgres: 69, redis: 36 };

const AS_ADMIN = { headers: { authorization: `Basic ${btoa('admin:secret')}` } };

/** The broker is reached only with our certificate, and only if the authority is the right one. */
async function expectKafkaGuarded(variables: Record<string, string>) {
  const surveyWith = (changed: Record<string, string>) => {
    const address = kafkaAddress(loadSettings({ ...variables, ...changed }, namesFor('KAFKA')));
    return new Topics({ ...address, prefix: KAFKA_PREFIX, partitions: 1 }).survey();
  };

  expect(await surveyWith({})).toMatchObject({ liveBrokers: 1 });
  await expect(surveyWith({ KAFKA_TLS: 'verify' })).rejects.toThrow(/does not match certificate/);
  await expect(surveyWith({ KAFKA_TRUSTED_CERT: String(identity.cert) })).rejects.toThrow(/verify|self.signed/);
  await expect(surveyWith({ KAFKA_CLIENT_CERT: '', KAFKA_CLIENT_CERT_KEY: '' })).rejects.toThrow('kafka: ');
}

test("the manual's commands give a site on Heroku, which scales with a backlog and can be upgraded", async ({
  emptySite,
  startServer,
  realKafka: _,
}) => {
  const site = await emptySite();
  const [kafka, redis] = [await kafkaAddOn(), await redisAddOn(startServer, CONNECTIONS.redis)];
  const app = new HerokuApp({
    addOns: {
      'heroku-postgresql': await postgresAddOn(site, CONNECTIONS.postgres),
      'heroku-redis': redis.variables,
      'heroku-kafka': kafka.variables,
    },
    createTopic: (name, numPartitions) =>
      kafka.admin.createTopics({ topics: [{ topic: KAFKA_PREFIX + name, numPartitions }] }),
    port: site.settings.PORT,
    shell: { APP: 'airport', MAILBOX_URL: site.settings.MAILBOX_URL },
  });
  onTestFailed(() => console.error(app.errorOutput, app.log.replace(/.*"applied".*\n/g, '').slice(-4000)));
  const alerts = async () => (await site.web.http('/admin/api/alerts', AS_ADMIN)).body;
  await expectKafkaGuarded(kafka.variables);

  // A topic is forgotten at first. The settings make a small backlog count, and let the test see the alerts and flights.
  const creation = commandsOn(PAGE, 'Create the site');
  const [forgotten] = creation.splice(
    creation.findIndex((line) => line.includes('topics:create schd')),
    1,
  );
  creation.splice(
    1,
    0,
    'heroku config:set BACKLOG_PER_WORKER=500 SCALE_DOWN_AFTER_MS=1500 ADMIN_PASSWORD=secret API_TOKEN=0123456789abcdef',
  );

  for (const line of creation) {
    if (line.endsWith('doctor')) {
      await expect(app.type(line)).rejects.toThrow(`the topic ${KAFKA_PREFIX}schd is missing`);
      await app.type(forgotten);
    }
    await app.type(line);
  }
  await site.web.answers('/ready');
  expect((await site.web.http('/health')).headers.get('keep-alive')).toBe('timeout=95');

  // With no worker the backlog stays, so the poller has to ask again and again.
  await app.type('heroku ps:scale worker=0');
  await app.type('heroku ps:type basic');
  app.refusals.push(429, 503);

  const flids = range(100);
  const changes = range(100).flatMap((PAXC) => flids.map((flid) => flop(flid, { PAXC })));
  await site.mailbox.insert(snapshot(...flids.map((flid) => record(flid))), changes);
  await eventually(async () =>
    expect(await alerts()).toContainEqual(
      expect.objectContaining({ kind: 'SCALING_FAILS', detail: `Heroku answered 422: ${CANNOT_SCALE}` }),
    ),
  );

  await app.type('heroku ps:type standard-1x');
  await site.mailbox.settle(120_000);
  await eventually(() => expect(app.scalings.at(-1)).toBe('1 200'));
  await eventually(async () => expect(JSON.stringify(await alerts())).not.toContain('SCALING_FAILS'));
  expect(app.scalings.join()).toMatch(/^\d 429,\d 503,(\d 422,)+4 200,3 200,2 200,1 200$/);

  for (const line of commandsOn(PAGE, 'Upgrade')) await app.type(line);
  await site.deliver(flop(1, { STND: 'upgraded' }));
  await site.web.answers('/ready');

  const flights = await site.web.http('/all/flights', { headers: { authorization: `Bearer ${app.config.API_TOKEN}` } });
  expect(flights.body.map(({ PAXC, version }: any) => `${PAXC} ${version}`).sort()).toEqual([
    ...range(99).map(() => '100 101'),
    '100 102',
  ]);
  await eventually(async () => {
    const partitions = await kafka.admin.fetchTopicOffsets(`${KAFKA_PREFIX}msg`);
    expect(partitions.reduce((sum, { high }) => sum + Number(high), 0)).toBeGreaterThanOrEqual(changes.length + 2);
  });

  await app.type('heroku config:set MAX_WORKERS=5');
  await expect(app.type(creation.find((line) => line.endsWith('doctor'))!)).rejects.toThrow(
    /To fix postgres limit on connections.*\nTo fix redis limit on connections/,
  );

  await app.type('heroku ps:scale web=0 poller=0 worker=0');
  const counts = new Redis(redis.plainUrl);
  expect(await counts.info('stats').finally(() => counts.disconnect())).toContain('rejected_connections:0');
  expect(app.log).not.toContain('too many connections');
  expect(app.errorOutput).toBe('');
  expect(app.peakMegabytes).toBeLessThan(512);
});
