import { expect } from 'vitest';
import { Follower, type Output } from '../../src/outputs/follower.js';
import { prune } from '../../src/processors/prune.js';
import { appendToLog, cursorMove, keepCursors, readBatch } from '../../src/stores/postgres/change-log.js';
import { loadFigures } from '../../src/stores/postgres/pipeline-figures.js';
import { EXCHANGE_PRUNES } from '../../src/stores/postgres/pruning.js';
import { appOf } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { range } from '../support/sis.js';
import type { Site } from '../support/site.js';

const commitOf = (...flights: [key: string, version: number, text?: string][]) => ({
  flights: flights.map(([key, version, text = '']) => ({ key, version, body: Buffer.from(text) })),
  events: [],
  messages: [],
});

/** One output alone on a site's log. It notes what it is given, and refuses or fails as `script` says. */
async function follow(site: Site) {
  const app = await appOf(site);

  const delivered: string[] = [];
  const script = { refuses: [] as string[], failsAfter: '' };
  const output: Output<'flights'> = {
    name: 'test',
    label: 'Going to the test',
    follows: 'flights',

    async deliver(flights, { refuse }) {
      for (const flight of flights) {
        const name = `${flight.key}${flight.version}`;
        if (script.refuses.includes(name)) await refuse(flight, new Error('no'));
        else delivered.push(name);
        if (name === script.failsAfter) throw new Error('crash');
      }
    },
  };
  await keepCursors(app.postgres.db, ['test']);

  return {
    app,
    delivered,
    script,
    append: (commit: ReturnType<typeof commitOf>) => app.postgres.transaction((tx) => appendToLog(tx, commit, null)),
    deliverAll: () => new Follower(app, output).deliverAll(),
    lag: async () => (await loadFigures(app.postgres.db, [output])).lags[0].count,
  };
}

test('a cursor does not pass a commit that is slow to end', async ({ open }) => {
  const site = await open({}, []);
  const { app, append, deliverAll, delivered } = await follow(site);
  let quick: Promise<void> | undefined;

  await app.postgres.transaction(async (tx) => {
    await appendToLog(tx, commitOf(['slow', 1]), null);
    quick = append(commitOf(['quick', 1]));

    const waiting = "pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
    await eventually(async () => expect(await site.db.count(waiting)).toBe(1));
    await deliverAll();
    expect(delivered).toEqual([]);
  });
  await quick;

  await deliverAll();
  expect(delivered).toEqual(['slow1', 'quick1']);
});

test('a large commit is read a part at a time, whole and in order', async ({ open }) => {
  const site = await open({}, []);
  const { append, deliverAll, delivered, lag } = await follow(site);

  await append(commitOf(...range(3000).map((version): [string, number, string] => ['a', version, '雾'.repeat(500)])));
  expect([await site.db.count('change_log'), await lag()]).toEqual([6, 3000]);

  await deliverAll();
  expect([delivered, await lag()]).toEqual([range(3000).map((version) => `a${version}`), 0]);
});

test('a refused item is tried again, but never after a later one of its key, even across a crash', async ({ open }) => {
  const site = await open({}, []);
  const { append, deliverAll, delivered, script, lag } = await follow(site);
  await append(commitOf(['a', 1], ['b', 1], ['a', 2]));

  Object.assign(script, { refuses: ['a1', 'b1'], failsAfter: 'a2' });
  await expect(deliverAll()).rejects.toThrow('crash');

  Object.assign(script, { refuses: [], failsAfter: '' });
  await site.db.query("update msg_event set refused_at = now() - interval '1 minute'");
  await deliverAll();

  expect([delivered, await lag()]).toEqual([['a2', 'a2', 'b1'], 0]);
  expect(await site.db.query('select key from msg_event where overtaken_at is not null')).toEqual([{ key: 'a' }]);
});

test('the log is kept for the slowest output, but not for one that is switched off', async ({ open }) => {
  const site = await open({}, []);
  const { app, append, deliverAll } = await follow(site);
  const entriesAfterPruning = () => prune(app, EXCHANGE_PRUNES, () => true).then(() => site.db.count('change_log'));

  await append(commitOf(['a', 1]));
  await keepCursors(app.postgres.db, ['test', 'other']);
  await append(commitOf(['a', 2]));
  await deliverAll();
  expect(await entriesAfterPruning()).toBe(1);

  await keepCursors(app.postgres.db, ['test']);
  expect(await entriesAfterPruning()).toBe(0);
});

test('a cursor does not pass entries that PostgreSQL has lost since they were read', async ({ open }) => {
  const site = await open({}, []);
  const { app, append, deliverAll, delivered } = await follow(site);
  await append(commitOf(['lost', 1]));
  const batch = await readBatch(app.postgres.db, 'test', 'flights', 'end');

  await site.db.query('delete from change_log; update log_cursor set position = 0');
  await append(commitOf(['new', 1]));
  await app.postgres.db.execute(cursorMove('test', batch));

  await deliverAll();
  expect(delivered).toEqual(['new1']);
});

test('items that are refused for good do not keep the others from their retries', async ({ open }) => {
  const site = await open({}, []);
  const { append, deliverAll, delivered, script } = await follow(site);
  await append(commitOf(...range(20).map((key): [string, number] => [`k${key}-`, 1])));

  script.refuses = range(20).map((key) => `k${key}-1`);
  await deliverAll();
  script.refuses.pop();
  await site.db.query("update msg_event set refused_at = refused_at - interval '1 minute'");

  await eventually(() => deliverAll().then(() => expect(delivered).toEqual(['k20-1'])));
});
