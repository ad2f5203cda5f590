/** The time and the disk space that each upgrade takes on a large site. */
import { strict as assert } from 'node:assert';
import { readFile } from 'node:fs/promises';
import { migrateAsReleased, restoreStores } from '../test/released/stores.js';
import type { Site } from '../test/support/site.js';
import { figure, type Rig, secondsOf, withSite } from './rig.js';

const MESSAGES = 1_000_000;

/** A year of 1,200 a day, at a site that has no history server. */
const FLIGHTS = 438_000;

/** Copies one row, with `changes` giving each copy's own columns from its number `n`. */
async function copyRow(site: Site, table: string, where: string, count: number, changes: string): Promise<void> {
  await site.db.query(`
    insert into ${table} overriding system value
    select copy.* from (select t from ${table} t where ${where} limit 1) as model, generate_series(1001, ${1000 + count}) n,
                       jsonb_populate_record(t, jsonb_build_object(${changes})) as copy`);
}

/** Release 0.1.0's stores, with one gate change and one flight copied many times. */
async function fill(site: Site): Promise<void> {
  await restoreStores(site, JSON.parse(await readFile('test/released/unfinished-0.1.0.json', 'utf8')));
  const flid = `'f' || 1001 + n % ${FLIGHTS}`;

  await copyRow(site, 'flight_schd', "flid = '14'", FLIGHTS, "'flid', 'f' || n, 'flno', 'CA' || n % 1200");
  await copyRow(site, 'proc_state', 'seq = 2', MESSAGES, `'seq', n, 'mailbox_id', n, 'lane', 'flight:' || ${flid}`);
  await copyRow(site, 'proc_text', 'seq = 2', MESSAGES, "'seq', n");
  await copyRow(site, 'flight_trail', 'seq = 2', MESSAGES, `'seq', n, 'flid', ${flid}`);
  await copyRow(
    site,
    'msg_event',
    'seq = 2',
    MESSAGES,
    `'id', n, 'seq', n, 'key', ${flid}, 'event_id', gen_random_uuid()`,
  );
}

export function upgrade(rig: Rig): Promise<void> {
  return withSite(rig, async (site) => {
    const megabytes = async (): Promise<{ database: number; log: number }> => {
      const [sizes] = await site.db.query(`
        select pg_database_size(current_database())::float8 / 1e6 as database,
               (pg_current_wal_lsn() - '0/0')::float8 / 1e6 as log`);
      return sizes;
    };

    const measure = async (name: string, migrate: () => Promise<unknown>): Promise<void> => {
      await site.db.query('vacuum analyze');
      await site.db.query('checkpoint');

      const before = await megabytes();
      const seconds = await secondsOf(migrate);
      const after = await megabytes();

      assert.equal(await site.db.count('proc_state where seq > 1000'), MESSAGES);
      rig.report(
        name,
        `${figure(seconds)} s, from ${figure(before.database)} to ${figure(after.database)} MB, with ${figure(after.log - before.log)} MB of WAL`,
      );
    };

    await fill(site);
    await measure('Upgrade to 0.2.0', () => migrateAsReleased(site, 9));
    await measure('Upgrade to 0.3.0', async () => assert.equal((await site.processes.command('migrate')).code, 0));
  });
}
