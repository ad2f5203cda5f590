import { expect } from 'vitest';
import { Projection } from '../../src/stores/projection.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { TcpProxy } from '../support/proxy.js';
import { adft, flop, range, record, snapshot } from '../support/sis.js';
import { TIMER_SCALE } from '../support/site/processes.js';

const showing = (flid: string, version: number, isShown = true) => ({
  key: flid,
  version,
  body: Buffer.from(isShown ? `v${version}` : ''),
});

const MARK = { position: 0, committedAt: 0 };
const ORIGIN = { asOf: undefined, lastEntry: async () => MARK };

async function* only<T>(page: T, meanwhile = async () => {}) {
  yield page;
  await meanwhile();
}

test('a slow writer neither overwrites a newer version nor brings a flight back, even across a rebuild', async ({
  open,
}) => {
  const site = await open({}, []);
  const projection = new Projection(site.redis, site.settings.NAMESPACE);
  const hash = () => site.redis.hgetall(`${site.name}_flightInfo`);

  await projection.rebuild('e1', only([showing('1', 5), showing('2', 3, false)]), ORIGIN);
  const epoch = (await projection.status())!.epoch!;
  expect(await projection.show(epoch, [showing('1', 4), showing('2', 2), showing('3', 1)], MARK)).toBe(true);
  expect(await hash()).toEqual({ 1: 'v5', 3: 'v1' });

  const readOldHash = async () => expect(await hash()).toEqual({ 1: 'v5', 3: 'v1' });
  await projection.rebuild('e2', only([showing('1', 6)], readOldHash), ORIGIN);
  expect(await projection.show(epoch, [showing('2', 2)], MARK)).toBe(false);
  expect(await hash()).toEqual({ 1: 'v6' });

  expect(await projection.read('e2', ['1', '2'])).toEqual(['v6', '']);
  await expect(projection.read(epoch, ['1'])).rejects.toThrow(/rebuilt/);
});

test('a flush in the middle of a rebuild, or a deleted hash, leaves it not whole', async ({ open }) => {
  const site = await open({}, []);
  const projection = new Projection(site.redis, site.settings.NAMESPACE);

  expect(
    await projection.rebuild(
      'e3',
      only([showing('1', 1)], () => site.flushRedis()),
      ORIGIN,
    ),
  ).toBe(false);
  await expect(projection.since(undefined)).rejects.toThrow(/rebuilt/);

  await projection.rebuild('e4', only([showing('1', 1)]), ORIGIN);
  await site.redis.del(`${site.name}_flightInfo`);
  expect(await projection.status()).toBeUndefined();
});

test.for([
  { deed: 'changed', command: ['hset', '1', 'theirs'] },
  { deed: 'added', command: ['hset', 'new', 'theirs'] },
  { deed: 'deleted', command: ['hdel', '1'] },
])('an entry that someone else has $deed is found, and never given out', async ({ command }, { open }) => {
  const site = await open({}, []);
  const projection = new Projection(site.redis, site.settings.NAMESPACE);
  await projection.rebuild('e1', only(range(1200).map((flid) => showing(String(flid), 1))), ORIGIN);
  expect(await projection.isAltered()).toBe(false);

  const [name, ...values] = command;
  await site.redis.call(name, `${site.name}_flightInfo`, ...values);

  expect(await projection.isAltered()).toBe(true);
  await expect(projection.read('e1', ['1'])).rejects.toThrow(/rebuilt/);
  await expect(projection.since(undefined)).rejects.toThrow(/rebuilt/);
  expect(await projection.status()).toBeUndefined();
});

test("someone else's entry is mended with an alert, but is left alone during a pause", async ({ site }) => {
  await site.deliver(snapshot(record(1, { STND: 'ours' }), record(2), record(3)));
  const [ours, flights] = [await site.hash(), await site.web.flights()];

  // Nothing reads the entry from now on, so only the regular check of the whole hash can find it.
  await site.db.untilDelivered('schd');
  await site.redis.hset(`${site.name}_flightInfo`, '1', ours[1].replace('ours', 'theirs'));
  await eventually(async () => expect(await site.hash()).toEqual(ours), 60_000 * TIMER_SCALE);
  await site.web.alertOpens('OTHER_WRITER');
  expect(await site.web.flights()).toEqual(flights);

  await site.processes.command('pause');
  await site.processes.stop();
  await site.redis.hset(`${site.name}_flightInfo`, '1', ours[1].replace('ours', 'theirs'));
  const theirs = await site.hash();
  await site.run('web');
  expect([(await site.web.http('/ready')).status, (await site.web.http('/all/flights')).status]).toEqual([503, 503]);

  site.processes.spawn('poller');
  await eventually(async () => expect(await site.db.count("site where phase = 'catching_up'")).toBe(1));
  expect(await site.hash()).toEqual(theirs);
});

test('after a flush, the flights, the waiting and failed jobs and the repeatable jobs all come back', async ({
  site,
}) => {
  await site.deliver(adft(1), 'not XML');
  await site.processes.kill();
  await site.run('web', 'poller');
  await site.mailbox.insert(flop(1, { STND: 5 }));
  await eventually(async () => expect(await site.redis.llen(`${site.name}_bull:messages:wait`)).toBe(1));

  await site.flushRedis();
  await site.run('worker');
  await site.mailbox.settle();

  await eventually(async () => expect(await site.redis.zcard(`${site.name}_bull:messages:failed`)).toBe(1));

  const batches = await site.topics.follow('schd');
  await eventually(() => expect(batches.at(-1)?.value).toMatchObject([{ FLID: '1', STND: '5' }]));
});

test("a poller's write that is held up on its way to Redis does not undo a later one", async ({ open }) => {
  const site = await open({}, ['web', 'worker']);
  const { REDIS_URL } = site.settings;
  const link = await TcpProxy.before(REDIS_URL);
  const revision = () => site.redis.hget(`${site.name}_flightInfo:state`, 'revision');

  site.settings.REDIS_URL = link.url;
  await site.run('poller');
  site.settings.REDIS_URL = REDIS_URL;
  await site.deliver(adft(1));

  link.inspect = (sent) => {
    if (sent.includes('"STND":"old"')) link.latencyMs = 24_000;
    return undefined;
  };
  await site.mailbox.insert(flop(1, { STND: 'old' }));
  await eventually(() => expect(link.latencyMs).toBeGreaterThan(0));
  await site.processes.kill('poller');
  await site.run('poller');
  await site.deliver(flop(1, { STND: 'new' }));

  const before = await revision();
  await eventually(async () => expect(await revision()).not.toBe(before));
  expect(await site.web.flight(1)).toMatchObject({ STND: 'new', version: 3 });
});
